- name: a redirect keeps the scheme, the listener's port, the path and the query
  rule: {redirect: {hostname: b.example}}
  requests:
  - {url: "http://a.example/x%20y?q=%26", want: {status: "302", <Location: "http://b.example/x%20y?q=%26", uri: ""}}
  - {url: "http://a.example:8080/x", port: 8001, want: {<Location: "http://b.example:8080/x"}}
  - {url: "https://a.example/x", port: 8443, want: {<Location: "https://b.example/x"}}

- name: a new scheme brings its own port
  rule: {redirect: {scheme: https, statusCode: 308}}
  requests:
  - {url: "http://a.example:8080/x", port: 8001, want: {status: "308", <Location: "https://a.example/x"}}

- name: a new port is left out where the scheme implies it
  rule: {redirect: {port: 443, path: {type: ReplaceFullPath, replaceFullPath: "/new path"}}}
  requests:
  - {url: "http://a.example/x?q", want: {<Location: "http://a.example:443/new%20path?q"}}
  - {url: "https://a.example/x", port: 8443, want: {<Location: "https://a.example/new%20path"}}

- name: a redirect replaces the prefix and escapes the rest
  rule:
    matches: [{pathType: Prefix, path: /old%20one}]
    redirect: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /new/}}
  requests:
  - {url: "http://a.example/old%20one", want: {<Location: "http://a.example/new"}}
  - {url: "http://a.example/old%20one/", want: {<Location: "http://a.example/new/"}}
  - {url: "http://a.example/%6Fld%20one/a%0D%0Ab%2F%C3%A9", want: {<Location: "http://a.example/new/a%0D%0Ab%2F%C3%A9"}}

- name: a prefix can be replaced by nothing
  rule:
    matches: [{pathType: Prefix, path: /old}]
    redirect: {path: {type: ReplacePrefixMatch, replacePrefixMatch: ""}}
  requests:
  - {url: "http://a.example/old", want: {<Location: "http://a.example/"}}
  - {url: "http://a.example/old/x", want: {<Location: "http://a.example/x"}}

- name: filters and global plugins all take effect
  global:
  - {name: request-transformer, config: {remove: {headers: [X-Internal]}}}
  - {name: response-transformer, config: {add: {headers: ["X-Global:1"]}}}
  - {name: post-function, config: {access: ['kong.service.request.set_header("X-Theirs", "1")']}}
  rule:
    requestHeaders: {set: [{name: X-Set, value: new}], add: [{name: X-Add, value: two}], remove: [X-Gone]}
    responseHeaders: {add: [{name: X-Global, value: "2"}], remove: [X-Backend]}
    rewrite: {hostname: b.example, path: {type: ReplaceFullPath, replaceFullPath: /$(1)}}
  requests:
  - url: http://a.example/x?q=1
    headers: {X-Internal: a, X-Gone: a, X-Set: old, X-Add: one}
    want:
      {uri: "/$(1)?q=1", host: b.example, ">X-Internal": "", ">X-Gone": "", ">X-Set": new, ">X-Add": one|two, ">X-Theirs": "1",
       <X-Global: 1|2, <X-Backend: ""}

- name: the headers that Kong forwards can be changed
  rule:
    requestHeaders:
      set: [{name: X-Forwarded-Proto, value: https}]
      add: [{name: X-Forwarded-Host, value: b.example}]
      remove: [X-Forwarded-For]
  requests:
  - {url: "http://a.example/", want: {">X-Forwarded-Proto": https, ">X-Forwarded-Host": "a.example, b.example", ">X-Forwarded-For": ""}}

- name: the rewrite annotation takes captured groups
  options: {rewrite: '/\$(x)/$1$2'}
  rule: {matches: [{pathType: Regex, path: "/a/([^/]*)(/.*)?"}]}
  requests:
  - {url: "http://a.example/a/b", want: {uri: /$(x)/b}}
  - {url: "http://a.example/a/b/c", want: {uri: /$(x)/b/c}}

- name: CORS answers the listed origins only
  rule:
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
      {status: "204", uri: "", <Access-Control-Allow-Origin: "https://a1", <Access-Control-Allow-Methods: "GET, PUT", <Vary: Origin,
       <Access-Control-Allow-Headers: X-A, <Access-Control-Max-Age: "5", <Access-Control-Allow-Credentials: "true"}
  - method: OPTIONS
    url: *url
    headers: {Origin: "https://a2", Access-Control-Request-Method: PUT}
    want: {status: "204", <Access-Control-Allow-Origin: "", <Access-Control-Allow-Methods: "", <Access-Control-Allow-Credentials: ""}
  - {method: OPTIONS, url: *url, headers: {Origin: "https://a1"}, want: {status: "200", uri: /}}
  - url: *url
    headers: {Origin: "https://x.y.b.example"}
    want: {<Access-Control-Allow-Origin: "https://x.y.b.example", <Access-Control-Expose-Headers: X-B, <Access-Control-Max-Age: ""}
  - {url: *url, headers: {Origin: "http://c.example:8080"}, want: {<Access-Control-Allow-Origin: "http://c.example:8080"}}
  - {url: *url, headers: {Origin: "https://d.example"}, want: {<Access-Control-Allow-Origin: "https://d.example"}}
  - {url: *url, headers: {Origin: "https://b.example"}, want: &denied {status: "200", <Access-Control-Allow-Origin: ""}}
  - {url: *url, headers: {Origin: "https://xb.example"}, want: *denied}
  - {url: *url, headers: {Origin: "http://x.b.example"}, want: *denied}
  - {url: *url, headers: {Origin: "https://x.b.example:8443"}, want: *denied}
  - {url: *url, headers: {Origin: "http://c.example"}, want: *denied}
  - {url: *url, headers: {Origin: "null"}, want: *denied}
  - {url: *url, want: *denied}

- name: CORS wildcards are spelled out for credentials
  rule:
    cors: {allowOrigins: ["*"], allowMethods: ["*"], allowHeaders: ["*"], exposeHeaders: ["*"], allowCredentials: true, maxAge: 60}
  requests:
  - method: OPTIONS
    url: *url
    headers: {Origin: "https://z.example:9", Access-Control-Request-Method: PATCH, Access-Control-Request-Headers: "x-a, x-b"}
    want:
      {<Access-Control-Allow-Origin: "https://z.example:9", <Access-Control-Allow-Methods: PATCH,
       <Access-Control-Allow-Headers: "x-a, x-b", <Access-Control-Max-Age: "60"}
  - method: OPTIONS
    url: *url
    headers: {Origin: "https://z.example", Access-Control-Request-Method: GET}
    want: {status: "204", <Access-Control-Allow-Headers: ""}
  - url: *url
    headers: {Origin: "https://z.example"}
    want: {<Access-Control-Expose-Headers: "access-control-allow-origin, content-length, date, x-backend"}
