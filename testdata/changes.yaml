# Each document is a cluster and some changes to it. The cluster has resolve/base.yaml, the
# objects in `one`, and many copies of those in `many`, in which # is the number of the copy
# and % a fifth of that. `settings` are a scenario's. With `behind`, new routes are held back,
# and with `amend` the host has an Amend function.
#
# A change puts and deletes objects, and is then undone. `rules` is how many it runs. Neither
# that nor the number of reads may depend on the number of copies, unless `scans` gives the
# reason why the reads do.
cluster: routes
one:
- {kind: Secret, metadata: {name: cert}, stringData: {tls.crt: $CERT_a, tls.key: $KEY_a}}
- {kind: Namespace, metadata: {name: default, labels: {team: a}}}
- {kind: KongPlugin, metadata: {name: own}, plugin: key-auth}
- {kind: HTTPRoute, metadata: {name: guarded, annotations: {konghq.com/plugins: own}}, spec: {parentRefs: [{name: edge, sectionName: https}]}}
- kind: Gateway
  metadata: {name: edge}
  spec:
    gatewayClassName: kong
    allowedListeners: {namespaces: {from: All}}
    listeners:
    - {name: http, protocol: HTTP, port: 80}
    - {name: https, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: cert}]}, allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {team: a}}}}}
many:
- {kind: Service, metadata: {name: "s%"}, spec: {ports: [{port: 80}]}}
- {kind: EndpointSlice, metadata: {name: "s%", labels: {kubernetes.io/service-name: "s%"}}, ports: [{port: 8080}], endpoints: [{addresses: [10.0.0.1]}]}
- {kind: HTTPRoute, metadata: {name: "r#"}, spec: {parentRefs: [{name: edge, sectionName: https}], hostnames: ["r#.test"], rules: [{backendRefs: [{name: "s%", port: 80}]}]}}
changes:
- name: a route is added
  rules: 2
  put: [{kind: HTTPRoute, metadata: {name: new}, spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: s1, port: 80}]}]}}]
- name: a route is edited
  rules: 2
  put: [{kind: HTTPRoute, metadata: {name: r7}, spec: {parentRefs: [{name: edge, sectionName: https}], rules: [{backendRefs: [{name: s2, port: 80}]}]}}]
- name: the oldest route is deleted
  rules: 1
  delete: [HTTPRoute default/r0]
- name: an endpoint moves
  rules: 1
  put: [{kind: EndpointSlice, metadata: {name: s1, labels: {kubernetes.io/service-name: s1}}, ports: [{port: 8080}], endpoints: [{addresses: [10.0.0.2]}]}]
- name: an EndpointSlice is deleted
  rules: 1
  delete: [EndpointSlice default/s1]
- name: a Service is relabelled
  rules: 7
  put: [{kind: Service, metadata: {name: s1, labels: {a: b}}, spec: {ports: [{port: 80}]}}]
- name: a Service is deleted
  rules: 6
  delete: [Service default/s1]
- name: a route's plugin is edited
  rules: 3
  put: [{kind: KongPlugin, metadata: {name: own}, plugin: basic-auth}]
- name: a global plugin is added
  rules: 2
  put: [{kind: KongClusterPlugin, metadata: {name: all, labels: {global: "true"}, annotations: {kubernetes.io/ingress.class: kong}}, plugin: cors}]
- name: the Namespace gets a label that no selector tests
  rules: 0
  put: [{kind: Namespace, metadata: {name: default, labels: {team: a, b: c}}}]
- name: the listener's certificate is renewed
  rules: 4
  put: [{kind: Secret, metadata: {name: cert}, stringData: {tls.crt: $CERT_b, tls.key: $KEY_b}}]
- name: the listener's Secret is relabelled
  rules: 4
  put: [{kind: Secret, metadata: {name: cert, labels: {a: b}}, stringData: {tls.crt: $CERT_a, tls.key: $KEY_a}}]
