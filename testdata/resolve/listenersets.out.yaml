Config:
  Listeners:
  - Port: 80
    Protocol: HTTP
    TargetPort: 80
  - Hostname: a.test
    Port: 80
    Protocol: HTTP
    TargetPort: 80
  Routes:
  - Bindings:
    - Hostname: a.test
      Hostnames:
      - a.test
      Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Matches:
      - Path: /
        PathType: Prefix
    Source: HTTPRoute default/on-set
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
        - Programmed=True ConfiguredInGateway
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
    - 'listener "tcp": It cannot be told apart from listener "http" of Gateway default/edge
      on port 80'
    Status:
      conditions:
      - 'Accepted=True ListenersNotValid, These listeners are not valid, and are not
        served: tcp'
      - Programmed=True Programmed
      listeners:
      - attachedRoutes: 1
        conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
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
  ListenerSet default/younger:
    Faults:
    - 'listener "a": It cannot be told apart from listener "a" of ListenerSet default/older
      on port 80'
    Status:
      conditions:
      - 'Accepted=False ListenersNotValid, These listeners are not valid, and are
        not served: a'
      - 'Programmed=False ListenersNotValid, These listeners are not valid, and are
        not served: a'
      listeners:
      - conditions:
        - Accepted=False HostnameConflict, It cannot be told apart from listener "a"
          of ListenerSet default/older on port 80
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=True HostnameConflict, It cannot be told apart from listener
          "a" of ListenerSet default/older on port 80
        - Programmed=False HostnameConflict, It cannot be told apart from listener
          "a" of ListenerSet default/older on port 80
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
