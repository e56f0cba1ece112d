Config:
  Listeners:
  - Port: 80
    Protocol: HTTP
    TargetPort: 80
  - Port: 53
    Protocol: UDP
    TargetPort: 53
  - Port: 80
    Protocol: HTTP
    TargetPort: 80
  - Port: 80
    Protocol: HTTP
    TargetPort: 80
Verdicts:
  Gateway default/edge:
    Status:
      addresses:
      - type: IPAddress
        value: 192.0.2.1
      - type: Hostname
        value: edge.test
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
  Gateway default/named:
    Faults:
    - 'listener "http": Addresses of type "NamedAddress" are not supported'
    Status:
      addresses:
      - type: IPAddress
        value: 192.0.2.1
      - type: Hostname
        value: edge.test
      conditions:
      - Accepted=False UnsupportedAddress, Addresses of type "NamedAddress" are not
        supported
      - Programmed=False Invalid, Addresses of type "NamedAddress" are not supported
      listeners:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=False Invalid, Addresses of type "NamedAddress" are not supported
        name: http
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
  Gateway default/udp-only:
    Status:
      addresses:
      - type: IPAddress
        value: 2001:db8::1
      conditions:
      - Accepted=True Accepted
      - Programmed=True Programmed
      listeners:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: dns
        supportedKinds:
        - UDPRoute
  Gateway default/unusable:
    Status:
      addresses:
      - type: IPAddress
        value: 192.0.2.1
      - type: Hostname
        value: edge.test
      conditions:
      - Accepted=True Accepted
      - Programmed=False AddressNotUsable, "192.0.2.2" is not among the proxy's published
        addresses, ["192.0.2.1" "edge.test"]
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
