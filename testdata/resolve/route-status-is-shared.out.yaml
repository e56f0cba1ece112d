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
    Source: HTTPRoute default/shared
Verdicts:
  BackendTLSPolicy default/shared:
    Status:
      ancestors:
      - ancestorRef:
          name: sibling
        conditions:
        - Accepted=True Old
        controllerName: konghq.com/kic-gateway-controller
  HTTPRoute default/shared:
    Status:
      parents:
      - conditions:
        - Accepted=False Old
        controllerName: example.com/other
        parentRef:
          name: foreign
      - conditions:
        - example.com/Audited=True Seen
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
      - conditions:
        - Accepted=False Old
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: sibling
