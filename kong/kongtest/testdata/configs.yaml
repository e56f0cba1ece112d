# Each config is pushed as it stands, in format 3.0. `refused` is part of the
# reply; without it the config must be accepted.
- name: every kind of reference
  config:
    services: [{name: s, host: u.svc}]
    routes: [{name: r, service: s, hosts: ["*.a.com", "a.*", "a.com:80"], paths: [/a b, /a%2F, "~/(a|b)$"]}]
    upstreams: [{name: u.svc}]
    targets: [{upstream: u.svc, target: "[fd00::1]:80"}, {upstream: u.svc, target: "10.0.0.1:80"}]
    consumers: [{username: c}]
    keyauth_credentials: [{consumer: c, key: k, ttl: 5}]
    plugins: [{name: key-auth, route: r}, {name: key-auth, service: s}]
- name: unknown list
  config: {gadgets: []}
  refused: '"gadgets":"unknown field"'
- name: consumer groups on open-source Kong
  config: {consumer_groups: [{name: g}]}
  refused: unknown field
- name: consumer groups on Enterprise
  options: {enterprise: true}
  config: {consumer_groups: [{name: g}], plugins: [{name: cors, consumer_group: g}]}
- name: name with a slash
  config: {services: [{name: a/b, host: h}]}
  refused: only accepted ascii characters
- name: tag with a comma
  config: {upstreams: [{name: u, tags: ["a,b"]}]}
  refused: invalid tag
- name: upstream named by an address
  config: {upstreams: [{name: 10.0.0.1}]}
  refused: must not be an IP
- name: lone wildcard host
  config: {routes: [{hosts: ["*"]}]}
  refused: '"hosts"'
- name: route that matches nothing
  config: {routes: [{name: r}]}
  refused: must set one of
- name: path with an empty segment
  config: {routes: [{paths: [/a//b]}]}
  refused: empty segments
- name: path that is not normalized
  config: {routes: [{paths: [/a%20b]}]}
  refused: non-normalized path
- name: regex that does not compile
  config: {routes: [{paths: ["~/(a"]}]}
  refused: invalid regex
- name: look-ahead on the traditional router
  options: {flavor: traditional}
  config: {routes: [{paths: ["~/(?!a)"]}]}
- name: look-ahead on the newer routers
  config: {routes: [{paths: ["~/(?!a)"]}]}
  refused: invalid regex
- name: wildcard server name on the traditional router
  options: {flavor: traditional}
  config: {routes: [{protocols: [tls], snis: ["*.a.com"]}]}
  refused: '"snis"'
- name: stream route with a path
  config: {routes: [{protocols: [tcp], destinations: [{port: 1}], paths: [/]}]}
  refused: cannot set 'paths'
- name: gRPC route that strips its path
  config: {routes: [{protocols: [grpc], paths: [/], strip_path: true}]}
  refused: cannot set 'strip_path'
- name: expression
  options: {flavor: expressions}
  config:
    routes:
      - expression: '((lower(http.host) == "a\"b" || http.path ~ r#"^/(a|")"#) && !(any(lower(http.headers.x_y)) ^= "(") && net.dst.port == 80)'
- name: expression on another router
  config: {routes: [{expression: 'http.path == "/"'}]}
  refused: unknown field
- name: expression with an unknown field
  options: {flavor: expressions}
  config: {routes: [{expression: 'http.headers.x-y == "/"'}]}
  refused: Router Expression failed validation
- name: expression with a bad regex
  options: {flavor: expressions}
  config: {routes: [{expression: 'http.path ~ r#"(a"#'}]}
  refused: Router Expression failed validation
- name: negation before 3.6
  options: {flavor: expressions, version: 3.4.2}
  config: {routes: [{expression: '!(http.path == "/")'}]}
  refused: Router Expression failed validation
- name: redirect plugin before 3.9
  options: {version: 3.8.0}
  config: {plugins: [{name: redirect, config: {location: "http://a"}}]}
  refused: not enabled
- name: custom plugin
  options: {plugins: [mine]}
  config: {plugins: [{name: mine, config: {any: thing}}]}
- name: plugin config of the wrong type
  config: {plugins: [{name: rate-limiting, config: {minute: five}}]}
  refused: expected a number
- name: plugin config that crashes Kong
  config: {plugins: [{name: request-transformer, config: {add: {querystring: [":a"]}}}]}
  refused: An unexpected error occurred
- name: repeated target
  config:
    upstreams: [{name: u}]
    targets: [{upstream: u, target: "a:1"}, {upstream: u, target: "a:1"}]
  refused: primary key
- name: one plugin twice on a scope
  config: {plugins: [{name: cors}, {name: cors}]}
  refused: primary key
- name: one plugin twice with ids
  config:
    plugins:
      - {name: cors, id: 00000000-0000-4000-8000-000000000001}
      - {name: cors, id: 00000000-0000-4000-8000-000000000002}
- name: repeated custom id
  config: {consumers: [{username: a, custom_id: x}, {username: b, custom_id: x}]}
  refused: custom_id set to 'x'
- name: unknown field
  schemas: true
  config: {routes: [{paths: [/], colour: red}]}
  refused: '"colour":"unknown field"'
- name: number out of range
  schemas: true
  config: {services: [{host: h, retries: 40000}]}
  refused: value should be between 0 and 32767
- name: field that another rules out
  schemas: true
  config: {services: [{host: h, protocol: grpc, path: /a}]}
  refused: failed conditional validation
- name: protocols that cannot mix
  schemas: true
  config: {routes: [{paths: [/], protocols: [http, grpc]}]}
  refused: mutually exclusive
- name: plugin with none of its limits
  schemas: true
  config: {plugins: [{name: rate-limiting}]}
  refused: at least one of these fields
- name: deprecated field that meets a requirement
  schemas: true
  config: {plugins: [{name: rate-limiting, config: {minute: 1, policy: redis, redis_host: h}}]}
- name: plugin that no consumer may have
  schemas: true
  config: {consumers: [{username: c}], plugins: [{name: key-auth, consumer: c}]}
  refused: value must be null
