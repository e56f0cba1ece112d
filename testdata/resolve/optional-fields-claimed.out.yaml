Config:
  Endpoints:
  - Service: default/web:80/TCP
  - Service: default/side:80/TCP
  - Service: default/secure:443/TCP
  Gateways:
  - Class: kong
    Infrastructure:
      labels:
        team: shop
    Listeners:
    - Certificates:
      - Chain: $CERT_a
        Key: $KEY_a
        Source: Secret default/a
      - Chain: $CERT_b
        Key: $KEY_b
        Source: Secret default/b
      Name: plain
      Port: 443
      Protocol: HTTPS
      Source: Gateway default/edge
      TLSOptions:
        example.com/min: "1.3"
      TargetPort: 443
    - ClientValidation:
        CACertificates:
        - NotAfter: "2100-01-01T00:00:00Z"
          PEM: $CA_a
          Source: ConfigMap default/ca
        InsecureFallback: true
      Name: fallback
      Port: 444
      Protocol: HTTPS
      Source: Gateway default/edge
      TargetPort: 444
    - Name: not-granted
      Port: 445
      Protocol: HTTPS
      Source: Gateway default/edge
      TargetPort: 445
    - ClientValidation:
        CACertificates:
        - NotAfter: "2100-01-01T00:00:00Z"
          PEM: $CA_a
          Source: ConfigMap default/ca
      Name: strict
      Port: 446
      Protocol: HTTPS
      Source: Gateway default/edge
      TargetPort: 446
    Source: Gateway default/edge
  - Class: kong
    ClientCertificate:
      Chain: $CERT_b
      Key: $KEY_b
      Source: Secret default/b
    Listeners:
    - Name: http
      Port: 80
      Protocol: HTTP
      Source: Gateway default/client
      TargetPort: 80
    Source: Gateway default/client
  - Class: kong
    Listeners:
    - Name: http
      Port: 81
      Protocol: HTTP
      Source: Gateway default/lost-client
      TargetPort: 81
    Source: Gateway default/lost-client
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
  - Port: 81
    Protocol: HTTP
    TargetPort: 81
  Routes:
  - Bindings:
    - Port: 443
      Protocol: HTTPS
      TargetPort: 443
    Rules:
    - Matches:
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
      - Backend:
          Port: "80"
          Service: default/web:80/TCP
          Source: Service default/web
          Weight: 1
        Denominator: 8
        Numerator: 1
    - ExternalAuth:
        Backend:
          Port: "80"
          Service: default/side:80/TCP
          Source: Service default/side
          Weight: 1
        Filter:
          backendRef:
            name: side
            port: 80
          http:
            path: /check
          protocol: HTTP
      Index: 1
      Matches:
      - Path: /
        PathType: Prefix
    - ExternalAuth:
        Backend:
          Port: "80"
          Source: Service default/gone
          Weight: 1
        Filter:
          backendRef:
            name: gone
            port: 80
          protocol: GRPC
      Fault: Service default/gone cannot be asked to authorize requests
      Index: 2
      Matches:
      - Path: /
        PathType: Prefix
    - Backends:
      - Options:
          TLS:
            Hostname: secure.example
            Options:
              example.com/alpn: h2
            SubjectAltNames:
            - type: URI
              uri: spiffe://shop/secure
            Verify: true
        Port: "443"
        Service: default/secure:443/TCP
        Source: Service default/secure
        Weight: 1
      Index: 3
      Matches:
      - Path: /
        PathType: Prefix
      Retry:
        attempts: 2
        backoff: 1s
      SessionPersistence:
        absoluteTimeout: 1h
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
      - Filters:
          Plugins:
          - Name: key-auth
            Source: KongPlugin default/auth
        Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Index: 5
      Matches:
      - Path: /
        PathType: Prefix
    Source: HTTPRoute default/fields
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Matches:
      - Path: /
        PathType: Prefix
      Mirrors:
      - Backend:
          Port: "80"
          Service: default/side:80/TCP
          Source: Service default/side
          Weight: 1
        Denominator: 100
        Numerator: 5
    - Fault: a mirror cannot copy 101 of every 100 requests
      Index: 1
      Matches:
      - Path: /
        PathType: Prefix
    Source: GRPCRoute default/mirrored
  ServerNames:
  - Certificate:
      Chain: $CERT_a
      Key: $KEY_a
      Source: Secret default/a
    Name: '*'
    Source: Gateway default/edge
Verdicts:
  BackendTLSPolicy default/names:
    Status:
      ancestors:
      - ancestorRef:
          group: gateway.networking.k8s.io
          kind: Gateway
          name: edge
          namespace: default
        conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        controllerName: konghq.com/kic-gateway-controller
  GRPCRoute default/mirrored:
    Faults:
    - 'Dropped Rule 1, which now fails its requests: a mirror cannot copy 101 of every
      100 requests'
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Programmed=True ConfiguredInGateway
        - 'PartiallyInvalid=True UnsupportedValue, Dropped Rule 1, which now fails
          its requests: a mirror cannot copy 101 of every 100 requests'
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: client
  Gateway default/client:
    Status:
      conditions:
      - Accepted=True Accepted
      - Programmed=True Programmed
      - ResolvedRefs=True ResolvedRefs
      listeners:
      - attachedRoutes: 1
        conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: http
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
  Gateway default/edge:
    Faults:
    - 'listener "not-granted": No CA certificate of tls.frontend is valid'
    Status:
      conditions:
      - 'Accepted=True ListenersNotValid, These listeners are not valid, and are not
        served: not-granted'
      - Programmed=True Programmed
      - InsecureFrontendValidationMode=True ConfigurationChanged, Clients with no
        valid certificate are let in
      listeners:
      - attachedRoutes: 1
        conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: plain
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs, The listener has no tls, so clients get
          the proxy's default certificate
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: fallback
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - conditions:
        - Accepted=False NoValidCACertificate, No CA certificate of tls.frontend is
          valid
        - ResolvedRefs=False RefNotPermitted, No ReferenceGrant allows the use of
          ConfigMap other/ca
        - Conflicted=False NoConflicts
        - Programmed=False Invalid, No CA certificate of tls.frontend is valid
        name: not-granted
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - conditions:
        - Accepted=True Accepted
        - 'ResolvedRefs=False InvalidCACertificateRef, ConfigMap default/gone: not
          found'
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: strict
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
  Gateway default/lost-client:
    Faults:
    - 'tls.backend.clientCertificateRef: Secret default/gone: not found'
    Status:
      conditions:
      - Accepted=True Accepted
      - Programmed=True Programmed
      - 'ResolvedRefs=False InvalidClientCertificateRef, Secret default/gone: not
        found'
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
  HTTPRoute default/fields:
    Faults:
    - Service default/gone was not found
    - Service default/gone cannot be asked to authorize requests
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=False BackendNotFound, Service default/gone was not found
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
          sectionName: plain
