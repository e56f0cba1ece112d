Config:
  Listeners:
  - Hostname: '*.a.test'
    Port: 80
    Protocol: HTTP
    TargetPort: 80
  - Hostname: b.test
    Port: 8080
    Protocol: HTTP
    TargetPort: 8080
  Routes:
  - Bindings:
    - Hostname: '*.a.test'
      Hostnames:
      - x.y.a.test
      - '*.a.test'
      Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Matches:
      - Path: /
        PathType: Prefix
    Source: HTTPRoute default/narrows
  - Bindings:
    - Hostname: b.test
      Hostnames:
      - b.test
      Port: 8080
      Protocol: HTTP
      TargetPort: 8080
    Rules:
    - Matches:
      - Path: /
        PathType: Prefix
    Source: HTTPRoute shop/selected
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
        name: wild
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - attachedRoutes: 1
        conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: teams
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
  HTTPRoute default/narrows:
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
          sectionName: wild
  HTTPRoute default/wrong-host:
    Status:
      parents:
      - conditions:
        - Accepted=False NoMatchingListenerHostname, No listener of Gateway default/edge
          has a hostname in common with the route
        - ResolvedRefs=True ResolvedRefs
        - Programmed=False NoMatchingListenerHostname, The route is not accepted
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
  HTTPRoute default/wrong-section:
    Status:
      parents:
      - conditions:
        - Accepted=False NoMatchingParent, Gateway default/edge has no listener that
          the parentRef selects
        - ResolvedRefs=True ResolvedRefs
        - Programmed=False NoMatchingParent, The route is not accepted
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
          port: 8080
          sectionName: wild
  HTTPRoute other/not-selected:
    Status:
      parents:
      - conditions:
        - Accepted=False NotAllowedByListeners, No listener of Gateway default/edge
          allows a HTTPRoute from namespace other
        - ResolvedRefs=True ResolvedRefs
        - Programmed=False NotAllowedByListeners, The route is not accepted
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
          namespace: default
  HTTPRoute shop/selected:
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
          namespace: default
          port: 8080
