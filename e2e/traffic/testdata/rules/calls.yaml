# A call gets its rule's header filter, and a backend's only on its way there. The test runs the two backends.
manifests:
  - {apiVersion: v1, kind: Service, metadata: {name: local}, spec: {type: ExternalName, externalName: 127.0.0.1}}
  - kind: GRPCRoute
    metadata: {name: calls}
    spec:
      parentRefs: [{name: edge}]
      rules:
        - filters: [{type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: X-Zone, value: rule}], remove: [X-Secret]}}]
          backendRefs:
            - {name: local, port: 9101, filters: [{type: RequestHeaderModifier, requestHeaderModifier: {add: [{name: X-Own, value: first}]}}]}
            - {name: local, port: 9102}
requests:
  - url: grpc://grpc.example/Any/Call
    headers: {X-Zone: client, X-Secret: s}
    times: 40
    mix:
      - {status: Aborted, body: "9101 zone=[rule] secret=[] own=[first]"}
      - {status: Aborted, body: "9102 zone=[rule] secret=[] own=[]"}