- name: the Gateway is relabelled, and another listener replaced
  rules: 3
  put:
  - kind: Gateway
    metadata: {name: edge, labels: {a: b}}
    spec:
      gatewayClassName: kong
      listeners:
      - {name: tcp, protocol: TCP, port: 9000}
      - {name: https, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: cert}]}, allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {team: a}}}}}
- name: a ListenerSet is added
  rules: 4
  put: [{kind: ListenerSet, metadata: {name: new}, spec: {parentRef: {name: edge}, listeners: [{name: a, protocol: HTTP, port: 80, hostname: a.test}]}}]
- name: the GatewayClass is relabelled
  rules: 2
  put: [{kind: GatewayClass, metadata: {name: kong, labels: {a: b}}, spec: {controllerName: konghq.com/kic-gateway-controller}}]
- name: an IngressClass is added
  rules: 1
  put: [{kind: IngressClass, metadata: {name: kong}}]
- name: a BackendTLSPolicy is added
  rules: 7
  put: [{kind: BackendTLSPolicy, metadata: {name: new}, spec: {targetRefs: [{kind: Service, name: s1}], validation: {hostname: a.test, wellKnownCACertificates: System}}}]
- name: a Secret and a ConfigMap that nothing names are added
  rules: 0
  put: [{kind: Secret, metadata: {name: new}}, {kind: ConfigMap, metadata: {name: new}}]
- name: a labelled CA is added
  rules: 2
  put: [{kind: ConfigMap, metadata: {name: ca, labels: {konghq.com/ca-cert: "true"}}, data: {id: a, ca.crt: $CA_a}}]
---
cluster: held routes
behind: true
many:
- {kind: Service, metadata: {name: "s%"}, spec: {ports: [{port: 80}]}}
- {kind: HTTPRoute, metadata: {name: "r#"}, spec: {parentRefs: [{name: edge}], hostnames: ["r#.test"], rules: [{backendRefs: [{name: "s%", port: 80}]}]}}
changes:
- name: a route is added
  rules: 2
  put: [{kind: HTTPRoute, metadata: {name: new}, spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: s1, port: 80}]}]}}]
- name: an endpoint is added
  rules: 1
  put: [{kind: EndpointSlice, metadata: {name: s1, labels: {kubernetes.io/service-name: s1}}, ports: [{port: 8080}], endpoints: [{addresses: [10.0.0.2]}]}]
---
cluster: amended routes
amend: true
many:
- {kind: Service, metadata: {name: "s%"}, spec: {ports: [{port: 80}]}}
- {kind: HTTPRoute, metadata: {name: "r#"}, spec: {parentRefs: [{name: edge}], hostnames: ["r#.test"], rules: [{backendRefs: [{name: "s%", port: 80}]}]}}
changes:
- name: an endpoint is added
  rules: 1
  put: [{kind: EndpointSlice, metadata: {name: s1, labels: {kubernetes.io/service-name: s1}}, ports: [{port: 8080}], endpoints: [{addresses: [10.0.0.2]}]}]
---
cluster: grants
one:
- {kind: Service, metadata: {namespace: shared, name: all}, spec: {ports: [{port: 80}]}}
many:
- {kind: Service, metadata: {namespace: shared, name: "s#"}, spec: {ports: [{port: 80}]}}
- {kind: ReferenceGrant, metadata: {namespace: shared, name: "g#"}, spec: {from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: default}], to: [{kind: Service, name: "s#"}]}}
- {kind: ReferenceGrant, metadata: {namespace: shared, name: "twin#"}, spec: {from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: default}], to: [{kind: Service, name: all}]}}
- {kind: HTTPRoute, metadata: {name: "r#"}, spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{namespace: shared, name: "s#", port: 80}, {namespace: shared, name: all, port: 80}]}]}}
changes:
- name: one is added for another Service
  rules: 0
  put: [{kind: ReferenceGrant, metadata: {namespace: shared, name: new}, spec: {from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: default}], to: [{kind: Service, name: other}]}}]
- name: one is added for another namespace
  rules: 0
  put: [{kind: ReferenceGrant, metadata: {namespace: shared, name: new}, spec: {from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: other}], to: [{kind: Service}]}}]
