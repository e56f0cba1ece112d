# What a delta leaves alone, and what it must not. Every step after a row's first is a delta.

- name: a cached response outlasts a change to another route
  routers: &all [expressions, traditional_compatible, traditional]
  manifests:
    - {apiVersion: &kong configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: cache}, plugin: proxy-cache, config: {strategy: memory}}
    - {kind: HTTPRoute, metadata: {name: shop, annotations: {konghq.com/plugins: cache}}, spec: {parentRefs: &edge [{name: edge}], rules: [{backendRefs: &toA [{name: a, port: 80}]}]}}
  requests: [{url: &shop "http://shop.example/", want: {status: 200, pod: a, responseHeaders: {X-Cache-Status: Miss}}}]
  then:
    - manifests: &another
        - {apiVersion: *kong, kind: KongPlugin, metadata: {name: auth}, plugin: key-auth}
        - {apiVersion: *kong, kind: KongConsumer, metadata: {name: ann}, username: ann, credentials: [ann]}
        - {apiVersion: v1, kind: Secret, metadata: {name: ann, labels: {konghq.com/credential: key-auth}}, stringData: {key: anns}}
        - kind: HTTPRoute
          metadata: {name: other, annotations: {konghq.com/plugins: auth}}
          spec: {parentRefs: *edge, rules: [{matches: [{path: {value: /other}}], backendRefs: [{name: b, port: 80}]}]}
      requests:
        - &served {url: "http://shop.example/other", headers: {apikey: anns}, want: {status: 200, pod: b}}
        - {url: *shop, want: {status: 200, pod: a, responseHeaders: {X-Cache-Status: Hit}}}

- name: a rate limit goes on counting
  routers: *all
  manifests:
    - {apiVersion: *kong, kind: KongPlugin, metadata: {name: limit}, plugin: rate-limiting, config: {year: 1, policy: local}}
    - {kind: HTTPRoute, metadata: {name: limited, annotations: {konghq.com/plugins: limit}}, spec: {parentRefs: *edge, rules: [{backendRefs: *toA}]}}
  requests: [{url: *shop, want: {status: 200, pod: a}}, &limited {url: *shop, want: {status: 429}}]
  then:
    - {manifests: *another, requests: [*served, *limited]}

- name: a pod that was found unhealthy stays so, also when its upstream gets another
  routers: *all
  manifests:
    - apiVersion: configuration.konghq.com/v1beta1
      kind: KongUpstreamPolicy
      metadata: {name: touchy}
      spec: {healthchecks: {passive: {healthy: {httpStatuses: [204]}, unhealthy: {httpStatuses: [200], httpFailures: 1}}}}
    - {apiVersion: v1, kind: Service, metadata: {name: c, annotations: {konghq.com/upstream-policy: touchy}}, spec: {ports: [{name: plain, port: 80}]}}
    - {kind: HTTPRoute, metadata: {name: shop}, spec: {parentRefs: *edge, rules: [{backendRefs: [{name: c, port: 80}]}]}}
  requests: [{url: *shop, want: {status: 200, pod: c}}]
  then:
    - manifests:
        - apiVersion: discovery.k8s.io/v1
          kind: EndpointSlice
          metadata: {name: c-more, labels: {kubernetes.io/service-name: c}}
          addressType: IPv4
          endpoints: [{addresses: [192.0.2.12]}]
          ports: [{name: plain, port: 8080}]
      requests: [{url: *shop, want: {status: 200, pod: b}}]

- name: a request that pauses in one plugin still meets the next, though its route is gone
  routers: *all
  manifests:
    - {apiVersion: *kong, kind: KongPlugin, metadata: {name: slow}, plugin: pre-function, config: {access: ["ngx.sleep(1)"]}}
    - {apiVersion: *kong, kind: KongPlugin, metadata: {name: auth}, plugin: key-auth}
    - {kind: HTTPRoute, metadata: {name: slow, annotations: {konghq.com/plugins: "slow,auth"}}, spec: {parentRefs: *edge, rules: [{backendRefs: *toA}]}}
    # These keep both plugins and the upstream in use.
    - kind: HTTPRoute
      metadata: {name: stays, annotations: {konghq.com/plugins: "slow,auth"}}
      spec: {parentRefs: *edge, rules: [{matches: [{path: {value: /stays}}], backendRefs: *toA}]}
  requests: [{url: *shop, want: {status: 401}}]
  then:
    - delete: [HTTPRoute slow]
      meanwhile: [{url: *shop, only: [401, 404]}]
      requests: [{url: *shop, want: {status: 404}}]

