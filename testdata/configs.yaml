- name: only REST is required
- name: everything set
  config:
    controllerName: example.com/edge
    namespaces: [shop]
    gateway: {namespace: shop, name: edge}
    publish: {service: {namespace: kong, name: proxy}, addresses: [192.0.2.1, "2001:db8::1", edge.test]}
    lease: {namespace: kong, name: 5b374a9e.konghq.com}
    disabled: [UDPRoute]
- name: all mistakes at once
  noREST: true
  config:
    controllerName: no-slash
    namespaces: [Shop]
    gateway: {namespace: other, name: edge}
    publish: {addresses: ["http://edge.test"]}
    publishUDP: {service: {name: proxy}}
    cacheSyncTimeout: -1
    disabled: [Widget]
  errors:
  - "REST: it is required"
  - 'ControllerName: "no-slash" is not of the form'
  - 'Namespaces: "Shop" is not the name of a namespace'
  - 'Gateway: its namespace "other" is not among those watched'
  - 'Publish: "http://edge.test" is neither'
  - 'PublishUDP: "/proxy" is not a valid namespace/name'
  - "CacheSyncTimeout: it is negative"
  - 'Disabled: "Widget" is none of'