- name: one is relabelled
  rules: 0
  put: [{kind: ReferenceGrant, metadata: {namespace: shared, name: g7, labels: {a: b}}, spec: {from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: default}], to: [{kind: Service, name: s7}]}}]
- name: one that a route needs is deleted
  rules: 2
  delete: [ReferenceGrant shared/g7]
- name: one of many alike is deleted
  rules: 0
  delete: [ReferenceGrant shared/twin0]
---
cluster: ListenerSets
settings:
  features: [HTTPRoute]
  ports: [{protocol: HTTP, port: 8000}, {protocol: HTTPS, port: 8443}]
  config: {publish: {service: {namespace: kong, name: proxy}}}
one:
- {kind: Service, metadata: {namespace: kong, name: proxy}, spec: {ports: [{name: http, port: 80, targetPort: http}, {name: https, port: 443, targetPort: https}]}}
- {kind: EndpointSlice, metadata: {namespace: kong, name: proxy, labels: {kubernetes.io/service-name: proxy}}, ports: [{name: http, port: 8000}, {name: https, port: 8443}]}
- {kind: Gateway, metadata: {name: edge}, spec: {gatewayClassName: kong, allowedListeners: {namespaces: {from: Selector, selector: {matchLabels: {team: a}}}}, listeners: [{name: http, protocol: HTTP, port: 80}]}}
many:
- {kind: Namespace, metadata: {name: "n#", labels: {team: a}}}
- {kind: Secret, metadata: {namespace: "n#", name: cert}, stringData: {tls.crt: $CERT_a, tls.key: $KEY_a}}
- {kind: ListenerSet, metadata: {namespace: "n#", name: set}, spec: {parentRef: {namespace: default, name: edge}, listeners: [{name: a, protocol: HTTPS, port: 443, hostname: "h#.test", tls: {certificateRefs: [{name: cert}]}}]}}
- {kind: HTTPRoute, metadata: {namespace: "n#", name: route}, spec: {parentRefs: [{kind: ListenerSet, name: set}]}}
changes:
- name: a Secret is relabelled
  rules: 5
  put: [{kind: Secret, metadata: {namespace: n7, name: cert, labels: {a: b}}, stringData: {tls.crt: $CERT_a, tls.key: $KEY_a}}]
- name: a certificate is renewed
  rules: 5
  put: [{kind: Secret, metadata: {namespace: n7, name: cert}, stringData: {tls.crt: $CERT_b, tls.key: $KEY_b}}]
- name: a Secret is deleted
  rules: 4
  delete: [Secret n7/cert]
- name: a Namespace is no longer selected
  rules: 5
  put: [{kind: Namespace, metadata: {name: n7}}]
- name: a route is deleted
  rules: 1
  delete: [HTTPRoute n7/route]
- name: a pod of the proxy is added
  rules: 0
  put: [{kind: EndpointSlice, metadata: {namespace: kong, name: proxy, labels: {kubernetes.io/service-name: proxy}}, ports: [{name: http, port: 8000}, {name: https, port: 8443}], endpoints: [{addresses: [10.0.0.2]}]}]
- name: one is added
  rules: 4
  scans: the listeners are counted against the Gateway's budget
  put: [{kind: ListenerSet, metadata: {namespace: n7, name: new}, spec: {parentRef: {namespace: default, name: edge}, listeners: [{name: a, protocol: HTTPS, port: 443, hostname: new.test}]}}]
- name: one is added whose wildcard covers its other hostname
  rules: 6
  scans: the listeners are counted against the Gateway's budget
  put:
  - kind: ListenerSet
    metadata: {namespace: n7, name: new}
    spec:
      parentRef: {namespace: default, name: edge}
      listeners:
      - {name: a, protocol: HTTPS, port: 443, hostname: "*.new.other", tls: {certificateRefs: [{name: cert}]}}
      - {name: b, protocol: HTTPS, port: 443, hostname: a.new.other, tls: {certificateRefs: [{name: cert}]}}
