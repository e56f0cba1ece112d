# A stream carries HTTP here. The pod's answer has no Via header, since Kong does
# not look inside.
- name: TCP and UDP routes go by port
  routers: &all [expressions, traditional_compatible, traditional]
  needsKong: &streams the model has no streams
  manifests:
    - kind: Gateway
      metadata: {name: edge}
      spec:
        gatewayClassName: kong
        listeners: [{name: one, protocol: TCP, port: 9000}, {name: two, protocol: TCP, port: 9001}, {name: udp, protocol: UDP, port: 9053}]
    - {kind: TCPRoute, metadata: {name: one}, spec: {parentRefs: [{name: edge, port: 9000}], rules: [{backendRefs: [{name: a, port: 80}]}]}}
    - {kind: UDPRoute, metadata: {name: udp}, spec: {parentRefs: &edge [{name: edge}], rules: [{backendRefs: [{name: c, port: 53}]}]}}
  requests:
    - {url: "http://x.example:9000/", want: {status: 200, pod: a, responseHeaders: {Via: ""}}}
    - {url: "http://x.example:9001/", want: {status: closed}}
    - {url: "udp://x.example:9053/ping", want: {status: OK, pod: c, body: /ping}}
  then:
    - manifests:
        - {kind: TCPRoute, metadata: {name: one}, spec: {parentRefs: [{name: edge, port: 9000}], rules: [{backendRefs: [{name: missing, port: 80}]}]}}
        - {kind: TCPRoute, metadata: {name: two}, spec: {parentRefs: [{name: edge, port: 9001}], rules: [{backendRefs: [{name: b, port: 80}]}]}}
      refused: [TCPRoute default/one]
      requests:
        - {url: "http://x.example:9000/", want: {status: closed}}
        - {url: "http://x.example:9001/", want: {status: 200, pod: b}}

- name: TLS is passed through by server name
  routers: *all
  needsKong: *streams
  manifests:
    - &passthrough
      kind: Gateway
      metadata: {name: edge}
      spec: {gatewayClassName: kong, listeners: [{name: tls, protocol: TLS, port: 9443, tls: {mode: Passthrough}}]}
    - &exact {kind: TLSRoute, metadata: {name: a}, spec: {parentRefs: *edge, hostnames: [a.shop.example], rules: [{backendRefs: [{name: a, port: 443}]}]}}
    - {kind: TLSRoute, metadata: {name: b}, spec: {parentRefs: *edge, hostnames: [b.shop.example], rules: &b [{backendRefs: [{name: b, port: 443}]}]}}
  requests:
    - {url: "https://a.shop.example:9443/", want: {status: 200, pod: a, certificate: pod.example, serverName: a.shop.example}}
    - {url: "https://b.shop.example:9443/", want: {status: 200, pod: b, certificate: pod.example}}
    - {url: "https://c.shop.example:9443/", want: {status: closed}}

- name: an exact server name beats a wildcard
  routers: [expressions, traditional_compatible]
  needsKong: *streams
  manifests:
    - *passthrough
    - *exact
    - {kind: TLSRoute, metadata: {name: rest}, spec: {parentRefs: *edge, hostnames: ["*.shop.example"], rules: *b}}
  requests:
    - {url: "https://a.shop.example:9443/", want: {status: 200, pod: a}}
    - {url: "https://c.shop.example:9443/", want: {status: 200, pod: b}}
    - {url: "https://shop.example:9443/", want: {status: closed}}

- name: TLS is ended with the listener's certificate
  routers: *all
  needsKong: *streams
  manifests:
    - kind: Gateway
      metadata: {name: edge}
      spec:
        gatewayClassName: kong
        listeners: [{name: tls, protocol: TLS, port: 9443, hostname: shop.example, tls: {mode: Terminate, certificateRefs: [{name: listener}]}}]
    - {kind: TLSRoute, metadata: {name: a}, spec: {parentRefs: *edge, hostnames: [shop.example], rules: [{backendRefs: [{name: a, port: 80}]}]}}
  requests:
    - {url: "https://shop.example:9443/", want: {status: 200, pod: a, certificate: listener.example, responseHeaders: {Via: ""}}}

- name: a TCPIngress and a UDPIngress go by port
  routers: *all
  needsKong: *streams
  manifests:
    - apiVersion: configuration.konghq.com/v1beta1
      kind: TCPIngress
      metadata: {name: tcp}
      spec:
        tls: [{hosts: [shop.example], secretName: listener}]
        rules: [{port: 9000, backend: {serviceName: a, servicePort: 80}}, {port: 9443, host: shop.example, backend: {serviceName: b, servicePort: 80}}]
    - apiVersion: configuration.konghq.com/v1beta1
      kind: UDPIngress
      metadata: {name: udp}
      spec: {rules: [{port: 9053, backend: {serviceName: c, servicePort: 53}}]}
  requests:
    - {url: "http://x.example:9000/", want: {status: 200, pod: a}}
    - {url: "https://shop.example:9443/", want: {status: 200, pod: b, certificate: listener.example}}
    - {url: "udp://x.example:9053/ping", want: {status: OK, pod: c}}

- name: a stream whose guard cannot run is closed
  routers: *all
  needsKong: *streams
  manifests:
    - kind: Gateway
      metadata: {name: edge}
      spec: {gatewayClassName: kong, listeners: [{name: one, protocol: TCP, port: 9000}, {name: two, protocol: TCP, port: 9001}]}
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: own}, plugin: basic-auth}
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: backend}, plugin: ip-restriction, protocols: [http], config: &anybody {allow: [0.0.0.0/0]}}
    - {apiVersion: v1, kind: Service, metadata: {name: b, annotations: {konghq.com/plugins: backend}}, spec: {ports: [{name: plain, port: 80}]}}
    - kind: TCPRoute
      metadata: {name: one, annotations: {konghq.com/plugins: own}}
      spec: {parentRefs: [{name: edge, port: 9000}], rules: [{backendRefs: [{name: a, port: 80}]}]}
    - {kind: TCPRoute, metadata: {name: two}, spec: {parentRefs: [{name: edge, port: 9001}], rules: [{backendRefs: [{name: b, port: 80}]}]}}
  refused: [TCPRoute default/one, TCPRoute default/two]
  requests:
    - {url: "http://x.example:9000/", want: {status: closed}}
    - {url: "http://x.example:9001/", want: {status: closed}}
  then:
    # The first guards nothing, and the second runs on streams by default.
    - manifests:
        - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: own}, plugin: correlation-id}
        - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: backend}, plugin: ip-restriction, config: *anybody}
      requests:
        - {url: "http://x.example:9000/", want: {status: 200, pod: a}}
        - {url: "http://x.example:9001/", want: {status: 200, pod: b}}

- name: one port ends TLS for one name and passes it through for another
  routers: *all
  needsKong: *streams
  manifests:
    - kind: Gateway
      metadata: {name: edge}
      spec:
        gatewayClassName: kong
        listeners:
          - {name: through, protocol: TLS, port: 9443, hostname: a.shop.example, tls: {mode: Passthrough}}
          - {name: ended, protocol: TLS, port: 9443, hostname: b.shop.example, tls: {mode: Terminate, certificateRefs: [{name: listener}]}}
    - *exact
    - {kind: TLSRoute, metadata: {name: b}, spec: {parentRefs: *edge, hostnames: [b.shop.example], rules: [{backendRefs: [{name: b, port: 80}]}]}}
  requests:
    - {url: "https://a.shop.example:9443/", want: {status: 200, pod: a, certificate: pod.example}}
    - {url: "https://b.shop.example:9443/", want: {status: 200, pod: b, certificate: listener.example}}
