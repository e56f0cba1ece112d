Config:
  Endpoints:
  - Service: default/api:80/TCP
  - Service: default/api:81/TCP
  Listeners:
  - Port: 80
    Protocol: HTTP
    TargetPort: 80
  Routes:
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Backends:
      - Options:
          Plugins:
          - Default: true
            Name: jwt
            Source: Rule default/port
        Port: "81"
        Service: default/api:81/TCP
        Source: Service default/api
        Weight: 1
      Matches:
      - Path: /
        PathType: Prefix
      Name: checkout
      Plugins:
      - Default: true
        Name: rate-limiting
        Source: Rule default/rule
      - Default: true
        Name: cors
        Source: Decree default/younger
      - Default: true
        Name: acl
        Source: Rule default/gateway
    - Backends:
      - Options:
          Plugins:
          - Default: true
            Name: jwt
            Source: Rule default/service
        Port: "80"
        Service: default/api:80/TCP
        Source: Service default/api
        Weight: 1
      Index: 1
      Matches:
      - Path: /
        PathType: Prefix
      Plugins:
      - Name: acl
        Source: KongPlugin default/own
      - Default: true
        Name: rate-limiting
        Source: Rule default/route
      - Default: true
        Name: cors
        Source: Decree default/younger
      - Default: true
        Name: acl
        Source: Rule default/gateway
    Source: HTTPRoute default/served
  - Bindings:
    - {}
    Default: true
    Rules:
    - Backends:
      - Options:
          Plugins:
          - Default: true
            Name: jwt
            Source: Rule default/service
        Port: "80"
        Service: default/api:80/TCP
        Source: Service default/api
        Weight: 1
      Matches:
      - Path: /
        PathType: Prefix
    Source: Ingress default/legacy
Verdicts:
  Decree default/younger:
    Faults:
    - Its rate-limiting plugin does not apply to HTTPRoute default/served, because
      the older Rule default/route gives one too
    Status:
      ancestors:
      - ancestorRef:
          group: gateway.networking.k8s.io
          kind: Gateway
          name: edge
          namespace: default
        conditions:
        - Accepted=False Conflicted, Its rate-limiting plugin does not apply to HTTPRoute
          default/served, because the older Rule default/route gives one too
        - Programmed=False Invalid, Its rate-limiting plugin does not apply to HTTPRoute
          default/served, because the older Rule default/route gives one too
        controllerName: konghq.com/kic-gateway-controller
  HTTPRoute default/served:
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
  KongPlugin default/own:
    Status:
      conditions:
      - Programmed=True Programmed
  Rule default/astray:
    Faults:
    - Its target HTTPRoute default/missing was not found
    - It has no effect, because its target Service default/api in group "serving.knative.dev"
      is no Gateway, ListenerSet, route or Service
    - It has no effect, because its target HTTPRoute elsewhere/served is not in its
      namespace
    Status:
      ancestors:
      - ancestorRef:
          group: gateway.networking.k8s.io
          kind: HTTPRoute
          name: missing
          namespace: default
        conditions:
        - Accepted=False TargetNotFound, Its target HTTPRoute default/missing was
          not found
        - Programmed=False Invalid, Its target HTTPRoute default/missing was not found
        controllerName: konghq.com/kic-gateway-controller
      - ancestorRef:
          group: serving.knative.dev
          kind: Service
          name: api
          namespace: default
        conditions:
        - Accepted=False Invalid, It has no effect, because its target Service default/api
          in group "serving.knative.dev" is no Gateway, ListenerSet, route or Service
        - Programmed=False Invalid, It has no effect, because its target Service default/api
          in group "serving.knative.dev" is no Gateway, ListenerSet, route or Service
        controllerName: konghq.com/kic-gateway-controller
      - ancestorRef:
          kind: HTTPRoute
          name: served
          namespace: elsewhere
        conditions:
        - Accepted=False Invalid, It has no effect, because its target HTTPRoute elsewhere/served
          is not in its namespace
        - Programmed=False Invalid, It has no effect, because its target HTTPRoute
          elsewhere/served is not in its namespace
        controllerName: konghq.com/kic-gateway-controller
  Rule default/gateway:
    Status:
      ancestors:
      - ancestorRef:
          name: theirs
        controllerName: example.com/other
      - ancestorRef:
          group: gateway.networking.k8s.io
          kind: Gateway
          name: edge
          namespace: default
        conditions:
        - Accepted=True Accepted
        - Programmed=True Programmed
        controllerName: konghq.com/kic-gateway-controller
  Rule default/idle:
    Faults:
    - It has no spec.targetRefs, and so no effect
  Rule default/port:
    Status:
      ancestors:
      - ancestorRef:
          group: gateway.networking.k8s.io
          kind: Gateway
          name: edge
          namespace: default
        conditions:
        - Accepted=True Accepted
        - Programmed=True Programmed
        controllerName: konghq.com/kic-gateway-controller
      - ancestorRef:
          kind: Service
          name: api
          namespace: default
        conditions:
        - Accepted=True Accepted
        - Programmed=True Programmed
        controllerName: konghq.com/kic-gateway-controller
  Rule default/route:
    Status:
      ancestors:
      - ancestorRef:
          group: gateway.networking.k8s.io
          kind: Gateway
          name: edge
          namespace: default
        conditions:
        - Accepted=True Accepted
        - Programmed=True Programmed
        controllerName: konghq.com/kic-gateway-controller
  Rule default/rule:
    Status:
      ancestors:
      - ancestorRef:
          group: gateway.networking.k8s.io
          kind: Gateway
          name: edge
          namespace: default
        conditions:
        - Accepted=True Accepted
        - Programmed=True Programmed
        controllerName: konghq.com/kic-gateway-controller
  Rule default/service:
    Status:
      ancestors:
      - ancestorRef:
          group: gateway.networking.k8s.io
          kind: Gateway
          name: edge
          namespace: default
        conditions:
        - Accepted=True Accepted
        - Programmed=True Programmed
        controllerName: konghq.com/kic-gateway-controller
      - ancestorRef:
          kind: Service
          name: api
          namespace: default
        conditions:
        - Accepted=True Accepted
        - Programmed=True Programmed
        controllerName: konghq.com/kic-gateway-controller
