Config:
  Endpoints:
  - Service: default/web:80/TCP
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
    - BackendTimeout: 0
      Backends:
      - Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 3
      - Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
      Matches:
      - Headers:
        - Name: X-Env
          Value: prod
        - Name: X-Id
          Regex: true
          Value: ^[0-9]+$
        Method: POST
        Path: /api
        PathType: Prefix
        Query:
        - Name: v
          Value: "2"
      - Index: 1
        Path: /api/
        PathType: Exact
      - Index: 2
        Path: /v[0-9]
        PathType: Regex
      Name: api
      RequestHeaders:
        set:
        - name: a
          value: b
      Rewrite:
        hostname: inner.test
    - Index: 1
      Matches:
      - Path: /
        PathType: Prefix
      Redirect:
        scheme: https
    Source: HTTPRoute default/full
Verdicts:
  HTTPRoute default/full:
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
