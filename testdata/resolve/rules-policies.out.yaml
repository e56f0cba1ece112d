Config:
  Endpoints:
  - Service: default/secure:1/TCP
  - Service: default/secure:2/TCP
  - Service: default/secure:3/TCP
  - Service: default/secure:4/TCP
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
          TLS:
            Hostname: a.test
            Verify: true
        Port: "1"
        Service: default/secure:1/TCP
        Source: Service default/secure
        Weight: 1
      - Options:
          TLS:
            CACertificates:
            - NotAfter: "2100-01-01T00:00:00Z"
              PEM: $CA_a
              Source: ConfigMap default/ca
            Hostname: half.test
            Verify: true
        Port: "2"
        Service: default/secure:2/TCP
        Source: Service default/secure
        Weight: 1
      - Port: "3"
        Source: Service default/secure
        Weight: 1
      - Options:
          TLS:
            Hostname: full.test
            Verify: true
        Port: "4"
        Service: default/secure:4/TCP
        Source: Service default/secure
        Weight: 1
      Matches:
      - Path: /
        PathType: Prefix
    Source: HTTPRoute default/all
Verdicts:
  BackendTLSPolicy default/full:
    Status:
      ancestors:
      - ancestorRef:
          name: edge
          namespace: default
        controllerName: a.test/a
      - ancestorRef:
          name: edge
          namespace: default
        controllerName: a.test/b
      - ancestorRef:
          name: edge
          namespace: default
        controllerName: a.test/c
      - ancestorRef:
          name: edge
          namespace: default
        controllerName: a.test/d
      - ancestorRef:
          name: edge
          namespace: default
        controllerName: a.test/e
      - ancestorRef:
          name: edge
          namespace: default
        controllerName: a.test/f
      - ancestorRef:
          name: edge
          namespace: default
        controllerName: a.test/g
      - ancestorRef:
          name: edge
          namespace: default
        controllerName: a.test/h
      - ancestorRef:
          name: edge
          namespace: default
        controllerName: a.test/i
      - ancestorRef:
          name: edge
          namespace: default
        controllerName: a.test/j
      - ancestorRef:
          name: edge
          namespace: default
        controllerName: a.test/k
      - ancestorRef:
          name: edge
          namespace: default
        controllerName: a.test/l
      - ancestorRef:
          name: edge
          namespace: default
        controllerName: a.test/m
      - ancestorRef:
          name: edge
          namespace: default
        controllerName: a.test/n
      - ancestorRef:
          name: edge
          namespace: default
        controllerName: a.test/o
      - ancestorRef:
          name: edge
          namespace: default
        controllerName: a.test/p
  BackendTLSPolicy default/half:
    Status:
      ancestors:
      - ancestorRef:
          group: gateway.networking.k8s.io
          kind: Gateway
          name: edge
          namespace: default
        conditions:
        - Accepted=True Accepted
        - 'ResolvedRefs=False InvalidCACertificateRef, ConfigMap default/no-key: it
          lacks the key ca.crt'
        controllerName: konghq.com/kic-gateway-controller
  BackendTLSPolicy default/tied-a:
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
  BackendTLSPolicy default/tied-b:
    Faults:
    - The older policy tied-a has the same target in Service secure
    Status:
      ancestors:
      - ancestorRef:
          group: gateway.networking.k8s.io
          kind: Gateway
          name: edge
          namespace: default
        conditions:
        - Accepted=False Conflicted, The older policy tied-a has the same target in
          Service secure
        - ResolvedRefs=True ResolvedRefs
        controllerName: konghq.com/kic-gateway-controller
  BackendTLSPolicy default/unknown:
    Faults:
    - wellKnownCACertificates "example.com/ours" is not supported
    Status:
      ancestors:
      - ancestorRef:
          group: gateway.networking.k8s.io
          kind: Gateway
          name: edge
          namespace: default
        conditions:
        - Accepted=False Invalid, wellKnownCACertificates "example.com/ours" is not
          supported
        - ResolvedRefs=True ResolvedRefs
        controllerName: konghq.com/kic-gateway-controller
  HTTPRoute default/all:
    Faults:
    - 'BackendTLSPolicy default/unknown is not accepted, so requests to Service default/secure
      fail: wellKnownCACertificates "example.com/ours" is not supported'
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - 'ResolvedRefs=False InvalidPolicy, BackendTLSPolicy default/unknown is not
          accepted, so requests to Service default/secure fail: wellKnownCACertificates
          "example.com/ours" is not supported'
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
