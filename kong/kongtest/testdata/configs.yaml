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
  refused: no ip addresses allowed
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
  refused: look-around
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
- name: repeated custom id without a username
  config: {consumers: [{custom_id: x}, {custom_id: x}]}
  refused: An unexpected error occurred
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
- name: faults in a list and beside it
  config: {gadgets: [], services: {a: b}, upstreams: [{name: "u:80"}]}
  refused: no port allowed
- name: number in place of an entity
  config: {routes: [5]}
  refused: An unexpected error occurred
- name: faults in several fields
  config: {routes: [{name: a/b, tags: [ok, "a,b"], paths: [a, /a%zz, /a/../b], headers: {"a b": [c]}}]}
  refused: bad header name
- name: schema fault beside a fault that code finds
  schemas: true
  config: {services: [{name: a/b, host: "h:80", retries: -1, path: "/a b"}]}
  refused: must not have a port
- name: bad hosts
  config:
    routes: [{hosts: ["a.*.b", "*.a.*", "a b", "a:70000", "::g", "[[a]]", "1.2.3", "a-.b"], snis: [10.0.0.1, "a:1", "a.*.b", "a b"]}]
    services: [{host: "a b", path: /a%2}]
    upstreams: [{name: "a b"}, {name: u, host_header: "a b"}]
    targets: [{upstream: u, target: "a b"}]
  refused: invalid hostname
- name: odd hosts that pass
  config: {routes: [{hosts: [-a.b., _a, "[::1]:80"], snis: ["*a.b"]}]}
- name: Host among the headers
  config: {routes: [{headers: {Host: [a]}}]}
  refused: cannot contain 'host' header
- name: routes of each protocol that match nothing
  config: {routes: [{protocols: [http]}, {protocols: [grpc]}, {protocols: [grpc, grpcs]}, {protocols: [udp]}, {protocols: [tls_passthrough]}]}
  refused: must set snis
- name: routes that have no expression either
  options: {flavor: expressions}
  config: {routes: [{name: r}, {protocols: [grpc]}, {protocols: [tcp]}]}
  refused: "'expression' when"
- name: matchers of another protocol
  config: {routes: [{paths: [/], sources: [{port: 1}]}, {protocols: [grpc], paths: [/], methods: [GET]}, {protocols: [tcp], hosts: []}]}
  refused: cannot set 'sources'
- name: HTTP route with a port on the expressions router
  options: {flavor: expressions}
  config: {routes: [{paths: [/], destinations: [{port: 1}]}]}
- name: server name without TLS
  schemas: true
  config: {routes: [{protocols: [http], snis: [a]}]}
  refused: can only be set when
- name: unknown protocol
  schemas: true
  config: {routes: [{protocols: [gopher], paths: [a]}]}
  refused: "unknown type: gopher"
- name: regexes that PCRE refuses
  config: {routes: [{paths: ["~/a)b", "~/[a", "~/a|+b", "~/[z-a]b", "~/a\\", "~/(a(b)"]}]}
  refused: unmatched closing parenthesis
- name: regexes that only Rust refuses
  config:
    routes:
      - {methods: [GET, PUT], hosts: ["*.a.com", "b.*", "c:80"], snis: [a.com, "*.a.com"], paths: [/a, "~/(a)\\1"]}
      - {headers: {X-A: [b, "~*(C"]}}
  refused: backreferences are not supported
- name: back-reference on the traditional router
  options: {flavor: traditional}
  config: {routes: [{paths: ["~/(a)\\1"]}]}
- name: expressions with bad regexes
  options: {flavor: expressions}
  config:
    routes:
      - expression: 'http.path ~ r#"é(a)\)b)"#'
      - expression: 'http.path ~ "a[\\d"'
      - expression: 'http.path ~ r#"a|*"#'
      - expression: 'http.path ~ r#"[z-a]"#'
      - expression: 'http.path ~ r#"a\"#'
      - expression: 'http.path ~ r#"(a[(](b)"#'
      - expression: 'http.path ~ r#"(?<=a)b"#'
  refused: unopened group
- name: expressions that do not parse
  options: {flavor: expressions}
  config:
    routes:
      - expression: '== "/"'
      - expression: 'http.path == /'
      - expression: 'http.path == "/" &&'
      - expression: 'http.path == "/" & http.host == "a"'
      - expression: '(http.path == "/"'
      - expression: 'http.path == "/")'
      - expression: '()'
      - expression: "http.path == \"/\" &&\nhttp.host is \"a\""
  refused: expected rhs
- name: expression with a field that Kong lacks
  options: {flavor: expressions}
  config: {routes: [{expression: 'http.colour == "red"'}, {protocols: [tcp], expression: 'http.path == "/"'}]}
  refused: Unknown LHS field
- name: expression mixed with the older fields
  options: {flavor: expressions}
  config:
    routes:
      - {expression: 'http.path == "/"', hosts: [a]}
      - {expression: 'http.path == "/"', regex_priority: 1}
      - {paths: [/], priority: 1}
  refused: simultaneously
- name: IDs of nested entities
  schemas: true
  config:
    services: [{name: s, host: h, routes: [{name: r, paths: [/], plugins: [{name: cors}]}, {paths: [/a], plugins: [{name: cors}]}]}]
    upstreams: [{name: u, targets: [{target: "a:1"}]}]
    consumers:
      - {username: c, acls: [{group: g}], jwt_secrets: [{key: k}], basicauth_credentials: [{username: u, password: p}]}
      - {custom_id: d, hmacauth_credentials: [{username: u}], oauth2_credentials: [{name: o, client_id: i}]}
- name: repeated name beside a dangling reference
  config: {upstreams: [{name: u}, {name: u}], routes: [{name: r, paths: [/], service: s}]}
  refused: invalid reference
- name: dangling reference from an entity that could have a name
  config: {plugins: [{name: cors, route: r}]}
  refused: An unexpected error occurred
- name: dangling reference from a target
  config: {targets: [{upstream: u, target: "a:1"}]}
  refused: invalid reference
- name: dangling reference by ID
  config: {routes: [{name: r, paths: [/], service: {id: 00000000-0000-4000-8000-000000000001}}]}
  refused: invalid reference
- name: dangling reference beside a bad field
  config: {routes: [{name: r, paths: [a], service: s}]}
  refused: should start with
- name: fault far down a list
  config:
    upstreams: [{name: a}, {name: b}, {name: c}, {name: d}, {name: e}, {name: f}, {name: g}, {name: h}, {name: i}, {name: j}, {name: "k k"}]
  refused: must be a valid hostname
- name: transformer with a bad header
  config: {plugins: [{name: request-transformer, config: {add: {headers: ["a:b", "a b:c"]}}}, {name: response-transformer, config: {rename: {headers: ["a b:c"]}}}]}
  refused: not a valid header
- name: fields that others require
  schemas: true
  config:
    upstreams: [{name: u, hash_on: header}]
    plugins: [{name: rate-limiting, config: {policy: redis, colour: red}}]
  refused: required field missing
- name: missing fields
  schemas: true
  config: {services: [{name: s}], plugins: [{config: {}}], consumers: [{}], targets: [{target: "a:1"}]}
  refused: required field missing
