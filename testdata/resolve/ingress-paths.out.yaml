Config:
  Endpoints:
  - Service: default/web:80/TCP
  - Service: default/external:443/TCP
    Targets:
    - Host: example.com
      Port: 443
  Routes:
  - Bindings:
    - Hostnames:
      - shop.example.com
    Rules:
    - Backends:
      - Port: http
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Matches:
      - Path: /exact/
        PathType: Exact
    - Backends:
      - Port: http
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Matches:
      - Index: 1
        Path: /prefix/a
        PathType: Prefix
    - Backends:
      - Port: http
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Matches:
      - Index: 2
        Path: /~user
        PathType: Prefix
    - Backends:
      - Port: http
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Index: 3
      Matches:
      - Path: /items/\d+
        PathType: Regex
    Source: Ingress default/paths
  - Bindings:
    - {}
    Rules:
    - Backends:
      - Port: http
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Index: 2
      Matches:
      - Path: /
        PathType: StringPrefix
    Source: Ingress default/paths
  - Bindings:
    - {}
    Default: true
    Rules:
    - Backends:
      - Port: "443"
        Service: default/external:443/TCP
        Source: Service default/external
        Weight: 1
      Matches:
      - Path: /
        PathType: Prefix
    Source: Ingress default/paths
  - Bindings:
    - Hostnames:
      - '*.example.com'
    Rules:
    - Backends:
      - Port: "80"
        Source: Service default/missing
        Weight: 1
      Matches:
      - Path: /a+
        PathType: Regex
    - Backends:
      - Port: "81"
        Source: Service default/web
        Weight: 1
      Matches:
      - Index: 1
        Path: /~/b
        PathType: StringPrefix
    - Fault: The resource Bucket default/b in group "example.com" is not a KongServiceFacade
      Matches:
      - Index: 2
        Path: /bucket
        PathType: StringPrefix
    - Backends:
      - Source: KongServiceFacade default/f
        Weight: 1
      Matches:
      - Index: 3
        Path: /facade
        PathType: StringPrefix
    - Fault: A backend names neither a service nor a resource
      Matches:
      - Index: 4
        Path: /nothing
        PathType: StringPrefix
    Source: Ingress default/younger
  - Bindings:
    - {}
    Rules:
    - Backends:
      - Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Matches:
      - Path: /
        PathType: StringPrefix
    Source: Ingress default/refused
Verdicts:
  Ingress default/paths:
    Faults:
    - 'Dropped Rule 2, match 1: the path type "Glob" is not supported'
    Status:
      loadBalancer:
        ingress:
        - ip: 192.0.2.1
        - hostname: edge.example.com
  Ingress default/younger:
    Faults:
    - Service default/missing was not found
    - Service default/web has no TCP port 81
    - The resource Bucket default/b in group "example.com" is not a KongServiceFacade
    - KongServiceFacade default/f needs the feature gate KongServiceFacade
    - A backend names neither a service nor a resource
    - The default backend is not used, because the older Ingress default/paths has
      one
    Status:
      loadBalancer:
        ingress:
        - ip: 192.0.2.1
        - hostname: edge.example.com
  IngressClass kong:
    Faults:
    - IngressClassParameters default/missing was not found
