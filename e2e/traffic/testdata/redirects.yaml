- name: a redirect keeps the scheme, the listener's port, the path and the query
  routers: &all [expressions, traditional_compatible, traditional]
  manifests:
    - kind: Gateway
      metadata: {name: edge}
      spec:
        gatewayClassName: kong
        listeners:
          - {name: http, protocol: HTTP, port: 80}
          - {name: other, protocol: HTTP, port: 8080}
          - {name: https, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: listener}]}}
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: &edge [{name: edge}]
        rules: [{filters: [{type: RequestRedirect, requestRedirect: {hostname: b.example}}]}]
  requests:
    - {url: "http://a.example/x%20y?q=%26", want: {status: 302, responseHeaders: {Location: "http://b.example/x%20y?q=%26"}}}
    - {url: "http://a.example:8080/x", want: {status: 302, responseHeaders: {Location: "http://b.example:8080/x"}}}
    - {url: "https://a.example/x", want: {status: 302, responseHeaders: {Location: "https://b.example/x"}}}

- name: a new scheme brings its own port
  routers: *all
  manifests:
    - kind: Gateway
      metadata: {name: edge}
      spec: {gatewayClassName: kong, listeners: [{name: other, protocol: HTTP, port: 8080}]}
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: *edge
        rules:
          - filters: [{type: RequestRedirect, requestRedirect: {scheme: https, statusCode: 308}}]
          - matches: [{path: {value: /bundled}}]
            filters: [{type: RequestRedirect, requestRedirect: {scheme: https, hostname: b.example, statusCode: 301}}]
  requests:
    - {url: "http://a.example:8080/x", want: {status: 308, responseHeaders: {Location: "https://a.example/x"}}}
    - {url: "http://a.example:8080/bundled/x?q=1", want: {status: 301, responseHeaders: {Location: "https://b.example/bundled/x?q=1"}}}

- name: a new port is left out where the scheme implies it
  routers: *all
  manifests:
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: *edge
        rules: [{filters: [{type: RequestRedirect, requestRedirect: {port: 443, path: {type: ReplaceFullPath, replaceFullPath: /new path}}}]}]
  requests:
    - {url: "http://a.example/x?q", want: {status: 302, responseHeaders: {Location: "http://a.example:443/new%20path?q"}}}
    - {url: "https://a.example/x", want: {status: 302, responseHeaders: {Location: "https://a.example/new%20path"}}}

- name: a redirect replaces the prefix and escapes the rest
  routers: *all
  manifests:
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: *edge
        rules:
          - matches: [{path: {value: /old%20one}}]
            filters: [{type: RequestRedirect, requestRedirect: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /new/}}}]
          - matches: [{path: {value: /gone}}]
            filters: [{type: RequestRedirect, requestRedirect: {path: {type: ReplacePrefixMatch, replacePrefixMatch: ""}}}]
  requests:
    - {url: "http://a.example/old%20one", want: {status: 302, responseHeaders: {Location: "http://a.example/new"}}}
    - {url: "http://a.example/old%20one/", want: {status: 302, responseHeaders: {Location: "http://a.example/new/"}}}
    - url: http://a.example/%6Fld%20one/a%0D%0Ab%2F%C3%A9
      want: {status: 302, responseHeaders: {Location: "http://a.example/new/a%0D%0Ab%2F%C3%A9"}}
    - {url: "http://a.example/gone", want: {status: 302, responseHeaders: {Location: "http://a.example/"}}}
    - {url: "http://a.example/gone/x", want: {status: 302, responseHeaders: {Location: "http://a.example/x"}}}

- name: without Lua, a rule that needs a snippet answers 500 and the others work
  routers: *all
  settings: {untrusted_lua: "off"}
  manifests:
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: *edge
        rules:
          - matches: [{path: {value: /old}}]
            filters: [{type: RequestRedirect, requestRedirect: {path: {type: ReplaceFullPath, replaceFullPath: /new}}}]
          - filters: [{type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: X-Set, value: new}]}}]
            backendRefs: [{name: a, port: 80}]
  refused: [HTTPRoute default/shop]
  requests:
    - {url: "http://a.example/old", want: {status: 500}}
    - {url: "http://a.example/", want: {status: 200, pod: a, requestHeaders: {X-Set: new}}}
