Config:
  Endpoints:
  - Service: other/granted:80/TCP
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
      - Port: "80"
        Service: other/granted:80/TCP
        Source: Service other/granted
        Weight: 1
      - Port: "80"
        Source: Service default/missing
        Weight: 1
      Matches:
      - Path: /
        PathType: Prefix
    Source: HTTPRoute default/one-of-two-missing
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Backends:
      - Source: Service other/private
        Weight: 1
      Matches:
      - Path: /
        PathType: Prefix
    Source: HTTPRoute default/not-granted
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Backends:
      - Source: Bucket default/web
        Weight: 1
      Matches:
      - Path: /
        PathType: Prefix
    Source: HTTPRoute default/wrong-kind
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Backends:
      - Port: "81"
        Source: Service default/web
        Weight: 1
      Matches:
      - Path: /
        PathType: Prefix
    Source: HTTPRoute default/wrong-port
Verdicts:
  HTTPRoute default/not-granted:
    Faults:
    - No ReferenceGrant allows the use of Service other/private
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=False RefNotPermitted, No ReferenceGrant allows the use of
          Service other/private
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
  HTTPRoute default/one-of-two-missing:
    Faults:
    - Service default/missing was not found
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=False BackendNotFound, Service default/missing was not found
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
  HTTPRoute default/wrong-kind:
    Faults:
    - Bucket default/web in group "" is not a Service
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=False InvalidKind, Bucket default/web in group "" is not a
          Service
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
  HTTPRoute default/wrong-port:
    Faults:
    - Service default/web has no TCP port 81
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=False BackendNotFound, Service default/web has no TCP port
          81
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
