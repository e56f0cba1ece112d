Config:
  Endpoints:
  - Service: default/web:80/TCP
  - Service: default/side:80/TCP
  Gateways:
  - Class: kong
    Listeners:
    - Certificates:
      - Chain: $CERT_a
        Key: $KEY_a
        Source: Secret default/a
      Name: plain
      Port: 443
      Protocol: HTTPS
      Source: Gateway default/edge
      TargetPort: 443
    - Name: fallback
      Port: 444
      Protocol: HTTPS
      Source: Gateway default/edge
      TargetPort: 444
    - Name: not-granted
      Port: 445
      Protocol: HTTPS
      Source: Gateway default/edge
      TargetPort: 445
    - Name: strict
      Port: 446
      Protocol: HTTPS
      Source: Gateway default/edge
      TargetPort: 446
    Source: Gateway default/edge
  - Class: kong
    Listeners:
    - Name: http
      Port: 80
      Protocol: HTTP
      Source: Gateway default/client
      TargetPort: 80
    Source: Gateway default/client
  Listeners:
  - Port: 443
    Protocol: HTTPS
    TargetPort: 443
  - Port: 444
    Protocol: HTTPS
    TargetPort: 444
  - Port: 445
    Protocol: HTTPS
    TargetPort: 445
  - Port: 446
    Protocol: HTTPS
    TargetPort: 446
  - Port: 80
    Protocol: HTTP
    TargetPort: 80
  Routes:
  - Bindings:
    - Port: 443
      Protocol: HTTPS
      TargetPort: 443
    Rules:
    - Fault: more than one mirror is not supported; more than one mirror is not supported
      Matches:
      - Path: /
        PathType: Prefix
      Mirrors:
      - Backend:
          Port: "80"
          Service: default/side:80/TCP
          Source: Service default/side
          Weight: 1
        Denominator: 100
        Numerator: 100
    - Fault: the filter "ExternalAuth" is not supported; remove it
      Index: 1
      Matches:
      - Path: /
        PathType: Prefix
    - Fault: the filter "ExternalAuth" is not supported; remove it
      Index: 2
      Matches:
      - Path: /
        PathType: Prefix
    - Backends:
      - Port: "443"
        Source: Service default/secure
        Weight: 1
      Fault: retry is not supported; sessionPersistence is not supported
      Index: 3
      Matches:
      - Path: /
        PathType: Prefix
    - Backends:
      - Filters:
          RequestHeaders:
            remove:
            - x-user
        Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Index: 4
      Matches:
      - Path: /
        PathType: Prefix
    - Backends:
      - Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Fault: filters on a backendRef are not supported; move them to the rule
      Index: 5
      Matches:
      - Path: /
        PathType: Prefix
    Source: HTTPRoute default/fields
  ServerNames:
  - Certificate:
      Chain: $CERT_a
      Key: $KEY_a
      Source: Secret default/a
    Name: '*'
    Source: Gateway default/edge
Verdicts:
  BackendTLSPolicy default/names:
    Faults:
    - subjectAltNames are not supported; verify by hostname
    Status:
      ancestors:
      - ancestorRef:
          group: gateway.networking.k8s.io
          kind: Gateway
          name: edge
          namespace: default
        conditions:
        - Accepted=False Invalid, subjectAltNames are not supported; verify by hostname
        - ResolvedRefs=True ResolvedRefs
        controllerName: konghq.com/kic-gateway-controller
  Gateway default/client:
    Faults:
    - 'listener "http": tls.backend.clientCertificateRef is not supported'
    Status:
      conditions:
      - Accepted=False Invalid, tls.backend.clientCertificateRef is not supported
      - Programmed=False Invalid, tls.backend.clientCertificateRef is not supported
      listeners:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=False Invalid, tls.backend.clientCertificateRef is not supported
        name: http
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
  Gateway default/edge:
    Faults:
    - 'listener "fallback": Validating client certificates (tls.frontend) is not supported,
      and the listener is not served without it'
    - 'listener "not-granted": Validating client certificates (tls.frontend) is not
      supported, and the listener is not served without it'
    - 'listener "strict": Validating client certificates (tls.frontend) is not supported,
      and the listener is not served without it'
    Status:
      conditions:
      - 'Accepted=True ListenersNotValid, These listeners are not valid, and are not
        served: fallback, not-granted, strict'
      - Programmed=True Programmed
      listeners:
      - attachedRoutes: 1
        conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs, Of several certificates, only the first
          is served
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: plain
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - conditions:
        - Accepted=False UnsupportedValue, Validating client certificates (tls.frontend)
          is not supported, and the listener is not served without it
        - ResolvedRefs=True ResolvedRefs, The listener has no tls, so clients get
          the proxy's default certificate
        - Conflicted=False NoConflicts
        - Programmed=False Invalid, Validating client certificates (tls.frontend)
          is not supported, and the listener is not served without it
        name: fallback
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - conditions:
        - Accepted=False UnsupportedValue, Validating client certificates (tls.frontend)
          is not supported, and the listener is not served without it
        - ResolvedRefs=True ResolvedRefs, The listener has no tls, so clients get
          the proxy's default certificate
        - Conflicted=False NoConflicts
        - Programmed=False Invalid, Validating client certificates (tls.frontend)
          is not supported, and the listener is not served without it
        name: not-granted
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - conditions:
        - Accepted=False UnsupportedValue, Validating client certificates (tls.frontend)
          is not supported, and the listener is not served without it
        - ResolvedRefs=True ResolvedRefs, The listener has no tls, so clients get
          the proxy's default certificate
        - Conflicted=False NoConflicts
        - Programmed=False Invalid, Validating client certificates (tls.frontend)
          is not supported, and the listener is not served without it
        name: strict
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
  HTTPRoute default/fields:
    Faults:
    - 'Dropped Rule 0, which now fails its requests: more than one mirror is not supported;
      more than one mirror is not supported'
    - 'Dropped Rule 1, which now fails its requests: the filter "ExternalAuth" is
      not supported; remove it'
    - 'Dropped Rule 2, which now fails its requests: the filter "ExternalAuth" is
      not supported; remove it'
    - 'BackendTLSPolicy default/names is not accepted, so requests to Service default/secure
      fail: subjectAltNames are not supported; verify by hostname'
    - 'Dropped Rule 3, which now fails its requests: retry is not supported; sessionPersistence
      is not supported'
    - 'Dropped Rule 5, which now fails its requests: filters on a backendRef are not
      supported; move them to the rule'
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - 'ResolvedRefs=False InvalidPolicy, BackendTLSPolicy default/names is not
          accepted, so requests to Service default/secure fail: subjectAltNames are
          not supported; verify by hostname'
        - Programmed=True ConfiguredInGateway
        - 'PartiallyInvalid=True UnsupportedValue, Dropped Rule 0, which now fails
          its requests: more than one mirror is not supported; more than one mirror
          is not supported; Dropped Rule 1, which now fails its requests: the filter
          "ExternalAuth" is not supported; remove it; Dropped Rule 2, which now fails
          its requests: the filter "ExternalAuth" is not supported; remove it; Dropped
          Rule 3, which now fails its requests: retry is not supported; sessionPersistence
          is not supported; Dropped Rule 5, which now fails its requests: filters
          on a backendRef are not supported; move them to the rule'
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
          sectionName: plain
