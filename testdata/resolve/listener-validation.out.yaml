Config:
  Listeners:
  - Port: 80
    Protocol: HTTP
    TargetPort: 80
  - Port: 80
    Protocol: HTTP
    TargetPort: 80
  - Hostname: a.test
    Port: 80
    Protocol: HTTP
    TargetPort: 80
  - Hostname: a.test
    Port: 80
    Protocol: HTTP
    TargetPort: 80
  - Port: 81
    Protocol: HTTP
    TargetPort: 81
  - Port: 9000
    Protocol: TCP
    TargetPort: 9000
  - Port: 9000
    Protocol: UDP
    TargetPort: 9000
  - Hostname: b.test
    Port: 80
    Protocol: HTTP
    TargetPort: 80
Verdicts:
  Gateway default/edge:
    Faults:
    - 'listener "unknown-protocol": The protocol "example.com/x" is none of HTTP,
      HTTPS, TLS, TCP and UDP'
    - 'listener "same-host-1": It cannot be told apart from listener "same-host-2"
      of Gateway default/edge on port 80'
    - 'listener "same-host-2": It cannot be told apart from listener "same-host-1"
      of Gateway default/edge on port 80'
    - 'listener "clash-http": It cannot be told apart from listener "clash-tcp" of
      Gateway default/edge on port 81'
    - 'listener "clash-tcp": It cannot be told apart from listener "clash-http" of
      Gateway default/edge on port 81'
    - 'listener "no-such-port": The proxy listens for TCP on [9000], not on 9001;
      add that port, or map 9001 to one of them in the publish Service'
    Status:
      conditions:
      - 'Accepted=True ListenersNotValid, These listeners are not valid, and are not
        served: unknown-protocol, same-host-1, same-host-2, clash-http, clash-tcp,
        no-such-port'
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
        - Accepted=False UnsupportedProtocol, The protocol "example.com/x" is none
          of HTTP, HTTPS, TLS, TCP and UDP
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=False Invalid, The protocol "example.com/x" is none of HTTP,
          HTTPS, TLS, TCP and UDP
        name: unknown-protocol
      - conditions:
        - Accepted=False HostnameConflict, It cannot be told apart from listener "same-host-2"
          of Gateway default/edge on port 80
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=True HostnameConflict, It cannot be told apart from listener
          "same-host-2" of Gateway default/edge on port 80
        - Programmed=False HostnameConflict, It cannot be told apart from listener
          "same-host-2" of Gateway default/edge on port 80
        name: same-host-1
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - conditions:
        - Accepted=False HostnameConflict, It cannot be told apart from listener "same-host-1"
          of Gateway default/edge on port 80
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=True HostnameConflict, It cannot be told apart from listener
          "same-host-1" of Gateway default/edge on port 80
        - Programmed=False HostnameConflict, It cannot be told apart from listener
          "same-host-1" of Gateway default/edge on port 80
        name: same-host-2
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - conditions:
        - Accepted=False ProtocolConflict, It cannot be told apart from listener "clash-tcp"
          of Gateway default/edge on port 81
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=True ProtocolConflict, It cannot be told apart from listener
          "clash-tcp" of Gateway default/edge on port 81
        - Programmed=False ProtocolConflict, It cannot be told apart from listener
          "clash-tcp" of Gateway default/edge on port 81
        name: clash-http
      - conditions:
        - Accepted=False ProtocolConflict, It cannot be told apart from listener "clash-http"
          of Gateway default/edge on port 81
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=True ProtocolConflict, It cannot be told apart from listener
          "clash-http" of Gateway default/edge on port 81
        - Programmed=False ProtocolConflict, It cannot be told apart from listener
          "clash-http" of Gateway default/edge on port 81
        name: clash-tcp
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: tcp
        supportedKinds:
        - TCPRoute
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: udp-on-the-same-port
        supportedKinds:
        - UDPRoute
      - conditions:
        - Accepted=False PortUnavailable, The proxy listens for TCP on [9000], not
          on 9001; add that port, or map 9001 to one of them in the publish Service
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=False Invalid, The proxy listens for TCP on [9000], not on 9001;
          add that port, or map 9001 to one of them in the publish Service
        name: no-such-port
        supportedKinds:
        - TCPRoute
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=False InvalidRouteKinds, The kind "TCPRoute" is not served
          on HTTP listeners
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: wrong-kind
        supportedKinds:
        - HTTPRoute
  Gateway default/nothing-valid:
    Faults:
    - 'listener "tls": The proxy does not listen for TLS on any port; have it listen
      on 443'
    Status:
      conditions:
      - 'Accepted=False ListenersNotValid, These listeners are not valid, and are
        not served: tls'
      - 'Programmed=False Invalid, These listeners are not valid, and are not served:
        tls'
      listeners:
      - conditions:
        - Accepted=False PortUnavailable, The proxy does not listen for TLS on any
          port; have it listen on 443
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=False Invalid, The proxy does not listen for TLS on any port;
          have it listen on 443
        name: tls
        supportedKinds:
        - TLSRoute
