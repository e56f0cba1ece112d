- name: a client cannot undo a header filter
  routers: &all [expressions, traditional_compatible, traditional]
  needsKong: the model reads all of a request's headers
  manifests:
    - &filtered
      kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: [{name: edge}]
        rules:
          - filters:
              - type: RequestHeaderModifier
                requestHeaderModifier: {remove: [X-Debug], set: [{name: X-Tier, value: free}], add: [{name: X-Hop, value: edge}]}
            backendRefs: [{name: a, port: 80}]
  requests:
    - url: &url http://shop.example/
      headers:
        <<: &hundred
          {A0: x, A1: x, A2: x, A3: x, A4: x, A5: x, A6: x, A7: x, A8: x, A9: x, A10: x, A11: x, A12: x, A13: x, A14: x, A15: x, A16: x, A17: x,
          A18: x, A19: x, A20: x, A21: x, A22: x, A23: x, A24: x, A25: x, A26: x, A27: x, A28: x, A29: x, A30: x, A31: x, A32: x, A33: x, A34: x,
          A35: x, A36: x, A37: x, A38: x, A39: x, A40: x, A41: x, A42: x, A43: x, A44: x, A45: x, A46: x, A47: x, A48: x, A49: x, A50: x, A51: x,
          A52: x, A53: x, A54: x, A55: x, A56: x, A57: x, A58: x, A59: x, A60: x, A61: x, A62: x, A63: x, A64: x, A65: x, A66: x, A67: x, A68: x,
          A69: x, A70: x, A71: x, A72: x, A73: x, A74: x, A75: x, A76: x, A77: x, A78: x, A79: x, A80: x, A81: x, A82: x, A83: x, A84: x, A85: x,
          A86: x, A87: x, A88: x, A89: x, A90: x, A91: x, A92: x, A93: x, A94: x, A95: x, A96: x, A97: x, A98: x, A99: x}
        X-Debug: "1"
        X-Tier: gold
        X_Tier: gold
      want: &held {status: 200, pod: a, requestHeaders: {X-Debug: "", X_Debug: "", X-Tier: free, X_Tier: "", X-Hop: edge}}
    - {url: *url, headers: {X_Debug: "1", X_Tier: gold}, want: *held}
    - {url: *url, headers: {Connection: "X-Tier, x-hop"}, want: *held}
    - {url: *url, headers: {Connection: "x-mine,x-tier", X-Mine: "1"}, want: {status: 200, pod: a, requestHeaders: {X-Tier: free, X-Mine: ""}}}
  then:
    # With a transformer of the user's own, the filter is a snippet.
    - manifests:
        - apiVersion: configuration.konghq.com/v1
          kind: KongClusterPlugin
          metadata: {name: theirs, labels: {global: "true"}}
          plugin: request-transformer
          config: {add: {headers: ["X-Theirs:1"]}}
      requests:
        - {url: *url, headers: {<<: *hundred, X-Debug: "1", X_Debug: "1", X_Tier: gold}, want: *held}
        - {url: *url, headers: {Connection: x-tier}, want: *held}

- name: without Lua, a header filter still serves a plain request
  routers: [expressions]
  settings: {untrusted_lua: "off"}
  manifests: [*filtered]
  requests: [{url: *url, headers: {X-Debug: "1", X-Tier: gold}, want: *held}]

- name: a hundred headers do not hide the port from the router
  routers: [expressions]
  needsKong: the model reads all of a request's headers
  manifests:
    - kind: Gateway
      metadata: {name: edge}
      spec: {gatewayClassName: kong, listeners: [{name: one, protocol: HTTP, port: 80}, {name: two, protocol: HTTP, port: 8080}]}
    - {kind: HTTPRoute, metadata: {name: one}, spec: {parentRefs: [{name: edge, port: 80}], rules: [{backendRefs: [{name: a, port: 80}]}]}}
    - {kind: HTTPRoute, metadata: {name: two}, spec: {parentRefs: [{name: edge, port: 8080}], rules: [{backendRefs: [{name: b, port: 80}]}]}}
  requests:
    - {url: "http://x.example:8080/", headers: {<<: *hundred, Last: z}, want: {status: 200, pod: b, requestHeaders: {A0: x, A99: x, Last: z, Keep-Alive: ""}}}
    - {url: *url, headers: {<<: *hundred, Keep-Alive: "port=28080 ", Keep_Alive: "port=28080 "}, want: {status: 200, pod: a}}
