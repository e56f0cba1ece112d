Config:
  Endpoints:
  - Service: default/web:80/TCP
  - Service: default/api:80/TCP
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
    - Fault: 'Rule default/rule is broken: the tier is unknown'
      Matches:
      - Path: /
        PathType: Prefix
      Name: closed
    - Backends:
      - Port: "80"
        Service: default/api:80/TCP
        Source: Service default/api
        Weight: 1
      Fault: 'Service default/api: Rule default/service is broken: cannot decode Rule
        default/service: json: cannot unmarshal number into Go struct field .spec.plugins
        of type []konglet.Plugin'
      Index: 1
      Matches:
      - Path: /
        PathType: Prefix
      Name: closed-by-service
    - Backends:
      - Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Index: 2
      Matches:
      - Path: /
        PathType: Prefix
      Name: open
    Source: HTTPRoute default/served
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Fault: 'Rule default/route is broken: its target HTTPRoute default/no-section
        has no section named "typo"'
      Matches:
      - Path: /
        PathType: Prefix
      Plugins:
      - Default: true
        Name: acl
        Source: Rule default/route
    Source: HTTPRoute default/no-section
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Fault: 'Rule default/gateway is broken: its target HttpRoute default/misspelt
        in group "" must be written as the kind HTTPRoute in group "gateway.networking.k8s.io"'
      Matches:
      - Path: /
        PathType: Prefix
      Plugins:
      - Default: true
        Name: acl
        Source: Rule default/gateway
    Source: HTTPRoute default/misspelt
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Fault: 'Rule team/aimless is broken: its targets cannot be read: json: cannot
        unmarshal string into Go struct field .spec.targetRefs of type []konglet.writtenTarget'
      Matches:
      - Path: /
        PathType: Prefix
    Source: HTTPRoute team/any
