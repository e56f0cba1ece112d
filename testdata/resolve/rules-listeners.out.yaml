Config:
  Listeners:
  - Port: 80
    Protocol: HTTP
    TargetPort: 80
  - Port: 80
    Protocol: TCP
    TargetPort: 80
  - Port: 81
    Protocol: HTTP
    TargetPort: 81
  - Port: 81
    Protocol: TCP
    TargetPort: 81
  - Port: 82
    Protocol: HTTP
    TargetPort: 82
  Routes:
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    - Port: 81
      Protocol: HTTP
      TargetPort: 81
    Rules:
    - Fault: its listener does not serve it
      Matches:
      - Path: /
        PathType: Prefix
    Source: HTTPRoute default/counted
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    - Port: 81
      Protocol: HTTP
      TargetPort: 81
    Rules:
    - Fault: its listener does not serve it
      Matches:
      - Path: /
        PathType: Prefix
    Source: HTTPRoute default/not-counted
Verdicts:
  Gateway default/edge:
    Faults:
    - 'listener "http": It cannot be told apart from listener "tcp" of Gateway default/edge
      on port 80'
    - 'listener "tcp": It cannot be told apart from listener "http" of Gateway default/edge
      on port 80'
    Status:
      conditions:
      - example.com/Second=True Theirs
      - 'Accepted=False ListenersNotValid, These listeners are not valid, and are
        not served: http, tcp'
      - example.com/First=False Theirs
      - 'Programmed=False Invalid, These listeners are not valid, and are not served:
        http, tcp'
      listeners:
      - attachedRoutes: 1
        conditions:
        - example.com/Second=True Theirs
        - Accepted=False ProtocolConflict, It cannot be told apart from listener "tcp"
          of Gateway default/edge on port 80
        - example.com/First=False Theirs
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=True ProtocolConflict, It cannot be told apart from listener
          "tcp" of Gateway default/edge on port 80
        - Programmed=False ProtocolConflict, It cannot be told apart from listener
          "tcp" of Gateway default/edge on port 80
        name: http
      - conditions:
        - Accepted=False ProtocolConflict, It cannot be told apart from listener "http"
          of Gateway default/edge on port 80
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=True ProtocolConflict, It cannot be told apart from listener
          "http" of Gateway default/edge on port 80
        - Programmed=False ProtocolConflict, It cannot be told apart from listener
          "http" of Gateway default/edge on port 80
        name: tcp
  Gateway default/unaddressed:
    Status:
      conditions:
      - Accepted=True Accepted
      - Programmed=False AddressNotAssigned, The proxy has no published address
      listeners:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: http
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
  HTTPRoute default/counted:
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Programmed=False Invalid, None of the route's listeners is served
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Programmed=False Invalid, None of the route's listeners is served
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          kind: ListenerSet
          name: team
  HTTPRoute default/not-counted:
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
      - conditions:
        - 'Accepted=False UnsupportedValue, Dropped Rule 0, which now fails its requests:
          the filter "Teleport" is not supported; remove it'
        - ResolvedRefs=True ResolvedRefs
        - Programmed=False UnsupportedValue, The route is not accepted
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          kind: ListenerSet
          name: team
  ListenerSet default/team:
    Faults:
    - 'listener "http": It cannot be told apart from listener "tcp" of ListenerSet
      default/team on port 81'
    - 'listener "tcp": It cannot be told apart from listener "http" of ListenerSet
      default/team on port 81'
    Status:
      conditions:
      - 'Accepted=False ListenersNotValid, These listeners are not valid, and are
        not served: http, tcp'
      - 'Programmed=False ListenersNotValid, These listeners are not valid, and are
        not served: http, tcp'
      listeners:
      - attachedRoutes: 1
        conditions:
        - Accepted=False ProtocolConflict, It cannot be told apart from listener "tcp"
          of ListenerSet default/team on port 81
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=True ProtocolConflict, It cannot be told apart from listener
          "tcp" of ListenerSet default/team on port 81
        - Programmed=False ProtocolConflict, It cannot be told apart from listener
          "tcp" of ListenerSet default/team on port 81
        name: http
      - conditions:
        - Accepted=False ProtocolConflict, It cannot be told apart from listener "http"
          of ListenerSet default/team on port 81
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=True ProtocolConflict, It cannot be told apart from listener
          "http" of ListenerSet default/team on port 81
        - Programmed=False ProtocolConflict, It cannot be told apart from listener
          "http" of ListenerSet default/team on port 81
        name: tcp
