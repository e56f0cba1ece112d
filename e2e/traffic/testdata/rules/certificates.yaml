# The test adds the Secrets exact, narrow and wide, each for its name under .example.
manifests:
  - kind: Gateway
    metadata: {name: edge}
    spec:
      gatewayClassName: kong
      listeners:
        - {name: any, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: listener}]}}
        - {name: wide, protocol: HTTPS, port: 443, hostname: "*.shop.example", tls: {certificateRefs: [{name: wide}]}}
        - {name: narrow, protocol: HTTPS, port: 443, hostname: "*.eu.shop.example", tls: {certificateRefs: [{name: narrow}]}}
        - {name: exact, protocol: HTTPS, port: 443, hostname: www.eu.shop.example, tls: {certificateRefs: [{name: exact}]}}
  - {kind: HTTPRoute, metadata: {name: shop}, spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: a, port: 80}]}]}}
requests:
  - {url: "https://www.eu.shop.example/", want: {status: 200, pod: a, certificate: exact.example}}
  - {url: "https://api.eu.shop.example/", want: {status: 200, pod: a, certificate: narrow.example}}
  - {url: "https://eu.shop.example/", want: {status: 200, pod: a, certificate: wide.example}}
  - {url: "https://other.example/", want: {status: 200, pod: a, certificate: listener.example}}
  # Kong's wildcards stand for one label, where Gateway API wants the certificate of "wide".
  - {url: "https://www.us.shop.example/", want: {status: 200, pod: a, certificate: listener.example}}
