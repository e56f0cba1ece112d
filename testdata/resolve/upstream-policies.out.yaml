Config:
  Endpoints:
  - Service: default/web:80/TCP
  - Service: default/both:80/TCP
  - Service: default/mixed:80/TCP
  Listeners:
  - Port: 80
    Protocol: HTTP
    TargetPort: 80
  Routes:
  - Bindings:
    - {}
    Rules:
    - Backends:
      - Options:
          HostHeader: old.example.com
          Upstream:
            Config:
              algorithm: consistent-hashing
              hash_fallback: cookie
              hash_on: header
              hash_on_cookie: pin
              hash_on_cookie_path: /shop
              hash_on_header: x-user
              healthchecks:
                active:
                  headers:
                    X-Probe:
                    - a
                  http_path: /up
                  https_sni: up.example.com
                  unhealthy:
                    http_statuses:
                    - 500
                    tcp_failures: 2
                threshold: 50
              slots: 100
            Source: KongUpstreamPolicy default/sticky
        Port: "80"
        Service: default/both:80/TCP
        Source: Service default/both
        Weight: 1
      Matches:
      - Path: /both
        PathType: StringPrefix
    - Backends:
      - Options:
          Path: /facade
          Retries: 1
          Upstream:
            Config:
              algorithm: sticky-sessions
              sticky_sessions_cookie: session
              sticky_sessions_cookie_path: /
            Source: KongUpstreamPolicy default/sessions
        Port: "80"
        Service: default/mixed:80/TCP
        Source: KongServiceFacade default/facade
        Weight: 1
      Matches:
      - Index: 1
        Path: /facade
        PathType: StringPrefix
    - Backends:
      - Port: "80"
        Service: default/web:80/TCP
        Source: KongServiceFacade default/sloppy
        Weight: 1
      Matches:
      - Index: 2
        Path: /sloppy
        PathType: StringPrefix
    - Backends:
      - Port: "81"
        Source: KongServiceFacade default/dangling
        Weight: 1
      Matches:
      - Index: 3
        Path: /dangling
        PathType: StringPrefix
    - Backends:
      - Source: KongServiceFacade default/classless
        Weight: 1
      Matches:
      - Index: 4
        Path: /classless
        PathType: StringPrefix
    Source: Ingress default/ingress
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Backends:
      - Options:
          Path: /service
          Retries: 1
          Upstream:
            Config:
              algorithm: sticky-sessions
              sticky_sessions_cookie: session
              sticky_sessions_cookie_path: /
            Source: KongUpstreamPolicy default/sessions
        Port: "80"
        Service: default/mixed:80/TCP
        Source: Service default/mixed
        Weight: 1
      - Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Matches:
      - Path: /
        PathType: Prefix
    Source: HTTPRoute default/route
Verdicts:
  HTTPRoute default/route:
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
  Ingress default/ingress:
    Faults:
    - Service default/web has no TCP port 81
    - KongServiceFacade default/classless is not of the class "kong"
  KongIngress default/old:
    Faults:
    - proxy and route have no effect; use konghq.com annotations
  KongServiceFacade default/dangling:
    Faults:
    - Service default/web has no TCP port 81
    Status:
      conditions:
      - Programmed=False Invalid, Service default/web has no TCP port 81
  KongServiceFacade default/facade:
    Status:
      conditions:
      - Programmed=True Programmed
  KongServiceFacade default/sloppy:
    Faults:
    - 'konghq.com/retries: "many" is not a whole number from 0 to 32767'
    - 'ingress.kubernetes.io/service-upstream: it has effect only on the Service'
    Status:
      conditions:
      - 'Programmed=False Invalid, konghq.com/retries: "many" is not a whole number
        from 0 to 32767; ingress.kubernetes.io/service-upstream: it has effect only
        on the Service'
  KongUpstreamPolicy default/sessions:
    Status:
      ancestors:
      - ancestorRef:
          group: core
          kind: Service
          name: mixed
          namespace: default
        conditions:
        - Accepted=False Conflicted, Service default/mixed shares a rule with a backend
          that does not name this policy
        - Programmed=False Invalid, Service default/mixed shares a rule with a backend
          that does not name this policy
        controllerName: konghq.com/kic-gateway-controller
      - ancestorRef:
          group: incubator.ingress-controller.konghq.com
          kind: KongServiceFacade
          name: facade
          namespace: default
        conditions:
        - Accepted=True Accepted
        - Programmed=True Programmed
        controllerName: konghq.com/kic-gateway-controller
  KongUpstreamPolicy default/sticky:
    Status:
      ancestors:
      - ancestorRef:
          group: core
          kind: Service
          name: gone
          namespace: default
        controllerName: example.com/other
      - ancestorRef:
          group: core
          kind: Service
          name: both
          namespace: default
        conditions:
        - Accepted=True Accepted
        - Programmed=True Programmed
        controllerName: konghq.com/kic-gateway-controller
  KongUpstreamPolicy default/unused:
    Status:
      ancestors:
      - ancestorRef:
          group: core
          kind: Service
          name: theirs
          namespace: default
        controllerName: konghq.com/kic-gateway-controller