- name: a request that pauses in a plugin still reaches its backend, though the upstream is gone
  routers: *all
  manifests:
    - {apiVersion: *kong, kind: KongPlugin, metadata: {name: slow}, plugin: pre-function, config: {access: ["ngx.sleep(1)"]}}
    - {kind: HTTPRoute, metadata: &slow {name: slow, annotations: {konghq.com/plugins: slow}}, spec: {parentRefs: *edge, rules: [{backendRefs: *toA}]}}
  requests: [{url: *shop, want: {status: 200, pod: a}}]
  then:
    - manifests: [{kind: HTTPRoute, metadata: *slow, spec: {parentRefs: *edge, rules: [{backendRefs: [{name: b, port: 80}]}]}}]
      meanwhile: [{url: *shop, only: [200 a, 200 b]}]
      requests: [{url: *shop, want: {status: 200, pod: b}}]

- name: a plugin that is told of all its configs hears of a new one
  routers: *all
  manifests:
    - apiVersion: *kong
      kind: KongPlugin
      metadata: {name: metrics}
      plugin: pre-function
      config: {access: ["require('kong.plugins.prometheus.exporter').collect() ngx.exit(200)"]}
    - kind: HTTPRoute
      metadata: {name: metrics, annotations: {konghq.com/plugins: metrics}}
      spec: {parentRefs: *edge, rules: [{matches: [{path: {value: /metrics}}], backendRefs: *toA}]}
  requests: [{url: &metrics "http://shop.example/metrics", want: {status: 200, body: kong_node_info}}]
  then:
    - manifests:
        - apiVersion: *kong
          kind: KongClusterPlugin
          metadata: {name: prometheus, labels: {global: "true"}}
          plugin: prometheus
          config: {status_code_metrics: true}
        - {kind: HTTPRoute, metadata: {name: shop}, spec: {parentRefs: *edge, rules: [{backendRefs: *toA}]}}
      # Until it is told that it is in use, it leaves the counts of requests out.
      requests: [{url: *shop, want: {status: 200, pod: a}}, {url: *metrics, want: {status: 200, body: "kong_http_requests_total{"}}]

- name: a request keeps its plugins to the end, though Kong has none left
  routers: *all
  delete: [Gateway edge] # Its listeners need a plugin.
  manifests:
    - {apiVersion: *kong, kind: KongPlugin, metadata: {name: slow}, plugin: pre-function, config: {access: ["ngx.sleep(1)"], header_filter: ["ngx.status = 203"]}}
    - {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: *slow, spec: {defaultBackend: {service: {name: a, port: {number: 80}}}}}
  requests: [{url: *shop, want: {status: 203, pod: a}}]
  then:
    - delete: [Ingress slow]
      meanwhile: [{url: *shop, only: [203 a, 404]}]
      requests: [{url: *shop, want: {status: 404}}]

- name: a request that waits for its backend's CA still meets its guard, though its route is replaced
  routers: *all
  manifests:
    - apiVersion: *kong
      kind: KongPlugin
      metadata: {name: probe}
      plugin: pre-function
      config:
        access:
          - |
            local dao = kong.db.ca_certificates
            local select = dao.select
            dao.select = function(...) dao.select = select ngx.sleep(1) return select(...) end
            kong.core_cache:purge()
            kong.response.exit(202)
    - &probeRoute
      kind: HTTPRoute
      metadata: {name: probe, annotations: {konghq.com/plugins: probe}}
      spec: {parentRefs: *edge, rules: [{matches: [{path: {value: /probe}}], backendRefs: *toA}]}
    - {apiVersion: *kong, kind: KongPlugin, metadata: {name: auth}, plugin: key-auth}
    - kind: BackendTLSPolicy
      metadata: {name: b}
      spec:
        targetRefs: [{group: "", kind: Service, name: b}]
        validation: {hostname: pod.example, caCertificateRefs: [{group: "", kind: ConfigMap, name: right-ca}]}
    - {kind: HTTPRoute, metadata: {name: old, annotations: {konghq.com/plugins: auth}}, spec: &secure {parentRefs: *edge, rules: [{backendRefs: [{name: b, port: 443}]}]}}
  requests: [&probe {url: &probeURL "http://shop.example/probe", want: {status: 202}}]
  then:
    - delete: [HTTPRoute old]
      manifests: [{kind: HTTPRoute, metadata: {name: new, annotations: {konghq.com/plugins: auth}}, spec: *secure}]
      meanwhile: [{url: *shop, only: [401]}]
      requests: [{url: *shop, want: {status: 401}}]

