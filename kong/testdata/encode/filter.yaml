- name: bundled plugins do what they can say exactly
  kongs: [expressions nolua]
  routes:
  - rules:
    - requestHeaders: &plain {set: [{name: X-Set, value: "a:b"}], add: [{name: X-Add, value: c}], remove: [X-Gone]}
      responseHeaders: *plain
      rewrite: {hostname: new.example, path: {type: ReplaceFullPath, replaceFullPath: "/new?"}}
    - {matches: [{path: /old}], rewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /new/}}}
    - {matches: [{path: /away}], redirect: {hostname: b.example, statusCode: 301}}

- name: other text goes to a snippet as data
  kongs: [expressions, expressions nolua]
  routes:
  - rules:
    - requestHeaders: {set: [{name: X-A, value: '$(1) "\'}]}
      responseHeaders: {add: [{name: X-B, value: "::1"}]}

- name: redirects and CORS
  kongs: ["traditional 80:8000"]
  routes:
  - bindings: [{protocol: HTTP, port: 80}, {protocol: HTTPS, port: 8443}]
    rules:
    - {matches: [{path: /a}], redirect: {hostname: b.example}}
    - {matches: [{path: /b%20}], redirect: {scheme: https, port: 444, statusCode: 308, path: {type: ReplacePrefixMatch, replacePrefixMatch: /}}}
    - {matches: [{path: /c}], cors: {allowOrigins: ["https://*.Example"], allowMethods: [GET, PUT], allowCredentials: true}}

- name: the rewrite annotation
  routes:
  - {source: {kind: Ingress, name: plain}, options: {rewrite: '/$1/\$2'}, rules: [{matches: [{path: /a/(.*), pathType: Regex}]}]}
  - {source: {kind: Ingress, name: bare}, options: {rewrite: $1}, rules: [{matches: [{path: /c/(.*), pathType: Regex}]}]}
  - {source: {kind: Ingress, name: tricky}, options: {rewrite: '/\$(x)$1'}, rules: [{matches: [{path: /b/(.*), pathType: Regex}]}]}

- name: a filter displaces no global plugin
  kongs: [expressions, expressions nolua]
  plugins:
  - {name: request-transformer, config: {remove: {headers: [X-Internal]}}}
  - {name: post-function, config: {access: ["-- theirs"], log: ["-- log"]}}
  routes:
  - rules: [{requestHeaders: {remove: [X-A]}}]

- name: a filter shares a route with the user's plugins
  consumers:
  - {username: wide, plugins: [{name: response-transformer}]}
  routes:
  - rules:
    - requestHeaders: {remove: [X-A]}
      responseHeaders: {remove: [X-B]}
      plugins: [{name: post-function, instanceName: mine, config: {header_filter: ["-- route"]}}]
      backends: [{options: {plugins: [{name: request-transformer}, {name: post-function, source: {name: outer}, config: {log: ["-- service"]}}]}}]

- name: a disabled plugin is not in a filter's way
  routes:
  - rules: [{requestHeaders: {remove: [X-A]}, plugins: [{name: request-transformer, disabled: true}]}]
