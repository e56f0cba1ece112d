Config:
  Listeners:
  - Port: 80
    Protocol: HTTP
    TargetPort: 80
  - Hostname: a.test
    Port: 80
    Protocol: HTTP
    TargetPort: 80
Verdicts:
  Gateway default/edge:
    Status:
      attachedListenerSets: 1
      conditions:
      - Accepted=True Accepted
      - Programmed=True Programmed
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
  HTTPRoute default/on-set:
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Programmed=False Invalid, None of the route's listeners is served
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          kind: ListenerSet
          name: older
      - conditions:
        - Accepted=False NoMatchingParent, Gateway default/edge has no listener that
          the parentRef selects
        - ResolvedRefs=True ResolvedRefs
        - Programmed=False NoMatchingParent, The route is not accepted
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
          sectionName: a
  ListenerSet default/older:
    Faults:
    - 'listener "a": It cannot be told apart from listener "tcp" of ListenerSet default/older
      on port 80'
    - 'listener "tcp": It cannot be told apart from listener "http" of Gateway default/edge
      on port 80'
    Status:
      conditions:
      - 'Accepted=False ListenersNotValid, These listeners are not valid, and are
        not served: a, tcp'
      - 'Programmed=False ListenersNotValid, These listeners are not valid, and are
        not served: a, tcp'
      listeners:
      - attachedRoutes: 1
        conditions:
        - Accepted=False ProtocolConflict, It cannot be told apart from listener "tcp"
          of ListenerSet default/older on port 80
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=True ProtocolConflict, It cannot be told apart from listener
          "tcp" of ListenerSet default/older on port 80
        - Programmed=False ProtocolConflict, It cannot be told apart from listener
          "tcp" of ListenerSet default/older on port 80
        name: a
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - conditions:
        - Accepted=False ProtocolConflict, It cannot be told apart from listener "http"
          of Gateway default/edge on port 80
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=True ProtocolConflict, It cannot be told apart from listener
          "http" of Gateway default/edge on port 80
        - Programmed=False ProtocolConflict, It cannot be told apart from listener
          "http" of Gateway default/edge on port 80
        name: tcp
        supportedKinds:
        - TCPRoute
  ListenerSet default/younger:
    Status:
      conditions:
      - Accepted=True Accepted
      - Programmed=True Programmed
      listeners:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: a
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
  ListenerSet other/outsider:
    Status:
      conditions:
      - Accepted=False NotAllowed, The allowedListeners of Gateway default/edge leave
        out this namespace
      - Programmed=False NotAllowed, The allowedListeners of Gateway default/edge
        leave out this namespace
