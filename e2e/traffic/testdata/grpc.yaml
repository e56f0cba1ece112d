- name: a call goes to the most specific rule, and one that no rule takes is unimplemented
  routers: &all [expressions, traditional_compatible, traditional]
  manifests:
    - &calls
      kind: GRPCRoute
      metadata: {name: calls}
      spec:
        parentRefs: &edge [{name: edge}]
        hostnames: [grpc.example]
        rules:
          - matches: [{method: {service: &echo gateway_api_conformance.echo_basic.grpcecho.GrpcEcho}}]
            backendRefs: &a [{name: a, port: 80}]
          - matches: [{method: {service: *echo, method: EchoTwo}}]
            backendRefs: &b [{name: b, port: 80}]
          - matches: [{method: {service: Broken}}]
            backendRefs: [{name: missing, port: 80}]
  refused: &broken [GRPCRoute default/calls]
  requests:
    - {url: "grpc://grpc.example/gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo", want: {status: OK, pod: a}}
    - {url: "grpcs://grpc.example/gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/EchoTwo", want: {status: OK, pod: b}}
    - {url: "grpc://grpc.example/Broken/Echo", want: {status: Unavailable}}
    - {url: "grpc://grpc.example/Other/Echo", want: {status: Unimplemented}}
    - {url: "grpcs://other.example/gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo", want: {status: Unimplemented}}

- name: the route for unmatched calls takes nothing from any other
  routers: *all
  manifests:
    - *calls
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: *edge
        hostnames: ["*.shop.example"]
        # With four kinds of matcher, traditional_compatible's priority overflows.
        rules: [{matches: [{method: POST, headers: [{name: zone, value: east}]}], backendRefs: *b}]
  refused: *broken
  requests:
    - {method: POST, url: "http://www.shop.example/x", headers: {Zone: east}, want: {status: 200, pod: b}}
    - method: POST
      url: http://other.example/x
      want: {status: 404, body: no Route matched, responseHeaders: {Grpc-Status: ""}}
    - {url: "http://other.example/x", want: {status: 404, body: no Route matched}}
  then:
    - manifests:
        - apiVersion: networking.k8s.io/v1
          kind: Ingress
          metadata: {name: rest}
          spec: {defaultBackend: {service: {name: c, port: {number: 80}}}}
      refused: *broken
      requests:
        - {method: POST, url: "http://other.example/x", want: {status: 200, pod: c}}
        - {method: POST, url: "http://other.example/x", headers: {Content-Type: application/grpc-web}, want: {status: 200, pod: c}}

- name: of an HTTPRoute and a GRPCRoute on one hostname, only the older is served
  routers: *all
  manifests:
    - kind: HTTPRoute
      metadata: {name: shop, creationTimestamp: "2024-01-01T00:00:00Z"}
      spec: {parentRefs: *edge, hostnames: [grpc.example], rules: [{matches: [{path: {value: /web}}], backendRefs: *b}]}
    - kind: GRPCRoute
      metadata: {name: calls, creationTimestamp: "2025-01-01T00:00:00Z"}
      spec: {parentRefs: *edge, hostnames: [grpc.example], rules: [{matches: [{method: {service: *echo}}], backendRefs: *a}]}
  refused: *broken
  told: {GRPCRoute default/calls: The older HTTPRoute default/shop has one of its hostnames}
  requests:
    - {url: "http://grpc.example/web", want: {status: 200, pod: b}}
    - {url: &call "grpc://grpc.example/gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo", want: {status: NotFound}}
  then:
    - delete: [HTTPRoute shop]
      requests: [{url: *call, want: {status: OK, pod: a}}]
