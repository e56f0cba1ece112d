# Each case has a route's annotations, and either the options that they give or
# the annotations that are reported: as fatal, or as harmless.
- name: others' annotations and blank ones set nothing
  annotations: {example.com/methods: GET, konghq.com/protocols: "", konghq.com/strip-path: " ", konghq.com/headers.x-token: "", konghq.com/headers.: a}
- name: every option
  annotations:
    konghq.com/protocols: HTTPS, grpcs
    konghq.com/methods: get,GET,Post,
    konghq.com/host-aliases: "*.example.com, example.*, A.example.com"
    konghq.com/snis: a.example.com
    konghq.com/headers.X-Tier: gold, silver
    konghq.com/strip-path: "TRUE"
    konghq.com/preserve-host: "false"
    konghq.com/request-buffering: "0"
    konghq.com/response-buffering: "true\n"
    konghq.com/https-redirect-status-code: "308"
    konghq.com/regex-priority: "-3"
    konghq.com/path-handling: v1
    konghq.com/rewrite: /v2/$1/\$2
  options:
    protocols: [https, grpcs]
    methods: [GET, POST]
    hostAliases: ["*.example.com", example.*, a.example.com]
    snis: [a.example.com]
    headers: {X-Tier: [gold, silver]}
    stripPath: true
    preserveHost: false
    requestBuffering: false
    responseBuffering: true
    httpsRedirectStatusCode: 308
    regexPriority: -3
    pathHandling: v1
    rewrite: /v2/$1/\$2
- name: a separator lets a header's value hold commas
  annotations: {konghq.com/headers-separator: ";", konghq.com/headers.accept: "a,b; c"}
  options: {headers: {accept: ["a,b", c]}}
- name: an empty rewrite is the root
  annotations: {konghq.com/rewrite: ""}
  options: {rewrite: /}
- name: forcing TLS secures the protocols and keeps a chosen code
  annotations:
    ingress.kubernetes.io/force-ssl-redirect: "true"
    konghq.com/protocols: http,https,grpc
    konghq.com/https-redirect-status-code: "301"
  options: {protocols: [https, grpcs], httpsRedirectStatusCode: 301}
- name: forcing TLS means nothing to a stream
  kind: TLSRoute
  annotations: {ingress.kubernetes.io/force-ssl-redirect: "true"}
- name: what narrows a route is fatal
  annotations:
    konghq.com/protocols: https,htp
    konghq.com/methods: GET POST
    konghq.com/host-aliases: "*.example.*"
    konghq.com/snis: "*.example.com"
    konghq.com/headers.x-token: " , "
    ingress.kubernetes.io/force-ssl-redirect: always
    konghq.com/rewrite: /$10
  fatal:
  - konghq.com/protocols
  - konghq.com/methods
  - konghq.com/host-aliases
  - konghq.com/snis
  - konghq.com/headers.x-token
  - ingress.kubernetes.io/force-ssl-redirect
  - konghq.com/rewrite
- name: a list of nothing is not an absent one
  annotations: {konghq.com/methods: ",", konghq.com/rewrite: '/a\b'}
  fatal: [konghq.com/methods, konghq.com/rewrite]
- name: what only tunes is harmless
  annotations:
    konghq.com/strip-path: "yes"
    konghq.com/https-redirect-status-code: "303"
    konghq.com/regex-priority: "4294967296"
    konghq.com/path-handling: v2
  harmless: [konghq.com/strip-path, konghq.com/https-redirect-status-code, konghq.com/regex-priority, konghq.com/path-handling]
- name: only an Ingress is rewritten
  kind: HTTPRoute
  annotations: {konghq.com/rewrite: /}
  harmless: [konghq.com/rewrite]
