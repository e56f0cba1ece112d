Config:
  Gateways:
  - Class: kong
    Listeners:
    - Name: http
      Port: 80
      Protocol: HTTP
      Source: Gateway default/edge
      TargetPort: 80
    Source: Gateway default/edge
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
        Source: Service default/missing
        Weight: 1
      Matches:
      - Path: /
        PathType: Prefix
    Source: GRPCRoute default/missing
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
    Source: GRPCRoute default/wrong-kind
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
    Source: GRPCRoute default/not-granted
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Matches:
      - Path: /
        PathType: Prefix
    Source: HTTPRoute default/mirror-missing
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Matches:
      - Path: /
        PathType: Prefix
    Source: HTTPRoute default/mirror-not-granted
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Fault: an ExtensionRef filter of the kind "Spell" in the group "example.com"
        is not supported
      Matches:
      - Path: /
        PathType: Prefix
    Source: HTTPRoute default/extension-of-no-kind
Verdicts:
  GRPCRoute default/missing:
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
  GRPCRoute default/not-granted:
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
  GRPCRoute default/wrong-kind:
    Faults:
    - Bucket default/web in group "example.com" is not a Service
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=False InvalidKind, Bucket default/web in group "example.com"
          is not a Service
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
  HTTPRoute default/extension-of-no-kind:
    Faults:
    - an ExtensionRef filter of the kind "Spell" in the group "example.com" is not
      supported
    - 'Dropped Rule 0, which now fails its requests: an ExtensionRef filter of the
      kind "Spell" in the group "example.com" is not supported'
    Status:
      parents:
      - conditions:
        - 'Accepted=False UnsupportedValue, Dropped Rule 0, which now fails its requests:
          an ExtensionRef filter of the kind "Spell" in the group "example.com" is
          not supported'
        - ResolvedRefs=False InvalidKind, an ExtensionRef filter of the kind "Spell"
          in the group "example.com" is not supported
        - Programmed=False UnsupportedValue, The route is not accepted
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
  HTTPRoute default/mirror-missing:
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
  HTTPRoute default/mirror-not-granted:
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
