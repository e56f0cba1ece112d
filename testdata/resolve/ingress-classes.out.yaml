Config:
  Consumers:
  - Source: KongConsumer default/classless
    Username: classless
  Endpoints:
  - Service: default/web:80/TCP
    Targets:
    - Host: web.default.svc
      Port: 80
  Routes:
  - Bindings:
    - {}
    Rules:
    - Backends:
      - Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Matches:
      - Path: /guessed/\d+
        PathType: Regex
    - Backends:
      - Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Matches:
      - Index: 1
        Path: /plain.txt
        PathType: StringPrefix
    - Backends:
      - Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Matches:
      - Index: 2
        Path: /literal+
        PathType: Exact
    Source: Ingress default/classless
  - Bindings:
    - {}
    Default: true
    Rules:
    - Backends:
      - Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Matches:
      - Path: /
        PathType: Prefix
    Source: Ingress default/by-annotation
Verdicts:
  KongConsumer default/classless:
    Status:
      conditions:
      - Programmed=True Programmed
