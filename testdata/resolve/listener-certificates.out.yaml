Config:
  Listeners:
  - Port: 443
    Protocol: HTTPS
    TargetPort: 443
  - Hostname: granted.test
    Port: 443
    Protocol: HTTPS
    TargetPort: 443
  - Hostname: not-granted.test
    Port: 443
    Protocol: HTTPS
    TargetPort: 443
  - Hostname: default.test
    Port: 443
    Protocol: HTTPS
    TargetPort: 443
  - Hostname: missing.test
    Port: 443
    Protocol: HTTPS
    TargetPort: 443
  - Hostname: mismatched.test
    Port: 443
    Protocol: HTTPS
    TargetPort: 443
  - Hostname: wrong-kind.test
    Port: 443
    Protocol: HTTPS
    TargetPort: 443
  - Port: 443
    Protocol: HTTPS
    TargetPort: 443
  - Hostname: mtls.test
    Port: 443
    Protocol: HTTPS
    TargetPort: 443
  ServerNames:
  - Certificate:
      Chain: $CERT_a
      Key: $KEY_a
      Source: Secret default/a
    Name: '*'
    Source: Gateway default/edge
  - Certificate:
      Chain: $CERT_d
      Key: $KEY_d
      Source: Secret certs/shared
    Name: granted.test
    Source: Gateway default/edge
Verdicts:
  Gateway default/edge:
    Faults:
    - 'listener "not-granted": No ReferenceGrant allows the use of Secret certs/private'
    - 'listener "missing": Secret default/missing: not found'
    - 'listener "mismatched": Secret default/mismatched: tls.crt and tls.key are not
      a PEM certificate and its matching key'
    - 'listener "wrong-kind": ConfigMap default/a in group "" is not a Secret'
    Status:
      conditions:
      - 'Accepted=True ListenersNotValid, These listeners are not valid, and are not
        served: not-granted, missing, mismatched, wrong-kind'
      - Programmed=True Programmed
      listeners:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        - OverlappingTLSConfig=True OverlappingHostnames, Its hostname overlaps that
          of listener "granted", on the same port
        name: any
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        - OverlappingTLSConfig=True OverlappingHostnames, Its hostname overlaps that
          of listener "any", on the same port
        name: granted
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=False RefNotPermitted, No ReferenceGrant allows the use of
          Secret certs/private
        - Conflicted=False NoConflicts
        - Programmed=False Invalid, No ReferenceGrant allows the use of Secret certs/private
        name: not-granted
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
          of listener "any", on the same port
        name: default
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - conditions:
        - Accepted=True Accepted
        - 'ResolvedRefs=False InvalidCertificateRef, Secret default/missing: not found'
        - Conflicted=False NoConflicts
        - 'Programmed=False Invalid, Secret default/missing: not found'
        name: missing
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - conditions:
        - Accepted=True Accepted
        - 'ResolvedRefs=False InvalidCertificateRef, Secret default/mismatched: tls.crt
          and tls.key are not a PEM certificate and its matching key'
        - Conflicted=False NoConflicts
        - 'Programmed=False Invalid, Secret default/mismatched: tls.crt and tls.key
          are not a PEM certificate and its matching key'
        name: mismatched
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=False InvalidCertificateRef, ConfigMap default/a in group ""
          is not a Secret
        - Conflicted=False NoConflicts
        - Programmed=False Invalid, ConfigMap default/a in group "" is not a Secret
        name: wrong-kind
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
  Gateway default/wants-client-certificates:
    Faults:
    - 'listener "mtls": Validating client certificates (tls.frontend) is not supported,
      and the listener is not served without it'
    Status:
      conditions:
      - 'Accepted=False ListenersNotValid, These listeners are not valid, and are
        not served: mtls'
      - 'Programmed=False Invalid, These listeners are not valid, and are not served:
        mtls'
      listeners:
      - conditions:
        - Accepted=False UnsupportedValue, Validating client certificates (tls.frontend)
          is not supported, and the listener is not served without it
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=False Invalid, Validating client certificates (tls.frontend)
          is not supported, and the listener is not served without it
        name: mtls
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
  Gateway default/younger:
    Faults:
    - 'listener "any": the server name "*" is served with the certificate of Gateway
      default/edge, which claimed it first'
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
        - OverlappingTLSConfig=True OverlappingHostnames, the server name "*" is served
          with the certificate of Gateway default/edge, which claimed it first
        name: any
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
