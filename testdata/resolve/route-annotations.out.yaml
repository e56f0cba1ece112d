Config:
  Endpoints:
  - Service: default/web:80/TCP
  Listeners:
  - Port: 80
    Protocol: HTTP
    TargetPort: 80
  Routes:
  - Bindings:
    - {}
    Options:
      HTTPSRedirectStatusCode: 302
      Methods:
      - GET
      - POST
      Protocols:
      - https
    Rules:
    - Backends:
      - Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Matches:
      - Path: /a
        PathType: StringPrefix
    Source: Ingress default/annotated [team-a blue]
  - Bindings:
    - {}
    Rules:
    - Backends:
      - Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Fault: 'konghq.com/rewrite: it needs the feature gate RewriteURIs'
      Matches:
      - Path: /b
        PathType: StringPrefix
    Source: Ingress default/gate-is-off
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Backends:
      - Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Fault: 'konghq.com/protocols: "htps" is not one of http, https, grpc, grpcs,
        ws, wss, tcp, tls, tls_passthrough, udp'
      Matches:
      - Path: /
        PathType: Prefix
    Source: HTTPRoute default/typo
Verdicts:
  HTTPRoute default/typo:
    Faults:
    - 'konghq.com/protocols: "htps" is not one of http, https, grpc, grpcs, ws, wss,
      tcp, tls, tls_passthrough, udp'
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - 'Programmed=False TranslationError, konghq.com/protocols: "htps" is not
          one of http, https, grpc, grpcs, ws, wss, tcp, tls, tls_passthrough, udp'
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
  Ingress default/annotated:
    Faults:
    - 'konghq.com/strip-path: "maybe" is not true or false'
  Ingress default/gate-is-off:
    Faults:
    - 'konghq.com/rewrite: it needs the feature gate RewriteURIs'