- name: a guard does not wait for another backend's DNS
  routers: *all
  manifests:
    - apiVersion: *kong
      kind: KongPlugin
      metadata: {name: probe}
      plugin: pre-function
      config:
        access:
          - |
            local dns = require "kong.resty.dns.client"
            local resolve = dns.resolve
            dns.resolve = function(name, ...)
              if name == "silent.example" then ngx.sleep(3600) end
              return resolve(name == "named.example" and "192.0.2.11" or name, ...)
            end
            kong.response.exit(202)
    - *probeRoute
  requests: [*probe]
  then:
    - manifests:
        - {apiVersion: *kong, kind: KongPlugin, metadata: {name: auth}, plugin: key-auth}
        - {apiVersion: v1, kind: Service, metadata: {name: silent}, spec: {type: ExternalName, externalName: silent.example, ports: [{port: 8080}]}}
        - {apiVersion: v1, kind: Service, metadata: {name: named}, spec: {type: ExternalName, externalName: named.example, ports: [{port: 8080}]}}
        - kind: HTTPRoute
          metadata: {name: outside}
          spec:
            parentRefs: *edge
            rules:
              - {matches: [{path: {value: /silent}}], backendRefs: [{name: silent, port: 8080}]}
              - {matches: [{path: {value: /named}}], backendRefs: [{name: named, port: 8080}]}
        - {kind: HTTPRoute, metadata: {name: shop, annotations: {konghq.com/plugins: auth}}, spec: {parentRefs: *edge, rules: [{backendRefs: *toA}]}}
      requests: [{url: *shop, want: {status: 401}}, {url: "http://shop.example/named", want: {status: 200, pod: a}}]

- name: the health of a pod that is gone is no longer checked
  routers: *all
  manifests:
    - apiVersion: *kong
      kind: KongPlugin
      metadata: {name: probe}
      plugin: pre-function
      config:
        access:
          - |
            local shm = ngx.shared.kong_healthchecks
            for _, key in ipairs(shm:get_keys(0)) do
              if key:find(":b%.default.*target_list$") and shm:get(key):find("192.0.2.12", 1, true) then
                return kong.response.exit(200)
              end
            end
            kong.response.exit(410)
    - *probeRoute
    - apiVersion: configuration.konghq.com/v1beta1
      kind: KongUpstreamPolicy
      metadata: {name: checked}
      spec: {healthchecks: {passive: {unhealthy: {httpFailures: 3}}}}
    - {apiVersion: v1, kind: Service, metadata: {name: b, annotations: {konghq.com/upstream-policy: checked}}, spec: {ports: [{name: plain, port: 80}]}}
    - {kind: HTTPRoute, metadata: {name: shop}, spec: {parentRefs: *edge, rules: [{backendRefs: [{name: b, port: 80}]}]}}
  requests: [{url: *probeURL, want: {status: 200}}]
  then:
    - manifests:
        - apiVersion: discovery.k8s.io/v1
          kind: EndpointSlice
          metadata: {name: b, labels: {kubernetes.io/service-name: b}}
          addressType: IPv4
          endpoints: [{addresses: [192.0.2.13]}]
          ports: [{name: plain, port: 8080}]
      requests: [{url: *probeURL, want: {status: 410}}, {url: *shop, want: {status: 200, pod: c}}]
