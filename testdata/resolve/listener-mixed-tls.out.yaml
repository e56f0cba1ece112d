Config:
  Gateways:
  - Class: kong
    Listeners:
    - Hostname: a.example
      Name: through
      Passthrough: true
      Port: 443
      Protocol: TLS
      Source: Gateway default/edge
      TargetPort: 443
    - Certificates:
      - Chain: $CERT_a
        Key: $KEY_a
        Source: Secret default/a
      Hostname: b.example
      Name: ended
      Port: 443
      Protocol: TLS
      Source: Gateway default/edge
      TargetPort: 443
    - Hostname: c.example
      Name: twin-through
      Passthrough: true
      Port: 8443
      Protocol: TLS
      Source: Gateway default/edge
      TargetPort: 8443
    - Certificates:
      - Chain: $CERT_a
        Key: $KEY_a
        Source: Secret default/a
      Hostname: c.example
      Name: twin-ended
      Port: 8443
      Protocol: TLS
      Source: Gateway default/edge
      TargetPort: 8443
    Source: Gateway default/edge
  Listeners:
  - Hostname: a.example
    Passthrough: true
    Port: 443
    Protocol: TLS
    TargetPort: 443
  - Hostname: b.example
    Port: 443
    Protocol: TLS
    TargetPort: 443
  - Hostname: c.example
    Passthrough: true
    Port: 8443
    Protocol: TLS
    TargetPort: 8443
  - Hostname: c.example
    Port: 8443
    Protocol: TLS
    TargetPort: 8443
  ServerNames:
  - Certificate:
      Chain: $CERT_a
      Key: $KEY_a
      Source: Secret default/a
    Name: b.example
    Source: Gateway default/edge
Verdicts:
  Gateway default/edge:
    Faults:
    - 'listener "twin-through": It cannot be told apart from listener "twin-ended"
      of Gateway default/edge on port 8443'
    - 'listener "twin-ended": It cannot be told apart from listener "twin-through"
      of Gateway default/edge on port 8443'
    Status:
      conditions:
      - 'Accepted=True ListenersNotValid, These listeners are not valid, and are not
        served: twin-through, twin-ended'
      - Programmed=True Programmed
      listeners:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: through
        supportedKinds:
        - TLSRoute
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: ended
        supportedKinds:
        - TLSRoute
      - conditions:
        - Accepted=False HostnameConflict, It cannot be told apart from listener "twin-ended"
          of Gateway default/edge on port 8443
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=True HostnameConflict, It cannot be told apart from listener
          "twin-ended" of Gateway default/edge on port 8443
        - Programmed=False HostnameConflict, It cannot be told apart from listener
          "twin-ended" of Gateway default/edge on port 8443
        name: twin-through
        supportedKinds:
        - TLSRoute
      - conditions:
        - Accepted=False HostnameConflict, It cannot be told apart from listener "twin-through"
          of Gateway default/edge on port 8443
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=True HostnameConflict, It cannot be told apart from listener
          "twin-through" of Gateway default/edge on port 8443
        - Programmed=False HostnameConflict, It cannot be told apart from listener
          "twin-through" of Gateway default/edge on port 8443
        name: twin-ended
        supportedKinds:
        - TLSRoute
