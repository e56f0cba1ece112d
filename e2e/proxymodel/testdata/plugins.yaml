- name: only the narrowest instance of a plugin runs
  config:
    routes:
      - {name: own, service: a, expression: 'http.host == "own"'}
      - {name: inherits, service: a, expression: 'http.host == "inherits"'}
      - {name: bare, service: b, expression: 'http.host == "bare"'}
    plugins:
      - {name: response-transformer, config: {append: {headers: ["X-From:global"]}}}
      - {name: response-transformer, route: own, config: {append: {headers: ["X-From:route"]}}}
      - {name: response-transformer, service: a, config: {append: {headers: ["X-From:service"]}}}
      - {name: response-transformer, route: bare, enabled: false, config: {append: {headers: ["X-From:disabled"]}}}
      - {name: request-termination, protocols: [tcp]}
  requests:
    - {url: "http://own/", want: {<X-From: route}}
    - {url: "http://inherits/", want: {<X-From: service}}
    - {url: "http://bare/", want: {<X-From: global, status: "200"}}
    - {url: "http://unrouted/", want: {<X-From: global, status: "404"}}

- name: the first answer ends access, and every header filter still runs
  config:
    routes: [{name: r, service: a, expression: 'http.path ^= "/"'}]
    plugins:
      - {name: post-function, config: {access: ['error("unreachable")'], header_filter: ['kong.response.add_header("X-Order", "post")']}}
      - {name: request-termination}
      - {name: redirect, config: {location: "HTTPS://To.test:443/dropped", keep_incoming_path: true, status_code: 303}}
      - {name: response-transformer, config: {append: {headers: ["X-Order:transformer"]}}}
      - {name: pre-function, config: {header_filter: ['kong.response.add_header("X-Order", "pre")']}}
  requests:
    - {url: "http://h/a//%7Bb?c=d", want: {status: "303", <Location: "https://to.test/a/%7Bb?c=d", <X-Order: pre|transformer|post, tries: "0"}}

- name: request-termination
  config:
    routes: [{name: r, expression: 'http.path ^= "/"'}]
    plugins: [{name: request-termination, config: {status_code: 500}}]
  requests:
    - {url: "http://h/", want: {status: "500", body: '{"message":"An unexpected error occurred"}'}}
    - url: http://h/
      http2: true
      headers: {Content-Type: [application/grpc]}
      want: {<Grpc-Status: "13", <Grpc-Message: An unexpected error occurred, body: ""}

- name: request-transformer edits headers
  config:
    routes: [{name: r, service: a, preserve_host: true, expression: 'http.path ^= "/"'}]
    plugins:
      - name: request-transformer
        config:
          remove: {headers: [X-Gone]}
          replace: {headers: ["X-Replace:new", "Host:inner", "X-Empty:"]}
          add: {headers: ["X-Add:::a:b", "X-Forwarded-Proto:mine"]}
          append: {headers: ["X-Append:last"]}
  requests:
    - url: http://h/
      want: {host: inner, ">X-Replace": "", ">X-Add": "a:b", ">X-Append": last, ">X-Forwarded-Proto": http}
    - url: http://h/
      headers: {X-Gone: [old], X-Replace: [old, older], X-Add: [old], X-Append: [old], X-Empty: [old]}
      want: {">X-Gone": "", ">X-Replace": new, ">X-Add": old, ">X-Append": old|last, ">X-Empty": old}

- name: request-transformer evaluates templates
  config:
    routes:
      - {name: path, service: a, expression: 'http.path ~ "^/old(?P<rest>/.*)?$"'}
      - {name: clobbered, service: a, expression: 'http.path ~ "^/two(/.*)" && http.headers.x ~ "(.)"'}
      - {name: broken, service: a, expression: 'http.path == "/broken"'}
    plugins:
      - name: request-transformer
        config:
          replace: {uri: '/new$(uri_captures[1])'}
          add: {headers: ['X-Seen:$(uri_captures.rest) $(headers["X-In"]) $(query_params.q) $("$")(1) $(kong)']}
      - {name: request-transformer, route: broken, config: {replace: {uri: '/$(tostring(1))'}}}
  requests:
    - {url: "http://h/old/%C3%A9?q=1", headers: {X-In: [in]}, want: {uri: "/new/%C3%A9?q=1", ">X-Seen": "/é in 1 $(1)"}}
    - {url: "http://h/old", want: {uri: /new}}
    - {url: "http://h/two/a", headers: {X: [z]}, want: {uri: /newz}}
    - {url: "http://h/broken", want: {status: "500", fault: "global 'tostring'"}}

