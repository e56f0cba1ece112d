Config:
  Listeners:
  - Hostname: '*.a.test'
    Port: 443
    Protocol: HTTPS
    TargetPort: 443
  - Hostname: x.b.test
    Port: 443
    Protocol: HTTPS
    TargetPort: 443
  - Hostname: '*.c.test'
    Port: 443
    Protocol: HTTPS
    TargetPort: 443
  - Passthrough: true
    Port: 9443
    Protocol: TLS
    TargetPort: 9443
  - Hostname: x.y.a.test
    Port: 443
    Protocol: HTTPS
    TargetPort: 443
  - Hostname: '*.b.test'
    Port: 443
    Protocol: HTTPS
    TargetPort: 443
  - Hostname: c.test
    Port: 443
    Protocol: HTTPS
    TargetPort: 443
  - Hostname: x.c.test
    Port: 8443
    Protocol: HTTPS
    TargetPort: 8443
  - Hostname: d.test
    Passthrough: true
    Port: 9443
    Protocol: TLS
    TargetPort: 9443
  - Hostname: x.c.test
    Port: 443
    Protocol: HTTPS
    TargetPort: 443
  - Hostname: c.test
    Port: 443
    Protocol: HTTPS
    TargetPort: 443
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
        - ResolvedRefs=True ResolvedRefs, The listener has no tls, so clients get
          the proxy's default certificate
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        - OverlappingTLSConfig=True OverlappingHostnames, Its hostname overlaps that
          of another listener on the same port, in Gateway default/edge or in one
          of its ListenerSets
        name: wild
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs, The listener has no tls, so clients get
          the proxy's default certificate
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        - OverlappingTLSConfig=True OverlappingHostnames, Its hostname overlaps that
          of another listener on the same port, in Gateway default/edge or in one
          of its ListenerSets
        name: exact
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs, The listener has no tls, so clients get
          the proxy's default certificate
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: apart
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        - OverlappingTLSConfig=True OverlappingHostnames, Its hostname overlaps that
          of another listener on the same port, in Gateway default/edge or in one
          of its ListenerSets
        name: any
        supportedKinds:
        - TLSRoute
  Gateway default/other:
    Status:
      conditions:
      - Accepted=True Accepted
      - Programmed=True Programmed
      listeners:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs, The listener has no tls, so clients get
          the proxy's default certificate
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: apart
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs, The listener has no tls, so clients get
          the proxy's default certificate
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: apart-twin
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
  ListenerSet default/team:
    Status:
      conditions:
      - Accepted=True Accepted
      - Programmed=True Programmed
      listeners:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs, The listener has no tls, so clients get
          the proxy's default certificate
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        - OverlappingTLSConfig=True OverlappingHostnames, Its hostname overlaps that
          of another listener on the same port, in Gateway default/edge or in one
          of its ListenerSets
        name: exact
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs, The listener has no tls, so clients get
          the proxy's default certificate
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        - OverlappingTLSConfig=True OverlappingHostnames, Its hostname overlaps that
          of another listener on the same port, in Gateway default/edge or in one
          of its ListenerSets
        name: wild
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs, The listener has no tls, so clients get
          the proxy's default certificate
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: apart-by-name
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs, The listener has no tls, so clients get
          the proxy's default certificate
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: apart-by-port
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        - OverlappingTLSConfig=True OverlappingHostnames, Its hostname overlaps that
          of another listener on the same port, in Gateway default/edge or in one
          of its ListenerSets
        name: passed
        supportedKinds:
        - TLSRoute