- name: one takes the hostname of a younger one
  rules: 8
  scans: the listeners are counted against the Gateway's budget
  put: [{kind: ListenerSet, metadata: {namespace: n7, name: set}, spec: {parentRef: {namespace: default, name: edge}, listeners: [{name: a, protocol: HTTPS, port: 443, hostname: h9.test}]}}]
- name: the oldest is deleted
  rules: 2
  scans: the listeners are counted against the Gateway's budget
  delete: [ListenerSet n0/set]
- name: the Gateway is relabelled, and gets a listener
  rules: 2
  scans: the listeners are counted against the Gateway's budget
  put:
  - kind: Gateway
    metadata: {name: edge, labels: {a: b}}
    spec:
      gatewayClassName: kong
      allowedListeners: {namespaces: {from: Selector, selector: {matchLabels: {team: a}}}}
      listeners: [{name: http, protocol: HTTP, port: 80}, {name: https, protocol: HTTPS, port: 443, hostname: new.test}]
---
cluster: Gateways
settings: {features: [HTTPRoute], ports: [{protocol: HTTP, port: 8000}]}
many:
- {kind: Gateway, metadata: {name: "g#"}, spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: 80}]}}
- {kind: HTTPRoute, metadata: {name: "r#"}, spec: {parentRefs: [{name: "g#"}], rules: [{backendRefs: [{name: web, port: 80}]}]}}
changes:
- name: one is added
  rules: 2
  put: [{kind: Gateway, metadata: {name: new}, spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: 80}]}}]
- name: one is edited
  rules: 3
  put: [{kind: Gateway, metadata: {name: g7}, spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: 80, hostname: a.test}]}}]
- name: the oldest is deleted
  rules: 0
  delete: [Gateway default/edge]
