Config:
  Endpoints:
  - Service: default/secure:1/TCP
  - Service: default/secure:2/TCP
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
            CACertificates:
            - NotAfter: "2100-01-01T00:00:00Z"
              PEM: $CA_a
              Source: ConfigMap default/ca
            Hostname: whole.test
            Verify: true
        Port: "1"
        Service: default/secure:1/TCP
        Source: Service default/secure
        Weight: 1
      Matches:
      - Path: /
        PathType: Prefix
    - Backends:
      - Options:
          TLS:
            Hostname: port.test
            Verify: true
        Port: "2"
        Service: default/secure:2/TCP
        Source: Service default/secure
        Weight: 1
      Index: 1
      Matches:
      - Path: /
        PathType: Prefix
    - Backends:
      - Port: "80"
        Source: Service default/web
        Weight: 1
      Index: 2
      Matches:
      - Path: /
        PathType: Prefix
    Source: HTTPRoute default/all
Verdicts:
  BackendTLSPolicy default/broken:
    Faults:
    - 'No CA certificate is valid. ConfigMap default/missing: not found'
    Status:
      ancestors:
      - ancestorRef:
          group: gateway.networking.k8s.io
          kind: Gateway
          name: edge
          namespace: default
        conditions:
        - 'Accepted=False NoValidCACertificate, No CA certificate is valid. ConfigMap
          default/missing: not found'
        - 'ResolvedRefs=False InvalidCACertificateRef, ConfigMap default/missing:
          not found'
        controllerName: konghq.com/kic-gateway-controller
  BackendTLSPolicy default/port:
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
  BackendTLSPolicy default/whole:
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
  BackendTLSPolicy default/younger:
    Faults:
    - The older policy whole has the same target in Service secure
    Status:
      ancestors:
      - ancestorRef:
          group: gateway.networking.k8s.io
          kind: Gateway
          name: edge
          namespace: default
        conditions:
        - Accepted=False Conflicted, The older policy whole has the same target in
          Service secure
        - ResolvedRefs=True ResolvedRefs
        controllerName: konghq.com/kic-gateway-controller
  HTTPRoute default/all:
    Faults:
    - 'BackendTLSPolicy default/broken is not accepted, so requests to Service default/web
      fail: No CA certificate is valid. ConfigMap default/missing: not found'
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - 'ResolvedRefs=False InvalidPolicy, BackendTLSPolicy default/broken is not
          accepted, so requests to Service default/web fail: No CA certificate is
          valid. ConfigMap default/missing: not found'
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