- name: response-transformer judges presence before it edits
  config:
    routes:
      - {name: set, service: a, expression: 'http.host == "set"'}
      - {name: readd, service: a, expression: 'http.host == "readd"'}
    plugins:
      - name: response-transformer
        route: set
        config:
          replace: {headers: ["X-Backend:set", "X-New:replaced"]}
          add: {headers: ["X-Backend:added", "X-New:added", "X_Under:score"]}
      - {name: response-transformer, route: readd, config: {remove: {headers: [X-Backend]}, add: {headers: ["X-Backend:again"]}}}
  requests:
    - {url: "http://set/", want: {<X-Backend: set, <X-New: added, <X-Under: score}}
    - {url: "http://readd/", want: {<X-Backend: "", status: "200"}}

- name: cors
  config:
    routes:
      - {name: list, service: a, expression: 'http.host == "list"'}
      - {name: lone, service: a, expression: 'http.host == "lone"'}
      - {name: all, service: a, expression: 'http.host == "all"'}
    plugins:
      - name: cors
        route: list
        config: {origins: ["https://a.test", 'https://.+\.b\.test'], methods: [GET, PUT], exposed_headers: [X, "Y"], max_age: 5, credentials: true}
      - {name: cors, route: lone, config: {origins: ["https://a.test"]}}
      - {name: cors, route: all, config: {origins: ["*"], credentials: true}}
  requests:
    - url: http://list/
      method: OPTIONS
      headers: {Origin: ["https://x.b.test"], Access-Control-Request-Method: [PUT], Access-Control-Request-Headers: [x-a]}
      want:
        status: "200"
        tries: "0"
        <Access-Control-Allow-Origin: https://x.b.test
        <Access-Control-Allow-Methods: GET,PUT
        <Access-Control-Allow-Headers: x-a
        <Access-Control-Max-Age: "5"
        <Access-Control-Expose-Headers: ""
    - url: http://list/
      headers: {Origin: ["https://a.test:443"]}
      want: {tries: "1", <Access-Control-Allow-Origin: "https://a.test", <Access-Control-Expose-Headers: "X,Y", <Vary: Origin}
    - url: http://list/
      headers: {Origin: ["https://x.b.test.evil"]}
      want: {<Access-Control-Allow-Origin: "", <Access-Control-Allow-Credentials: "true"}
    - {url: "http://lone/", headers: {Origin: ["https://z.test"]}, want: {<Access-Control-Allow-Origin: "https://a.test"}}
    - {url: "http://all/", headers: {Origin: ["https://z.test"]}, want: {<Access-Control-Allow-Origin: "https://z.test"}}
    - {url: "http://all/", want: {<Access-Control-Allow-Origin: "*", <Access-Control-Allow-Credentials: ""}}

- name: snippets run in the sandbox
  config:
    routes:
      - {name: exit, service: a, expression: 'http.host == "exit"'}
      - {name: shared, service: a, expression: 'http.host == "shared"'}
      - {name: nginx, service: a, expression: 'http.host == "nginx" && http.path ~ "^/(a)"'}
      - {name: io, service: a, expression: 'http.host == "io"'}
      - {name: require, service: a, expression: 'http.host == "require"'}
      - {name: phase, service: a, expression: 'http.host == "phase"'}
      - {name: gap, service: a, expression: 'http.host == "gap"'}
    plugins:
      - name: pre-function
        route: exit
        config:
          access:
            - |
              local to = "/\195\169"
              return function()
                pcall(kong.response.exit, 307, nil, { Location = kong.request.get_scheme() .. to .. kong.request.get_port() })
                error("unreachable")
              end
            - error("unreachable")
      - name: pre-function
        route: shared
        config:
          access: ['kong.ctx.shared.seen = kong.request.get_headers().X_In; kong.service.request.set_path("/a b")']
          header_filter: ['kong.response.set_header("X-Out", { kong.ctx.shared.seen, kong.response.get_header("x-backend") })']
      - name: post-function
        route: nginx
        config:
          access:
            - ngx.var.upstream_x_forwarded_host = ngx.var.upstream_x_forwarded_port .. ngx.ctx.router_matches.uri_captures[1]
            - ngx.var.upstream_x_forwarded_for = ""
      - {name: pre-function, route: io, config: {access: ['io.write("x")']}}
      - {name: pre-function, route: require, config: {access: ['require("cjson")']}}
      - {name: pre-function, route: phase, config: {access: ['kong.response.get_header("x")']}}
      - {name: pre-function, route: gap, config: {access: ['pcall(function() return kong.client end)']}}
  requests:
    - {url: "http://exit/", want: {status: "307", <Location: http/é8000}}
    - {url: "http://shared/", headers: {X-In: [in]}, want: {uri: /a%20b, <X-Out: in|yes}}
    - {url: "http://nginx/a", headers: {X-Forwarded-For: [x]}, want: {">X-Forwarded-Host": 8000a, ">X-Forwarded-For": ""}}
    - {url: "http://io/", want: {status: "500", fault: "global 'io'"}}
    - {url: "http://require/", want: {status: "500", fault: not allowed within sandbox}}
    - {url: "http://phase/", want: {status: "500", fault: in this phase}}
    - {url: "http://gap/", want: {status: "", fault: "get kong.client: not modelled"}}
