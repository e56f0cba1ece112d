Config:
  Endpoints:
  - Service: default/tuned:443/TCP
    Targets:
    - Host: tuned.default.svc
      Port: 443
  - Service: default/sloppy:80/TCP
  - Service: default/unsafe:80/TCP
  Listeners:
  - Port: 80
    Protocol: HTTP
    TargetPort: 80
  Routes:
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Backends:
      - Options:
          ConnectTimeout: 1000000
          HostHeader: inner.example.com:8443
          Path: /v1
          Protocol: https
          ReadTimeout: 2000000
          Retries: 0
          TLS:
            CACertificates:
            - NotAfter: "2100-01-01T00:00:00Z"
              PEM: $CA_a
              Source: Secret default/ca
            - NotAfter: "2100-01-01T00:00:00Z"
              PEM: $CA_b
              Source: ConfigMap default/ca
            ClientCertificate:
              Chain: $CERT_a
              Key: $KEY_a
              Source: Secret default/client
            Verify: true
            VerifyDepth: 2
          WriteTimeout: 3000000
        Port: "443"
        Service: default/tuned:443/TCP
        Source: Service default/tuned [blue]
        Weight: 1
      Matches:
      - Path: /
        PathType: Prefix
    - Backends:
      - Port: "80"
        Service: default/sloppy:80/TCP
        Source: Service default/sloppy
        Weight: 1
      - Options:
          TLS:
            Verify: true
        Port: "80"
        Service: default/unsafe:80/TCP
        Source: Service default/unsafe
      Index: 1
      Matches:
      - Path: /
        PathType: Prefix
    - Backends:
      - Options:
          TLS:
            Verify: true
        Port: "80"
        Service: default/unsafe:80/TCP
        Source: Service default/unsafe
        Weight: 1
      Fault: 'Service default/unsafe: konghq.com/protocol: "htps" is not one of http,
        https, grpc, grpcs, ws, wss, tcp, tls, tls_passthrough, udp'
      Index: 2
      Matches:
      - Path: /
        PathType: Prefix
    Source: HTTPRoute default/route
Verdicts:
  HTTPRoute default/route:
    Faults:
    - 'Service default/unsafe: konghq.com/protocol: "htps" is not one of http, https,
      grpc, grpcs, ws, wss, tcp, tls, tls_passthrough, udp'
    - 'Service default/unsafe: konghq.com/path: "v1" is not a path that starts with
      a slash'
    - 'Service default/unsafe: konghq.com/host-header: "two words" is not a host,
      with or without a port'
    - 'Service default/unsafe: konghq.com/client-cert: Secret default/missing: not
      found'
    - 'Service default/unsafe: konghq.com/ca-certificates-configmaps: ConfigMap default/missing:
      not found'
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - 'ResolvedRefs=False InvalidBackend, Service default/unsafe: konghq.com/protocol:
          "htps" is not one of http, https, grpc, grpcs, ws, wss, tcp, tls, tls_passthrough,
          udp'
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
  Service default/sloppy:
    Faults:
    - 'konghq.com/read-timeout: "5s" is not a whole number from 1 to 2147483646'
    - 'konghq.com/retries: "-1" is not a whole number from 0 to 32767'
    - 'konghq.com/ca-certificates-secrets: it has no effect without konghq.com/tls-verify'
    - 'konghq.com/upstream-policy: KongUpstreamPolicy default/missing was not found'
    - 'ingress.kubernetes.io/service-upstream: "yes please" is not true or false'
  Service default/unsafe:
    Faults:
    - 'konghq.com/protocol: "htps" is not one of http, https, grpc, grpcs, ws, wss,
      tcp, tls, tls_passthrough, udp'
    - 'konghq.com/path: "v1" is not a path that starts with a slash'
    - 'konghq.com/host-header: "two words" is not a host, with or without a port'
    - 'konghq.com/client-cert: Secret default/missing: not found'
    - 'konghq.com/ca-certificates-configmaps: ConfigMap default/missing: not found'
