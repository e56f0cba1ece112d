Config:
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
    - Matches:
      - Path: /
        PathType: Prefix
      Redirect:
        scheme: https
    Source: HTTPRoute default/open
Verdicts:
  Gateway default/edge:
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
    Warnings:
    - konghq.com/plugins has no effect on a Gateway without the feature gate GatewayPlugins
  HTTPRoute default/open:
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