Verdicts:
  Gateway default/edge:
    Status:
      conditions:
      - Accepted=True Accepted
      - Programmed=True Programmed
      listeners:
      - attachedRoutes: 4
        conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: http
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
  HTTPRoute default/misspelt:
    Faults:
    - 'Rule default/gateway is broken: its target HttpRoute default/misspelt in group
      "" must be written as the kind HTTPRoute in group "gateway.networking.k8s.io"'
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - 'ResolvedRefs=False InvalidPolicy, Rule default/gateway is broken: its target
          HttpRoute default/misspelt in group "" must be written as the kind HTTPRoute
          in group "gateway.networking.k8s.io"'
        - 'Programmed=False TranslationError, Rule default/gateway is broken: its
          target HttpRoute default/misspelt in group "" must be written as the kind
          HTTPRoute in group "gateway.networking.k8s.io"'
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
  HTTPRoute default/no-section:
    Faults:
    - 'Rule default/route is broken: its target HTTPRoute default/no-section has no
      section named "typo"'
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - 'ResolvedRefs=False InvalidPolicy, Rule default/route is broken: its target
          HTTPRoute default/no-section has no section named "typo"'
        - 'Programmed=False TranslationError, Rule default/route is broken: its target
          HTTPRoute default/no-section has no section named "typo"'
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
  HTTPRoute default/served:
    Faults:
    - 'Service default/api: Rule default/service is broken: cannot decode Rule default/service:
      json: cannot unmarshal number into Go struct field .spec.plugins of type []konglet.Plugin'
    - 'Dropped Rule 2, match 1: this proxy cannot match queries'
    - 'Rule default/rule is broken: the tier is unknown'
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - 'ResolvedRefs=False InvalidPolicy, Service default/api: Rule default/service
          is broken: cannot decode Rule default/service: json: cannot unmarshal number
          into Go struct field .spec.plugins of type []konglet.Plugin'
        - Programmed=True ConfiguredInGateway
        - 'PartiallyInvalid=True UnsupportedValue, Dropped Rule 2, match 1: this proxy
          cannot match queries'
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
  HTTPRoute team/any:
    Faults:
    - 'Rule team/aimless is broken: its targets cannot be read: json: cannot unmarshal
      string into Go struct field .spec.targetRefs of type []konglet.writtenTarget'
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - 'ResolvedRefs=False InvalidPolicy, Rule team/aimless is broken: its targets
          cannot be read: json: cannot unmarshal string into Go struct field .spec.targetRefs
          of type []konglet.writtenTarget'
        - 'Programmed=False TranslationError, Rule team/aimless is broken: its targets
          cannot be read: json: cannot unmarshal string into Go struct field .spec.targetRefs
          of type []konglet.writtenTarget'
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
          namespace: default
  Rule default/gateway:
    Faults:
    - Requests to HTTPRoute default/misspelt fail, because its target HttpRoute default/misspelt
      in group "" must be written as the kind HTTPRoute in group "gateway.networking.k8s.io"
    Status:
      ancestors:
      - ancestorRef:
          group: gateway.networking.k8s.io
          kind: Gateway
          name: edge
          namespace: default
        conditions:
        - Accepted=False TargetNotFound, Requests to HTTPRoute default/misspelt fail,
          because its target HttpRoute default/misspelt in group "" must be written
          as the kind HTTPRoute in group "gateway.networking.k8s.io"
        - Programmed=False Invalid, Requests to HTTPRoute default/misspelt fail, because
          its target HttpRoute default/misspelt in group "" must be written as the
          kind HTTPRoute in group "gateway.networking.k8s.io"
        controllerName: konghq.com/kic-gateway-controller
  Rule default/route:
    Faults:
    - Requests to HTTPRoute default/no-section fail, because its target HTTPRoute
      default/no-section has no section named "typo"
    Status:
      ancestors:
      - ancestorRef:
          group: gateway.networking.k8s.io
          kind: Gateway
          name: edge
          namespace: default
        conditions:
        - Accepted=False TargetNotFound, Requests to HTTPRoute default/no-section
          fail, because its target HTTPRoute default/no-section has no section named
          "typo"
        - Programmed=False Invalid, Requests to HTTPRoute default/no-section fail,
          because its target HTTPRoute default/no-section has no section named "typo"
        controllerName: konghq.com/kic-gateway-controller
  Rule default/rule:
    Faults:
    - the tier is unknown
    Status:
      ancestors:
      - ancestorRef:
          group: gateway.networking.k8s.io
          kind: Gateway
          name: edge
          namespace: default
        conditions:
        - Accepted=False Invalid, the tier is unknown
        - Programmed=False Invalid, the tier is unknown
        controllerName: konghq.com/kic-gateway-controller
  Rule default/service:
    Faults:
    - 'cannot decode Rule default/service: json: cannot unmarshal number into Go struct
      field .spec.plugins of type []konglet.Plugin'
    Status:
      ancestors:
      - ancestorRef:
          group: gateway.networking.k8s.io
          kind: Gateway
          name: edge
          namespace: default
        conditions:
        - 'Accepted=False Invalid, cannot decode Rule default/service: json: cannot
          unmarshal number into Go struct field .spec.plugins of type []konglet.Plugin'
        - 'Programmed=False Invalid, cannot decode Rule default/service: json: cannot
          unmarshal number into Go struct field .spec.plugins of type []konglet.Plugin'
        controllerName: konghq.com/kic-gateway-controller
  Rule team/aimless:
    Faults:
    - 'its targets cannot be read: json: cannot unmarshal string into Go struct field
      .spec.targetRefs of type []konglet.writtenTarget'
    Status:
      ancestors:
      - ancestorRef:
          kind: Namespace
          name: team
        conditions:
        - 'Accepted=False Invalid, its targets cannot be read: json: cannot unmarshal
          string into Go struct field .spec.targetRefs of type []konglet.writtenTarget'
        - 'Programmed=False Invalid, its targets cannot be read: json: cannot unmarshal
          string into Go struct field .spec.targetRefs of type []konglet.writtenTarget'
        controllerName: konghq.com/kic-gateway-controller
