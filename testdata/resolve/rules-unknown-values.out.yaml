Config:
  Endpoints:
  - Service: default/web:80/TCP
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
    - Fault: the path type "Glob" is not supported
      Matches:
      - Path: /a
        PathType: Exact
      - Path: /a
        PathType: StringPrefix
    Source: HTTPRoute default/path
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Fault: the match type "Glob" is not supported
      Matches:
      - Headers:
        - Name: a
          Regex: true
          Value: .*
        Path: /
        PathType: Prefix
    Source: HTTPRoute default/header
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Fault: the match type "Glob" is not supported
      Matches:
      - Path: /
        PathType: Prefix
        Query:
        - Name: a
          Regex: true
          Value: .*
    Source: HTTPRoute default/query
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Fault: the method "QUERY" is not supported
      Matches:
      - Method: QUERY
        Path: /
        PathType: Prefix
    - Fault: the method "get" is not supported
      Matches:
      - Index: 1
        Method: GET
        Path: /
        PathType: Prefix
    Source: HTTPRoute default/method
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Fault: the filter "Teleport" is not supported; remove it
      Matches:
      - Path: /
        PathType: Prefix
    Source: HTTPRoute default/filter
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Fault: the match type "Glob" is not supported
      Matches:
      - Headers:
        - Name: a
          Regex: true
          Value: .*
        Path: /
        PathType: Prefix
    Source: GRPCRoute default/header
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Index: 1
      Matches:
      - Path: /
        PathType: Prefix
    Source: HTTPRoute default/one-of-two
Verdicts:
  GRPCRoute default/header:
    Faults:
    - 'Dropped Rule 0, match 0, whose requests now fail because the rule is guarded:
      the match type "Glob" is not supported'
    Status:
      parents:
      - conditions:
        - 'Accepted=False UnsupportedValue, Dropped Rule 0, match 0, whose requests
          now fail because the rule is guarded: the match type "Glob" is not supported'
        - ResolvedRefs=True ResolvedRefs
        - Programmed=False UnsupportedValue, The route is not accepted
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
  HTTPRoute default/filter:
    Faults:
    - 'Dropped Rule 0, which now fails its requests: the filter "Teleport" is not
      supported; remove it'
    Status:
      parents:
      - conditions:
        - 'Accepted=False UnsupportedValue, Dropped Rule 0, which now fails its requests:
          the filter "Teleport" is not supported; remove it'
        - ResolvedRefs=True ResolvedRefs
        - Programmed=False UnsupportedValue, The route is not accepted
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
  HTTPRoute default/header:
    Faults:
    - 'Dropped Rule 0, match 0, whose requests now fail because the rule is guarded:
      the match type "Glob" is not supported'
    Status:
      parents:
      - conditions:
        - 'Accepted=False UnsupportedValue, Dropped Rule 0, match 0, whose requests
          now fail because the rule is guarded: the match type "Glob" is not supported'
        - ResolvedRefs=True ResolvedRefs
        - Programmed=False UnsupportedValue, The route is not accepted
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
  HTTPRoute default/method:
    Faults:
    - 'Dropped Rule 0, match 0, whose requests now fail because the rule is guarded:
      the method "QUERY" is not supported'
    - 'Dropped Rule 0, match 1, whose requests now fail because the rule is guarded:
      the method "get" is not supported'
    Status:
      parents:
      - conditions:
        - 'Accepted=False UnsupportedValue, Dropped Rule 0, match 0, whose requests
          now fail because the rule is guarded: the method "QUERY" is not supported;
          Dropped Rule 0, match 1, whose requests now fail because the rule is guarded:
          the method "get" is not supported'
        - ResolvedRefs=True ResolvedRefs
        - Programmed=False UnsupportedValue, The route is not accepted
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
  HTTPRoute default/one-of-two:
    Faults:
    - 'Dropped Rule 0, match 0: the method "QUERY" is not supported'
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Programmed=True ConfiguredInGateway
        - 'PartiallyInvalid=True UnsupportedValue, Dropped Rule 0, match 0: the method
          "QUERY" is not supported'
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
  HTTPRoute default/path:
    Faults:
    - 'Dropped Rule 0, match 0, whose requests now fail because the rule is guarded:
      the path type "Glob" is not supported'
    Status:
      parents:
      - conditions:
        - 'Accepted=False UnsupportedValue, Dropped Rule 0, match 0, whose requests
          now fail because the rule is guarded: the path type "Glob" is not supported'
        - ResolvedRefs=True ResolvedRefs
        - Programmed=False UnsupportedValue, The route is not accepted
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
  HTTPRoute default/query:
    Faults:
    - 'Dropped Rule 0, match 0, whose requests now fail because the rule is guarded:
      the match type "Glob" is not supported'
    Status:
      parents:
      - conditions:
        - 'Accepted=False UnsupportedValue, Dropped Rule 0, match 0, whose requests
          now fail because the rule is guarded: the match type "Glob" is not supported'
        - ResolvedRefs=True ResolvedRefs
        - Programmed=False UnsupportedValue, The route is not accepted
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
