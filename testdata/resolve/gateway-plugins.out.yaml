Config:
  Endpoints:
  - Service: team/web:80/TCP
  Listeners:
  - Hostname: edge.example
    Port: 80
    Protocol: HTTP
    TargetPort: 80
  - Hostname: team.example
    Port: 80
    Protocol: HTTP
    TargetPort: 80
  - Hostname: broken.example
    Port: 80
    Protocol: HTTP
    TargetPort: 80
  Routes:
  - Bindings:
    - Hostname: team.example
      Hostnames:
      - team.example
      Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Backends:
      - Port: "80"
        Service: team/web:80/TCP
        Source: Service team/web
        Weight: 1
      Matches:
      - Path: /
        PathType: Prefix
      Plugins:
      - Name: key-auth
        Required: true
        Source: KongPlugin default/auth
      - Name: basic-auth
        Source: KongPlugin team/auth
    Source: HTTPRoute team/both
  - Bindings:
    - Hostname: edge.example
      Hostnames:
      - edge.example
      Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Backends:
      - Port: "80"
        Service: team/web:80/TCP
        Source: Service team/web
        Weight: 1
      Matches:
      - Path: /
        PathType: Prefix
      Plugins:
      - Name: key-auth
        Required: true
        Source: KongPlugin default/auth
    Source: HTTPRoute team/split
  - Bindings:
    - Hostname: broken.example
      Hostnames:
      - broken.example
      Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Backends:
      - Port: "80"
        Service: team/web:80/TCP
        Source: Service team/web
        Weight: 1
      Fault: 'The plugins of Gateway default/broken cannot be applied: KongPlugin
        default/missing was not found, nor a KongClusterPlugin of that name in the
        class "kong"'
      Matches:
      - Path: /
        PathType: Prefix
      Plugins:
      - Name: key-auth
        Required: true
        Source: KongPlugin default/auth
    Source: HTTPRoute team/split
Verdicts:
  Gateway default/broken:
    Faults:
    - 'The plugins of Gateway default/broken cannot be applied: KongPlugin default/missing
      was not found, nor a KongClusterPlugin of that name in the class "kong". The
      requests of its routes fail'
    Status:
      conditions:
      - Accepted=True Accepted
      - Programmed=True Programmed
      listeners:
      - attachedRoutes: 1
        conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: http
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
  Gateway default/edge:
    Status:
      attachedListenerSets: 1
      conditions:
      - Accepted=True Accepted
      - Programmed=True Programmed
      listeners:
      - attachedRoutes: 1
        conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: http
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
  HTTPRoute team/both:
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          kind: ListenerSet
          name: own
  HTTPRoute team/split:
    Faults:
    - 'The plugins of Gateway default/broken cannot be applied: KongPlugin default/missing
      was not found, nor a KongClusterPlugin of that name in the class "kong"'
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - 'ResolvedRefs=False InvalidPlugin, The plugins of Gateway default/broken
          cannot be applied: KongPlugin default/missing was not found, nor a KongClusterPlugin
          of that name in the class "kong"'
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
          namespace: default
      - conditions:
        - Accepted=True Accepted
        - 'ResolvedRefs=False InvalidPlugin, The plugins of Gateway default/broken
          cannot be applied: KongPlugin default/missing was not found, nor a KongClusterPlugin
          of that name in the class "kong"'
        - 'Programmed=False TranslationError, The plugins of Gateway default/broken
          cannot be applied: KongPlugin default/missing was not found, nor a KongClusterPlugin
          of that name in the class "kong"'
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: broken
          namespace: default
  KongPlugin default/auth:
    Status:
      conditions:
      - Programmed=True Programmed
  KongPlugin team/auth:
    Status:
      conditions:
      - Programmed=True Programmed
  ListenerSet team/own:
    Status:
      conditions:
      - Accepted=True Accepted
      - Programmed=True Programmed
      listeners:
      - attachedRoutes: 1
        conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: http
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