---
cluster: Ingresses
settings: {config: {publish: {service: {namespace: kong, name: proxy}}}}
one:
- {kind: IngressClass, metadata: {name: kong, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}}
- {kind: Service, metadata: {namespace: kong, name: proxy}, spec: {clusterIPs: [10.1.1.1]}}
- {kind: Secret, metadata: {name: cert}, stringData: {tls.crt: $CERT_a, tls.key: $KEY_a}}
many:
- kind: Ingress
  metadata: {name: "i#"}
  spec:
    tls: [{secretName: cert, hosts: [shared.test]}]
    rules: [{host: shared.test, http: {paths: [{path: "/#", pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
changes:
- name: one is added with the same host, and a default backend
  rules: 4
  put: [{kind: Ingress, metadata: {name: new}, spec: {tls: [{secretName: cert, hosts: [shared.test]}], defaultBackend: {service: {name: web, port: {number: 80}}}}}]
- name: the one that has won the host is edited
  rules: 3
  put: [{kind: Ingress, metadata: {name: i0, labels: {a: b}}, spec: {tls: [{secretName: cert, hosts: [shared.test]}]}}]
- name: the one that has won the host is deleted
  rules: 1
  delete: [Ingress default/i0]
- name: the IngressClass is relabelled
  rules: 1
  put: [{kind: IngressClass, metadata: {name: kong, labels: {a: b}, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}}]
- name: the publish Service is relabelled
  rules: 0
  put: [{kind: Service, metadata: {namespace: kong, name: proxy, labels: {a: b}}, spec: {clusterIPs: [10.1.1.1]}}]
---
cluster: consumers
one:
- {kind: IngressClass, metadata: {name: kong, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}}
- {kind: KongConsumerGroup, metadata: {name: all}}
- {kind: KongPlugin, metadata: {name: limit}, plugin: rate-limiting}
many:
- {kind: Secret, metadata: {name: "k#", labels: {konghq.com/credential: key-auth}}, stringData: {key: "k#"}}
- {kind: KongConsumer, metadata: {name: "c#", annotations: {konghq.com/plugins: limit}}, username: "u#", credentials: ["k#"], consumerGroups: [all]}
changes:
- name: one is added with its key
  rules: 3
  put:
  - {kind: Secret, metadata: {name: new, labels: {konghq.com/credential: key-auth}}, stringData: {key: new}}
  - {kind: KongConsumer, metadata: {name: new, annotations: {konghq.com/plugins: limit}}, username: new, credentials: [new], consumerGroups: [all]}
- name: a key is replaced
  rules: 3
  put: [{kind: Secret, metadata: {name: k7, labels: {konghq.com/credential: key-auth}}, stringData: {key: other}}]
- name: a key is deleted
  rules: 2
  delete: [Secret default/k7]
- name: one takes the name of a younger one
  rules: 3
  put: [{kind: KongConsumer, metadata: {name: c7}, username: u9}]
- name: one is deleted
  rules: 0
  delete: [KongConsumer default/c0]
- name: their group is relabelled
  rules: 2
  put: [{kind: KongConsumerGroup, metadata: {name: all, labels: {a: b}}}]
---
cluster: routes to one Service with policies
settings: {extended: true}
one:
- {kind: Service, metadata: {name: web, annotations: {konghq.com/upstream-policy: sticky}}, spec: {type: ExternalName, externalName: web.test, ports: [{port: 80}]}}
- {kind: KongUpstreamPolicy, metadata: {name: sticky}, spec: {algorithm: least-connections}}
- {kind: BackendTLSPolicy, metadata: {name: tls}, spec: {targetRefs: [{kind: Service, name: web}], validation: {hostname: a.test, wellKnownCACertificates: System}}}
- {kind: Rule, metadata: {name: service}, spec: {targetRefs: [{kind: Service, name: web}], plugins: [{Name: cors}]}}
- {kind: Rule, metadata: {name: gateway}, spec: {targetRefs: [{kind: Gateway, name: edge, sectionName: http}], plugins: [{Name: acl}]}}
- {kind: Recipe, metadata: {name: filter}, spec: {plugins: [{Name: jwt}]}}
many:
- {kind: Rule, metadata: {name: "p#"}, spec: {targetRefs: [{kind: HTTPRoute, name: "r#"}], plugins: [{Name: key-auth}]}}
- kind: HTTPRoute
  metadata: {name: "r#"}
  spec:
    parentRefs: [{name: edge, port: 80}]
    rules: [{filters: [{type: ExtensionRef, extensionRef: {group: example.com, kind: Recipe, name: filter}}], backendRefs: [{name: web, port: 80}]}]
changes:
- name: a route is added
  rules: 7
  put: [{kind: HTTPRoute, metadata: {name: new}, spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: web, port: 81}]}]}}]
- name: a route is deleted
  rules: 7
  delete: [HTTPRoute default/r0]
- name: a route's policy is edited
  rules: 9
  put: [{kind: Rule, metadata: {name: p7}, spec: {targetRefs: [{kind: HTTPRoute, name: r7}], plugins: [{Name: basic-auth}]}}]
- name: a route's policy is deleted
  rules: 7
  delete: [Rule default/p7]
- name: the Gateway gets a listener on another port
  rules: 3
  put: [{kind: Gateway, metadata: {name: edge}, spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: 80}, {name: more, protocol: HTTP, port: 81}]}}]
---
cluster: Services with one KongUpstreamPolicy
one:
- {kind: KongUpstreamPolicy, metadata: {name: sticky}, spec: {algorithm: least-connections}}
many:
- {kind: Service, metadata: {name: "s%", annotations: {konghq.com/upstream-policy: sticky}}, spec: {ports: [{port: 80}]}}
- {kind: HTTPRoute, metadata: {name: "r#"}, spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: "s%", port: 80}]}]}}
changes:
- name: a route is deleted
  rules: 2
  delete: [HTTPRoute default/r7]
- name: an endpoint is added
  rules: 1
  put: [{kind: EndpointSlice, metadata: {name: s1, labels: {kubernetes.io/service-name: s1}}, ports: [{port: 8080}], endpoints: [{addresses: [10.0.0.2]}]}]
- name: a Service is deleted
  rules: 8
  scans: the policy's status has an entry for each Service
  delete: [Service default/s1]
