- name: CORS answers the listed origins only
  routers: &all [expressions, traditional_compatible, traditional]
  manifests:
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: &edge [{name: edge}]
        rules:
          - backendRefs: &a [{name: a, port: 80}]
            filters:
              - type: CORS
                cors:
                  allowOrigins: ["https://a1", "https://*.b.example", "http://c.example:8080", "https://d.example:443"]
                  allowMethods: [GET, PUT]
                  allowHeaders: [X-A]
                  exposeHeaders: [X-B]
                  allowCredentials: true
  requests:
    - method: OPTIONS
      url: &url http://a.example/
      headers: {Origin: "https://a1", Access-Control-Request-Method: PUT}
      want:
        status: 204
        responseHeaders:
          Access-Control-Allow-Origin: https://a1
          Access-Control-Allow-Methods: GET, PUT
          Access-Control-Allow-Headers: X-A
          Access-Control-Allow-Credentials: "true"
          Access-Control-Max-Age: "5"
          Vary: Origin
    - method: OPTIONS
      url: *url
      headers: {Origin: "https://a2", Access-Control-Request-Method: PUT}
      want: {status: 204, responseHeaders: {Access-Control-Allow-Origin: "", Access-Control-Allow-Methods: "", Access-Control-Allow-Credentials: ""}}
    - {method: OPTIONS, url: *url, headers: {Origin: "https://a1"}, want: {status: 200, pod: a}}
    - url: *url
      headers: {Origin: "https://x.y.b.example"}
      want:
        status: 200
        pod: a
        responseHeaders: {Access-Control-Allow-Origin: "https://x.y.b.example", Access-Control-Expose-Headers: X-B, Access-Control-Max-Age: ""}
    - url: *url
      headers: {Origin: "http://c.example:8080"}
      want: {status: 200, pod: a, responseHeaders: {Access-Control-Allow-Origin: "http://c.example:8080"}}
    - url: *url
      headers: {Origin: "https://d.example"}
      want: {status: 200, pod: a, responseHeaders: {Access-Control-Allow-Origin: "https://d.example"}}
    # The backend allows everyone, and the filter overrules it.
    - url: *url
      headers: {Origin: "https://b.example", X-Echo-Set-Header: &open "Access-Control-Allow-Origin:*"}
      want: &denied {status: 200, pod: a, responseHeaders: {Access-Control-Allow-Origin: ""}}
    - {url: *url, headers: {Origin: "https://xb.example", X-Echo-Set-Header: *open}, want: *denied}
    - {url: *url, headers: {Origin: "http://x.b.example", X-Echo-Set-Header: *open}, want: *denied}
    - {url: *url, headers: {Origin: "https://x.b.example:8443", X-Echo-Set-Header: *open}, want: *denied}
    - {url: *url, headers: {Origin: "http://c.example", X-Echo-Set-Header: *open}, want: *denied}
    - {url: *url, headers: {Origin: "null", X-Echo-Set-Header: *open}, want: *denied}
    - {url: *url, headers: {X-Echo-Set-Header: *open}, want: *denied}

- name: CORS wildcards are spelled out for credentials
  routers: *all
  manifests:
    - &wild
      kind: HTTPRoute
      metadata: {name: shop}
      spec: &wildSpec
        parentRefs: *edge
        rules:
          - backendRefs: *a
            filters:
              - type: CORS
                cors: {allowOrigins: ["*"], allowMethods: ["*"], allowHeaders: ["*"], exposeHeaders: ["*"], allowCredentials: true, maxAge: 60}
  requests:
    - method: OPTIONS
      url: *url
      headers: {Origin: "https://z.example:9", Access-Control-Request-Method: PATCH, Access-Control-Request-Headers: "x-a, x-b"}
      want:
        status: 204
        responseHeaders:
          Access-Control-Allow-Origin: https://z.example:9
          Access-Control-Allow-Methods: PATCH
          Access-Control-Allow-Headers: x-a, x-b
          Access-Control-Max-Age: "60"
    - method: OPTIONS
      url: *url
      headers: &preflight {Origin: "https://z.example", Access-Control-Request-Method: GET}
      want: {status: 204, responseHeaders: {Access-Control-Allow-Headers: ""}}

- name: a CORS wildcard exposes the headers that the answer has
  routers: *all
  needsKong: the list has the headers that nginx adds
  manifests: [*wild]
  requests:
    - url: *url
      headers: {Origin: "https://z.example", X-Echo-Set-Header: "X-Backend:yes"}
      want: {status: 200, pod: a, responseHeaders: {Access-Control-Expose-Headers: "connection, content-length, content-type, date, x-backend"}}

- name: a preflight is answered before authentication
  routers: *all
  needsKong: the model has no key-auth
  manifests:
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: auth}, plugin: key-auth}
    - {kind: HTTPRoute, metadata: {name: shop, annotations: {konghq.com/plugins: auth}}, spec: *wildSpec}
  requests:
    - {method: OPTIONS, url: *url, headers: *preflight, want: {status: 204}}
    - url: *url
      headers: {Origin: "https://z.example"}
      want: {status: 401, responseHeaders: {Access-Control-Allow-Origin: "https://z.example"}}

- name: a preflight is answered for a match on a method or a header, and reaches no backend
  routers: [expressions]
  manifests:
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: *edge
        rules:
          - matches: [{path: {value: /put}, method: PUT}, {path: {value: /zone}, headers: [{name: X-Zone, value: eu}]}]
            backendRefs: *a
            filters: [{type: CORS, cors: {allowOrigins: ["https://a1"], allowMethods: [PUT], allowHeaders: [X-Zone]}}]
          - backendRefs: [{name: b, port: 80}]
  requests:
    - method: OPTIONS
      url: http://a.example/put
      headers: {Origin: "https://a1", Access-Control-Request-Method: PUT}
      want: &allowed {status: 204, responseHeaders: {Access-Control-Allow-Origin: "https://a1", Access-Control-Allow-Methods: PUT}}
    - method: OPTIONS
      url: http://a.example/zone
      headers: {Origin: "https://a1", Access-Control-Request-Method: GET, Access-Control-Request-Headers: "accept, X-Zone"}
      want: *allowed
    - method: OPTIONS
      url: http://a.example/zone
      headers: {Origin: "https://a1", Access-Control-Request-Method: GET, Access-Control-Request-Headers: "my-x-zone,x-zone-id"}
      want: {status: 200, pod: b}
    - {method: OPTIONS, url: "http://a.example/put", headers: {Origin: "https://a1", Access-Control-Request-Method: GET}, want: {status: 200, pod: b}}
    - {method: OPTIONS, url: "http://a.example/put", headers: {Access-Control-Request-Method: PUT}, want: {status: 500}}
    - {method: PUT, url: "http://a.example/put", want: {status: 200, pod: a}}
