- name: the highest priority wins
  config:
    routes:
      - {name: low, service: a, priority: 1, strip_path: false, expression: 'http.path ^= "/x"'}
      - {name: high, service: b, priority: 70368744177663, strip_path: false, expression: 'http.path ^= "/x/y"'}
  requests:
    - {url: "http://h/x/y?q=1", want: {target: "192.0.2.2:80", uri: "/x/y?q=1", host: 192.0.2.2, ">X-Forwarded-Host": h}}
    - {url: "http://h/x/y/../z", want: {target: "192.0.2.1:80", uri: /x/z}}
    - {url: "http://h/%78/%7B%2f", want: {uri: /x/%7B%2F}}
    - {url: "http://h/x/%FF", want: {status: "404"}}
    - {url: "http://h/other", want: {status: "404", body: '{"message":"no Route matched with those values"}'}}

- name: a tie that matters is not settled
  config:
    routes:
      - {name: one, service: a, strip_path: false, expression: 'http.path ^= "/x"'}
      - {name: twin, service: a, strip_path: false, expression: 'http.path ^= "/x"'}
      - {name: rival, service: b, strip_path: false, expression: 'http.path ^= "/xy"'}
  requests:
    - {url: "http://h/x", want: {status: "200"}}
    - {url: "http://h/xy", want: {status: "", fault: "one and rival both match"}}

- name: a port in Host overrides the listener's, and case counts
  config:
    routes:
      - {name: r, service: a, preserve_host: true, expression: 'http.host == "h" && net.dst.port == 8000'}
  requests:
    - {url: "http://h/", want: {status: "200", host: h}}
    - {url: "http://h:8000/", want: {status: "200", host: "h:8000"}}
    - {url: "http://h:80/", want: {status: "404"}}
    - {url: "http://H/", want: {status: "404"}}

- name: headers and queries
  config:
    routes:
      - {name: all, service: a, expression: 'http.headers.x_all == "1"'}
      - {name: any, service: a, expression: 'any(http.headers.x_any) == "1"'}
      - {name: query, service: a, expression: 'http.queries.q == "a b;%" || http.queries.flag == ""'}
  requests:
    - {url: "http://h/", headers: {X-All: ["1"]}, want: {status: "200"}}
    - {url: "http://h/", headers: {X_all: ["1"]}, want: {status: "200"}}
    - {url: "http://h/", headers: {X-All: ["1", "2"]}, want: {status: "404"}}
    - {url: "http://h/", headers: {X-Any: ["2", "1"]}, want: {status: "200"}}
    - {url: "http://h/?%71=a+b;%", want: {status: "200"}}
    - {url: "http://h/?flag", want: {status: "200"}}
    - {url: "http://h/?Q=a+b;%", want: {status: "404"}}

- name: Kong rewrites a deprecated field even inside a string
  config:
    routes:
      - {name: r, service: a, expression: 'http.path == "/net.port=1"'}
  requests:
    - {url: "http://h/net.port=1", want: {status: "404"}}
    - {url: "http://h/net.dst.port=1", want: {status: "200"}}

- name: protocols
  config:
    services:
      - {name: a, host: 192.0.2.1}
      - {name: rpc, host: 192.0.2.2, protocol: grpc}
    routes:
      - {name: plain, service: a, protocols: [http], expression: 'http.path == "/plain"'}
      - {name: secure, service: a, protocols: [https], expression: 'http.path == "/secure"'}
      - {name: moved, service: a, protocols: [https], https_redirect_status_code: 308, expression: 'http.path == "/moved"'}
      - {name: sni, service: a, protocols: [https], expression: 'tls.sni == "named"'}
      - {name: rpc, service: rpc, protocols: [grpc], expression: 'http.path == "/s/m"'}
      - {name: stream, service: a, protocols: [tcp], priority: 9, expression: 'net.dst.port == 8000'}
    plugins:
      - {name: request-transformer, route: rpc, config: {replace: {uri: /ignored}}}
  requests:
    - {url: "https://h/plain", want: {status: "404"}}
    - {url: "https://h/secure", want: {status: "200"}}
    - {url: "http://h/secure", want: {status: "426"}}
    - {url: "http://H:80/moved?a", want: {status: "308", <Location: "https://h/moved?a"}}
    - {url: "https://named/", want: {status: "200"}}
    - {url: "http://named/", want: {status: "404"}}
    - {url: "http://h/s/m", want: {status: "415"}}
    - {url: "http://h/s/m", headers: {Content-Type: [application/grpc]}, want: {status: "426"}}
    - {url: "http://h/s/m", headers: {Content-Type: [application/grpc]}, http2: true, want: {proto: HTTP/2.0, uri: /s/m}}
    - {url: "http://h/s/n", headers: {Content-Type: [application/grpc]}, http2: true, want: {status: "404", <Grpc-Status: "5", body: ""}}

- name: strip_path is on by default, and takes what the path test matched
  config:
    routes:
      - {name: prefix, service: a, expression: 'http.path ^= "/p"'}
      - {name: regex, service: a, expression: 'http.path == "/no" || http.path ~ r#"^/r\d+"#'}
  requests:
    - {url: "http://h/p/x?", want: {uri: "/x?", ">X-Forwarded-Prefix": /p}}
    - {url: "http://h/r12/x", want: {uri: /x}}

- name: upstreams, retries and timeouts
  config:
    services:
      - {name: named, host: pool}
      - {name: empty, host: drained}
      - {name: down, host: 192.0.2.1, port: 1, retries: 2}
      - {name: slow, host: 192.0.2.1, read_timeout: 5}
      - {name: dns, host: elsewhere.test}
    upstreams: [{name: pool, host_header: inner}, {name: drained}]
    targets:
      - {upstream: pool, target: "[2001:db8::1]:3000"}
      - {upstream: drained, target: "192.0.2.1:80", weight: 0}
    routes:
      - {name: named, service: named, expression: 'http.host == "named"'}
      - {name: empty, service: empty, expression: 'http.host == "empty"'}
      - {name: down, service: down, expression: 'http.host == "down"'}
      - {name: slow, service: slow, expression: 'http.host == "slow"'}
      - {name: dns, service: dns, expression: 'http.host == "dns"'}
      - {name: none, expression: 'http.host == "none"'}
  requests:
    - {url: "http://named/", want: {target: "[2001:db8::1]:3000", host: "inner:3000"}}
    - {url: "http://empty/", want: {status: "503", tries: "0"}}
    - {url: "http://down/", method: POST, want: {status: "502", tries: "3"}}
    - {url: "http://slow/stall", want: {status: "504", tries: "6"}}
    - {url: "http://slow/stall", method: POST, want: {status: "504", tries: "1"}}
    - {url: "http://dns/", want: {fault: "resolving elsewhere.test: not modelled", tries: "0"}}
    - {url: "http://none/", want: {status: "503"}}
