Config:
  Listeners:
  - Port: 80
    Protocol: HTTP
    TargetPort: 8000
  - Port: 81
    Protocol: HTTP
    TargetPort: 81
  - Port: 5432
    Protocol: TCP
    TargetPort: 9000
Verdicts:
  Gateway default/edge:
    Faults:
    - 'listener "unmapped": The proxy listens for HTTP on [8000], not on 81; add that
      port, or map 81 to one of them in the publish Service'
    - 'listener "mapped-to-nothing": The proxy listens for HTTP on [8000], not on
      8002; add that port, or map 82 to one of them in the publish Service'
    Status:
      addresses:
      - type: IPAddress
        value: 192.0.2.1
      - type: Hostname
        value: lb.test
      conditions:
      - 'Accepted=True ListenersNotValid, These listeners are not valid, and are not
        served: mapped-to-nothing'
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
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=False PortUnavailable, The proxy listens for HTTP on [8000],
          not on 81; add that port, or map 81 to one of them in the publish Service
        name: unmapped
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - conditions:
        - Accepted=False PortUnavailable, The proxy listens for HTTP on [8000], not
          on 8002; add that port, or map 82 to one of them in the publish Service
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=False Invalid, The proxy listens for HTTP on [8000], not on 8002;
          add that port, or map 82 to one of them in the publish Service
        name: mapped-to-nothing
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: named-target
        supportedKinds:
        - TCPRoute
