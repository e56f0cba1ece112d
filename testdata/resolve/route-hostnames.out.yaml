Config:
  Endpoints:
  - Service: default/web:80/TCP
  Listeners:
  - Port: 80
    Protocol: HTTP
    TargetPort: 80
  - Port: 8080
    Protocol: HTTP
    TargetPort: 8080
  Routes:
  - Bindings:
    - Hostnames:
      - api.shop.example
      Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Backends:
      - Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Matches:
      - Path: /
        PathType: Prefix
    Source: GRPCRoute default/oldest
  - Bindings:
    - Hostnames:
      - '*.shop.example'
      Port: 8080
      Protocol: HTTP
      TargetPort: 8080
    Rules:
    - Backends:
      - Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Matches:
      - Path: /
        PathType: Prefix
      Plugins:
      - Name: key-auth
        Source: KongPlugin default/auth
    Source: HTTPRoute default/wildcard
  - Bindings:
    - Hostnames:
      - '*.shop.example'
      Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Backends:
      - Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Fault: its listener does not serve it
      Matches:
      - Path: /
        PathType: Prefix
      Plugins:
      - Name: key-auth
        Source: KongPlugin default/auth
    Source: HTTPRoute default/wildcard
  - Bindings:
    - Hostnames:
      - calls.shop.example
      Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Backends:
      - Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Matches:
      - Path: /
        PathType: Prefix
    Source: GRPCRoute default/youngest
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Backends:
      - Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Matches:
      - Path: /
        PathType: Prefix
    Source: HTTPRoute default/no-hostname
Verdicts:
  GRPCRoute default/oldest:
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
          sectionName: a
  GRPCRoute default/youngest:
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
          sectionName: a
      - conditions:
        - Accepted=False HostnameConflict, The older HTTPRoute default/wildcard has
          one of its hostnames on the same listener, and an HTTPRoute and a GRPCRoute
          cannot share one
        - ResolvedRefs=True ResolvedRefs
        - Programmed=False HostnameConflict, The route is not accepted
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
          sectionName: b
  Gateway default/edge:
    Status:
      conditions:
      - Accepted=True Accepted
      - Programmed=True Programmed
      listeners:
      - attachedRoutes: 3
        conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: a
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - attachedRoutes: 1
        conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: b
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
  HTTPRoute default/no-hostname:
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
          sectionName: a
  HTTPRoute default/wildcard:
    Status:
      parents:
      - conditions:
        - Accepted=False HostnameConflict, The older GRPCRoute default/oldest has
          one of its hostnames on the same listener, and an HTTPRoute and a GRPCRoute
          cannot share one
        - ResolvedRefs=True ResolvedRefs
        - Programmed=False HostnameConflict, The route is not accepted
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
          sectionName: a
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
          sectionName: b
  KongPlugin default/auth:
    Status:
      conditions:
      - Programmed=True Programmed
