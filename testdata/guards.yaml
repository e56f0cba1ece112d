# Each case has objects, and all that is served of them. guardCase explains the fields.
# The base has the Gateway edge, with one HTTP listener, and the Service web.
parts:
- &auth {kind: KongPlugin, metadata: {name: auth}, plugin: key-auth}
- &guarded {konghq.com/plugins: auth}
- &ours {kubernetes.io/ingress.class: kong}
- &web [{name: web, port: 80}]
- &edge [{name: edge}]
- &backend {service: {name: web, port: {number: 80}}}
- &admin [{matches: [{path: {value: /admin}}], backendRefs: *web}]
- &cert {kind: Secret, metadata: {name: cert}, stringData: {tls.crt: $CERT_a, tls.key: $KEY_a}}
- &ca {kind: ConfigMap, metadata: {name: ca}, data: {ca.crt: $CA_a}}
- &validation {hostname: pod.test, caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]}
- &toWeb [{group: "", kind: Service, name: web}]
- &route {kind: HTTPRoute, metadata: {name: route}, spec: {parentRefs: *edge, rules: [{backendRefs: *web}]}}
- &ingress {kind: Ingress, metadata: {name: ingress, annotations: *ours}, spec: {rules: [{http: {paths: [{path: /, pathType: Prefix, backend: *backend}]}}]}}
- &byQuery [{path: {value: /a}, queryParams: [{name: q, value: "1"}]}]
- &onOther {kind: HTTPRoute, metadata: {name: admin, annotations: *guarded}, spec: {parentRefs: &other [{name: other}], rules: *admin}}
- &openOnOther {kind: HTTPRoute, metadata: {name: open}, spec: {parentRefs: *other, rules: [{backendRefs: *web}]}}
- &named {name: named, protocol: HTTP, port: 80, hostname: named.test}
- &key {kind: Secret, metadata: {name: key, labels: {konghq.com/credential: key-auth}}, stringData: {key: one}}
- &denies {kind: KongPlugin, metadata: {name: auth}, plugin: acl, config: {deny: [banned]}}
- &adminRoute {kind: HTTPRoute, metadata: {name: admin, annotations: *guarded}, spec: {parentRefs: *edge, rules: *admin}}
- &ann {kind: KongConsumer, metadata: {name: ann, annotations: *ours}, username: ann, credentials: [key, group]}

cases:
# References

- name: the group core is the empty one in every reference
  objects:
  - *ca
  - {kind: Secret, metadata: {namespace: far, name: cert}, stringData: {tls.crt: $CERT_a, tls.key: $KEY_a}}
  - {kind: Service, metadata: {namespace: far, name: web}, spec: {ports: [{port: 80}]}}
  - kind: ReferenceGrant
    metadata: {namespace: far, name: all}
    spec:
      from: [{group: gateway.networking.k8s.io, kind: Gateway, namespace: default}, {group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: default}]
      to: [{group: core, kind: Secret}, {group: core, kind: Service, name: web}]
  - kind: Gateway
    metadata: {name: other}
    spec: {gatewayClassName: kong, listeners: [{name: tls, protocol: HTTPS, port: 443, tls: {certificateRefs: [{group: core, namespace: far, name: cert}]}}]}
  - kind: BackendTLSPolicy
    metadata: {name: p}
    spec:
      targetRefs: [{group: core, kind: Service, name: web}]
      validation: {hostname: pod.test, caCertificateRefs: [{group: core, kind: ConfigMap, name: ca}]}
  - *route
  - {kind: HTTPRoute, metadata: {name: far}, spec: {parentRefs: *other, rules: [{backendRefs: [{group: core, namespace: far, name: web, port: 80}]}]}}
  want: [route HTTP Prefix / verifies pod.test to depth 0, far HTTPS Prefix / served, certificate * cert]

- name: a grant from the group core lets a Service name a plugin
  without: [Service]
  objects:
  - {kind: KongPlugin, metadata: {namespace: far, name: auth}, plugin: key-auth}
  - {kind: Service, metadata: {name: web, annotations: {konghq.com/plugins: "far:auth"}}, spec: {ports: [{port: 80}]}}
  - kind: ReferenceGrant
    metadata: {namespace: far, name: plugins}
    spec: {from: [{group: core, kind: Service, namespace: default}], to: [{group: configuration.konghq.com, kind: KongPlugin}]}
  - *route
  want: [route HTTP Prefix / served]

# Backend TLS

- name: a policy and its depth apply to every kind of Ingress over TCP
  objects:
  - *ca
  - {kind: BackendTLSPolicy, metadata: {name: p}, spec: {targetRefs: *toWeb, validation: *validation, options: {tls-verify-depth: "3"}}}
  - *ingress
  - {kind: TCPIngress, metadata: {name: tcp, annotations: *ours}, spec: {rules: [{port: 9000, backend: {serviceName: web, servicePort: 80}}]}}
  want: [ingress Prefix / verifies pod.test to depth 3, tcp TCP verifies pod.test to depth 3]

- name: a malformed depth fails the Service
  objects: [*ca, {kind: BackendTLSPolicy, metadata: {name: p}, spec: {targetRefs: *toWeb, validation: *validation, options: {tls-verify-depth: deep}}}, *ingress]
  want: [ingress Prefix / fails]
  told: {BackendTLSPolicy default/p: the option tls-verify-depth, Ingress default/ingress: is not accepted}

- name: a policy for a port that does not exist fails the Service, in spite of a good one
  objects:
  - *ca
  - {kind: BackendTLSPolicy, metadata: {name: good}, spec: {targetRefs: *toWeb, validation: *validation}}
  - {kind: BackendTLSPolicy, metadata: {name: p}, spec: {targetRefs: [{group: "", kind: Service, name: web, sectionName: tsl}], validation: *validation}}
  - *route
  want: [route HTTP Prefix / fails]
  told: {BackendTLSPolicy default/p: Accepted=False TargetNotFound, HTTPRoute default/route: has no port named "tsl"}

- name: a policy whose target's kind is misspelt fails the Service
  objects: [*ca, {kind: BackendTLSPolicy, metadata: {name: p}, spec: {targetRefs: [{group: v1, kind: service, name: web}], validation: *validation}}, *route]
  want: [route HTTP Prefix / fails]
  told: {BackendTLSPolicy default/p: is not a Service}

- name: a policy for another API's kind is not the Service's
  objects:
  - {kind: BackendTLSPolicy, metadata: {name: p}, spec: {targetRefs: [{group: multicluster.x-k8s.io, kind: ServiceImport, name: web}], validation: *validation}}
  - *route
  want: [route HTTP Prefix / served]

- name: a policy that does not decode fails its own Service alone
  objects:
  - {kind: BackendTLSPolicy, metadata: {name: p}, spec: {targetRefs: *toWeb, validation: 7}}
  - {kind: Service, metadata: {name: beside}, spec: {ports: [{port: 80}]}}
  - *route
  - {kind: HTTPRoute, metadata: {name: beside}, spec: {parentRefs: *edge, rules: [{backendRefs: [{name: beside, port: 80}]}]}}
  want: [route HTTP Prefix / fails, beside HTTP Prefix / served]
  told: {HTTPRoute default/route: cannot decode BackendTLSPolicy default/p}

- name: a policy whose targets do not decode fails every Service of its namespace
  objects: [{kind: BackendTLSPolicy, metadata: {name: p}, spec: {targetRefs: web}}, *route]
  want: [route HTTP Prefix / fails]

- name: and no Service of another
  objects: [{kind: BackendTLSPolicy, metadata: {namespace: far, name: p}, spec: {targetRefs: web}}, *route]
  want: [route HTTP Prefix / served]

- name: backends fail while policies cannot be listed and Gateways can
  hidden: [BackendTLSPolicy]
  objects: [*route, *ingress]
  want: [route HTTP Prefix / fails, ingress Prefix / fails]
  told: {Ingress default/ingress: BackendTLSPolicies cannot be listed}

- name: Ingresses are served while all of Gateway API is forbidden
  hidden: [BackendTLSPolicy, Gateway, GatewayClass]
  without: [Gateway, GatewayClass]
  objects: [*ingress]
  want: [ingress Prefix / served]

- name: or while Gateways can be listed, and none can be ours
  hidden: [BackendTLSPolicy, GatewayClass]
  without: [GatewayClass]
  objects: [*ingress]
  want: [ingress Prefix / served]

# Certificates

- name: a listener serves the certificate that it has, and reports the other
  objects:
  - *cert
  - kind: Gateway
    metadata: {name: other}
    spec:
      gatewayClassName: kong
      listeners:
      - {name: a, protocol: HTTPS, port: 443, hostname: a.test, tls: {certificateRefs: [{name: cert}, {name: gone}]}}
      - {name: b, protocol: HTTPS, port: 443, hostname: b.test, tls: {certificateRefs: [{name: gone}, {name: cert}]}}
  - *openOnOther
  want: [listener HTTPS a.test, listener HTTPS b.test, open HTTPS a.test HTTPS b.test Prefix / served, certificate a.test cert, certificate b.test cert]
  told: {Gateway default/other: "'ResolvedRefs=False InvalidCertificateRef, Secret default/gone: not found' - Conflicted=False NoConflicts - Programmed=True"}

- name: a TLS host that is no DNS name costs only itself
  objects:
  - *cert
  - {kind: Ingress, metadata: {name: first, annotations: *ours}, spec: {tls: [{secretName: cert, hosts: [a.test]}]}}
  - {kind: Ingress, metadata: {name: second, annotations: *ours}, spec: {tls: [{secretName: cert, hosts: [1.2.3.999, "", b.test]}]}}
  want: [certificate a.test cert, certificate b.test cert]
  told: {Ingress default/second: '"1.2.3.999" gets no certificate'}

# Matches

- name: a refused match is closed if anything guards its rule, and left out otherwise
  objects:
  - *auth
  - {kind: KongPlugin, metadata: {name: idle}, plugin: key-auth, disabled: true}
  - {kind: Service, metadata: {name: guarded, annotations: *guarded}, spec: {ports: [{port: 80}]}}
  - {kind: Service, metadata: {name: secure, annotations: {konghq.com/protocol: https}}, spec: {ports: [{port: 80}]}}
  - {kind: Service, metadata: {name: tuned, annotations: {konghq.com/retries: "1"}}, spec: {ports: [{port: 80}]}}
  - {kind: HTTPRoute, metadata: {name: open}, spec: &plain {parentRefs: *edge, rules: [{matches: *byQuery, backendRefs: *web}]}}
  - {kind: HTTPRoute, metadata: {name: idle, annotations: {konghq.com/plugins: idle}}, spec: *plain}
  - {kind: HTTPRoute, metadata: {name: tuned}, spec: {parentRefs: *edge, rules: [{matches: *byQuery, backendRefs: [{name: tuned, port: 80}]}]}}
  - {kind: HTTPRoute, metadata: {name: plugin, annotations: *guarded}, spec: *plain}
  - {kind: HTTPRoute, metadata: {name: missing, annotations: {konghq.com/plugins: gone}}, spec: *plain}
  - {kind: HTTPRoute, metadata: {name: tls-only, annotations: {konghq.com/protocols: https}}, spec: *plain}
  - {kind: HTTPRoute, metadata: {name: service}, spec: {parentRefs: *edge, rules: [{matches: *byQuery, backendRefs: [{name: guarded, port: 80}]}]}}
  - {kind: HTTPRoute, metadata: {name: secure}, spec: {parentRefs: *edge, rules: [{matches: *byQuery, backendRefs: [{name: secure, port: 80}]}]}}
  - {kind: HTTPRoute, metadata: {name: unknown}, spec: {parentRefs: *edge, rules: [{matches: *byQuery, backendRefs: [{name: gone, port: 80}]}]}}
  - {kind: HTTPRoute, metadata: {name: blocks}, spec: {parentRefs: *edge, rules: [{matches: *byQuery}]}}
  - kind: HTTPRoute
    metadata: {name: filter}
    spec:
      parentRefs: *edge
      rules: [{matches: *byQuery, backendRefs: *web, filters: [{type: RequestHeaderModifier, requestHeaderModifier: {remove: [x-user]}}]}]
  - {kind: HTTPRoute, metadata: {name: odd-filter}, spec: {parentRefs: *edge, rules: [{matches: *byQuery, backendRefs: *web, filters: [{type: ExternalAuth}]}]}}
  want:
  - plugin HTTP Prefix /a q=1 closed
  - missing HTTP Prefix /a q=1 closed
  - tls-only HTTP Prefix /a q=1 closed
  - service HTTP Prefix /a q=1 closed
  - secure HTTP Prefix /a q=1 closed
  - unknown HTTP Prefix /a q=1 closed
  - blocks HTTP Prefix /a q=1 closed
  - filter HTTP Prefix /a q=1 closed
  - odd-filter HTTP Prefix /a q=1 closed
  told: {HTTPRoute default/plugin: whose requests now fail because the rule is guarded, HTTPRoute default/open: "Dropped Rule 0, match 0: this proxy"}

- name: the other matches of the rule are still served
  objects:
  - *auth
  - &twoMatches
    kind: HTTPRoute
    metadata: {name: admin, annotations: *guarded}
    spec: {parentRefs: *edge, rules: [{matches: [{queryParams: [{name: q, value: "1"}]}, {path: {value: /b}}], backendRefs: *web}]}
  want: [admin HTTP Prefix /b served, admin HTTP Prefix / q=1 closed]
  told: {HTTPRoute default/admin: PartiallyInvalid=True}

- name: a proxy that cannot widen a match is not given it
  narrow: true
  objects: [*auth, *twoMatches]
  want: [admin HTTP Prefix /b served]

- name: a guarded match of unknown type is closed under each type that it may have meant
  objects:
  - *auth
  - kind: HTTPRoute
    metadata: {name: admin, annotations: *guarded}
    spec: &oddTypes
      parentRefs: *edge
      rules:
      - backendRefs: *web
        matches:
        - {path: {type: Prefix, value: /a/}}
        - {path: {type: Regex, value: "/b/[0-9]+"}}
        - {path: {value: /c}, headers: [{type: Glob, name: x-zone, value: "eu-*"}]}
  - {kind: HTTPRoute, metadata: {name: open}, spec: *oddTypes}
  - {kind: GRPCRoute, metadata: {name: grpc, annotations: *guarded}, spec: {parentRefs: *edge, rules: [{matches: [{method: {type: Glob, service: s}}], backendRefs: *web}]}}
  - kind: Ingress
    metadata: {name: ingress, annotations: {<<: [*ours, *guarded]}}
    spec: {rules: [{http: {paths: [{path: /d, pathType: prefix, backend: *backend}]}}]}
  want:
  - admin HTTP Exact /a/ closed
  - admin HTTP StringPrefix /a closed
  - admin HTTP Exact /b/[0-9]+ closed
  - admin HTTP StringPrefix /b/[0-9]+ closed
  - admin HTTP Regex /b/[0-9]+ closed
  - admin HTTP Prefix /c x-zone=.* closed
  - grpc HTTP Prefix / Exact closed
  - grpc HTTP Prefix / RegularExpression closed
  - ingress Exact /d closed
  - ingress StringPrefix /d closed

- name: a malformed annotation keeps the rank and the hosts that it may have meant
  objects:
  - {kind: HTTPRoute, metadata: {name: methods, annotations: {konghq.com/methods: "POST;purge"}}, spec: &adminSpec {parentRefs: *edge, rules: *admin}}
  - {kind: HTTPRoute, metadata: {name: header, annotations: {konghq.com/headers.x-zone: ","}}, spec: *adminSpec}
  - {kind: HTTPRoute, metadata: {name: hostless, annotations: {konghq.com/host-aliases: "a.test:80 b.test,c..test"}}, spec: *adminSpec}
  - {kind: HTTPRoute, metadata: {name: hosted, annotations: {konghq.com/host-aliases: "a.test b.test"}}, spec: {<<: *adminSpec, hostnames: [own.test]}}
  - {kind: HTTPRoute, metadata: {name: snis, annotations: {konghq.com/snis: "a.test,*.test"}}, spec: *adminSpec}
  want:
  - methods HTTP GET HEAD POST PUT PATCH DELETE OPTIONS TRACE CONNECT PURGE Prefix /admin closed
  - header HTTP x-zone=~*.* Prefix /admin closed
  - hostless HTTP a.test b.test Prefix /admin closed
  - hostless HTTP Prefix /admin closed
  - hosted HTTP own.test a.test b.test Prefix /admin closed
  - snis HTTP a.test Prefix /admin closed
  - snis HTTP Prefix /admin closed

# Objects that do not decode

- name: a route that does not decode closes the matches that do
  objects:
  - kind: HTTPRoute
    metadata: {name: http}
    spec:
      parentRefs: *edge
      hostnames: [a.test]
      rules: [{matches: [{path: {value: /a}, headers: [{name: x-id, value: 7}]}], filters: 7, backendRefs: *web}]
  - {kind: Ingress, metadata: {name: ingress}, spec: {ingressClassName: kong, rules: [{host: a.test, http: {paths: [{path: /b, pathType: Exact, backend: 7}]}}]}}
  - {kind: Ingress, metadata: {name: theirs}, spec: {ingressClassName: other, rules: [{http: {paths: [{path: /c, backend: 7}]}}]}}
  - {kind: TCPIngress, metadata: {name: tcp, annotations: *ours}, spec: {rules: [{port: 9443, host: a.test, backend: 7}]}}
  want: [http HTTP a.test Prefix /a x-id=.* closed, ingress a.test Exact /b closed, tcp TLS a.test closed]
  told: {HTTPRoute default/http: cannot decode, Ingress default/ingress: cannot decode}

- name: a default backend that does not decode is not replaced by a younger one
  objects:
  - {kind: Ingress, metadata: {name: older, annotations: *ours}, spec: {defaultBackend: *backend, tls: 7}}
  - {kind: Ingress, metadata: {name: younger, annotations: *ours}, spec: {defaultBackend: *backend}}
  want: [older Prefix / closed]

# Listeners

- name: a listener without its Secret keeps its hostname, and closes its routes
  objects:
  - {kind: Gateway, metadata: {name: other}, spec: {gatewayClassName: kong, listeners: [&noSecret {name: tls, protocol: HTTPS, port: 443, hostname: named.test, tls: {certificateRefs: [{name: gone}]}}]}}
  - *openOnOther
  want: [listener HTTPS named.test, open HTTPS named.test Prefix / closed]
  told: {HTTPRoute default/open: "Programmed=False Invalid, None of the route's listeners is served"}

- name: a route is served on one listener and closed on another
  objects: [*auth, {kind: Gateway, metadata: {name: other}, spec: {gatewayClassName: kong, listeners: [*named, *noSecret]}}, *onOther, *openOnOther]
  want:
  - listener HTTP named.test
  - listener HTTPS named.test
  - admin HTTP named.test Prefix /admin served
  - admin HTTPS named.test Prefix /admin closed
  - open HTTP named.test Prefix / served

- name: a Gateway that is not accepted closes its guarded routes
  objects:
  - *auth
  - {kind: Gateway, metadata: {name: other}, spec: {gatewayClassName: kong, listeners: [*named], infrastructure: {parametersRef: {kind: Any, name: any}}}}
  - *onOther
  - *openOnOther
  want: &closedOnNamed [listener HTTP named.test, admin HTTP named.test Prefix /admin closed]

- name: so does one that does not decode
  objects: [*auth, {kind: Gateway, metadata: {name: other}, spec: {gatewayClassName: kong, listeners: [*named], addresses: 7}}, *onOther, *openOnOther]
  want: *closedOnNamed

- name: and one whose class does not
  objects:
  - *auth
  - {kind: GatewayClass, metadata: {name: odd}, spec: {controllerName: konghq.com/kic-gateway-controller, description: 7}}
  - {kind: Gateway, metadata: {name: other}, spec: {gatewayClassName: odd, listeners: [*named]}}
  - *onOther
  want: *closedOnNamed

- name: and a ListenerSet that does not
  objects:
  - *auth
  - &withSets {kind: Gateway, metadata: {name: other}, spec: {gatewayClassName: kong, listeners: [{name: any, protocol: HTTP, port: 80}], allowedListeners: {namespaces: {from: All}}}}
  - {kind: ListenerSet, metadata: {name: set}, spec: {parentRef: {name: other}, listeners: [{<<: *named, tls: 7}]}}
  - &onSet {kind: HTTPRoute, metadata: {name: admin, annotations: *guarded}, spec: {parentRefs: [{kind: ListenerSet, name: set}], rules: *admin}}
  want: *closedOnNamed

- name: and a listener whose protocol is misspelt
  objects: [*auth, {kind: Gateway, metadata: {name: other}, spec: {gatewayClassName: kong, listeners: [{<<: *named, protocol: Http}]}}, *onOther, *openOnOther]
  want: *closedOnNamed
  told: {HTTPRoute default/admin: Accepted=False NotAllowedByListeners}

- name: or unknown, on a port of the proxy's for HTTP
  ports: [{protocol: HTTP, port: 80}]
  objects:
  - *auth
  - {kind: Gateway, metadata: {name: other}, spec: {gatewayClassName: kong, listeners: [{<<: *named, protocol: HTPT}, {name: far, protocol: SCTP, port: 81, hostname: far.test}]}}
  - *onOther
  want: *closedOnNamed

- name: and one whose kinds are misspelt
  objects: [*auth, {kind: Gateway, metadata: {name: other}, spec: {gatewayClassName: kong, listeners: [{<<: *named, allowedRoutes: {kinds: [{kind: HttpRoute}]}}]}}, *onOther]
  want: *closedOnNamed

- name: and one that selects namespaces which cannot be listed
  hidden: [Namespace]
  objects:
  - *auth
  - &selects {kind: Gateway, metadata: {name: other}, spec: {gatewayClassName: kong, listeners: [{<<: *named, allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {a: b}}}}}]}}
  - *onOther
  - *openOnOther
  want: *closedOnNamed

- name: a route that is known not to be allowed closes nothing
  objects: [*auth, *selects, {kind: Namespace, metadata: {name: default}}, *onOther]
  want: [listener HTTP named.test]

- name: a route that one Gateway serves is not closed by another in the same place
  objects:
  - *auth
  - {kind: Gateway, metadata: {name: other}, spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: 80}], addresses: 7}}
  - {kind: HTTPRoute, metadata: {name: admin, annotations: *guarded}, spec: {parentRefs: [{name: other}, {name: edge}], rules: *admin}}
  want: [admin HTTP Prefix /admin served]

- name: listeners of one object that conflict keep their guarded routes closed
  ports: [{protocol: HTTP, port: 80}]
  objects:
  - *auth
  - {kind: Gateway, metadata: {name: other}, spec: {gatewayClassName: kong, listeners: [*named, {name: db, protocol: TCP, port: 80}]}}
  - *onOther
  - *openOnOther
  want: *closedOnNamed

- name: a listener that has lost a conflict takes nothing
  objects:
  - *auth
  - *withSets
  - {kind: ListenerSet, metadata: {name: set}, spec: {parentRef: {name: other}, listeners: [{<<: *named, protocol: HTTPS}]}}
  - *onSet

- name: nor does one on a port that the proxy lacks
  ports: [{protocol: HTTP, port: 80}]
  objects: [*auth, {kind: Gateway, metadata: {name: other}, spec: {gatewayClassName: kong, listeners: [*noSecret]}}, *onOther]

- name: a listener that checks clients makes a guard of every route
  objects:
  - kind: Gateway
    metadata: {name: other}
    spec:
      gatewayClassName: kong
      listeners: [*named, {name: tls, protocol: HTTPS, port: 443, hostname: named.test}]
      tls: {frontend: {default: {validation: {caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]}}}}
  - *openOnOther
  want: [listener HTTP named.test, listener HTTPS named.test, open HTTP named.test Prefix / served, open HTTPS named.test Prefix / closed]

# Classes

- name: an Ingress of no class has its guarded paths closed while classes cannot be listed
  hidden: [IngressClass]
  objects:
  - *auth
  - {kind: Ingress, metadata: {name: admin, annotations: *guarded}, spec: &classless {rules: [{http: {paths: [{path: /admin, pathType: Prefix, backend: *backend}]}}]}}
  - {kind: Ingress, metadata: {name: open}, spec: *classless}
  want: [admin Prefix /admin closed]
  told: {Ingress default/admin: IngressClasses cannot be listed}

- name: a default class that does not decode is still the default
  objects:
  - *auth
  - {kind: IngressClass, metadata: {name: kong, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}, spec: 7}
  - {kind: Ingress, metadata: {name: admin, annotations: *guarded}, spec: *classless}
  want: [admin Prefix /admin served]

- name: a guarded path that may be a regex is closed as one while the class's parameters are missing
  objects:
  - *auth
  - {kind: IngressClass, metadata: {name: kong}, spec: {parameters: {apiGroup: configuration.konghq.com, kind: IngressClassParameters, namespace: default, name: gone}}}
  - {kind: Ingress, metadata: {name: admin, annotations: {<<: [*ours, *guarded]}}, spec: &legacy {rules: [{http: {paths: [{path: "/v[12]", backend: *backend}]}}]}}
  - {kind: Ingress, metadata: {name: open, annotations: *ours}, spec: *legacy}
  want: ["admin StringPrefix /v[12] served", "admin Regex /v[12] closed", "open StringPrefix /v[12] served"]

# Consumers

- name: a consumer with a missing Secret is left out while a deny list is in use
  objects: [*denies, *adminRoute, *key, *ann]
  want: &noAnn [admin HTTP Prefix /admin served]
  told: {KongConsumer default/ann: may have lost an acl group}

- name: so is one whose acl Secret is labelled as a key
  objects: [*denies, *adminRoute, *key, *ann, {kind: Secret, metadata: {name: group, labels: {konghq.com/credential: key-auth}}, stringData: {group: banned}}]
  want: *noAnn

- name: or has no label
  objects: [*denies, *adminRoute, *key, *ann, {kind: Secret, metadata: {name: group}, stringData: {group: banned}}]
  want: *noAnn

- name: a broken acl plugin may have a deny list
  objects: [{kind: KongPlugin, metadata: {name: auth}, plugin: acl, configFrom: {secretKeyRef: {name: gone, key: a}}}, *adminRoute, *key, *ann]
  want: [admin HTTP Prefix /admin closed]

- name: a Secret that is known to have no group costs only its credential
  objects: [*denies, *adminRoute, *key, *ann, {kind: Secret, metadata: {name: group, labels: {konghq.com/credential: key-auth}}, stringData: {kye: two}}]
  want: &withAnn [admin HTTP Prefix /admin served, consumer ann]

- name: so does a missing one where the only deny list is not in use
  objects:
  - {kind: KongPlugin, metadata: {name: auth}, plugin: acl, config: {allow: [staff], deny: []}}
  - {<<: *denies, metadata: {name: unused}}
  - *adminRoute
  - *key
  - *ann
  want: *withAnn
  told: {KongConsumer default/ann: Secret default/group was not found}

- name: a consumer is left out if its group is missing or of another class
  objects: &members
  - {kind: KongConsumerGroup, metadata: {name: theirs, annotations: {kubernetes.io/ingress.class: other}}}
  - {kind: KongConsumer, metadata: {name: ann, annotations: *ours}, username: ann, consumerGroups: [gone]}
  - {kind: KongConsumer, metadata: {name: bo, annotations: *ours}, username: bo, consumerGroups: [theirs]}
  told: {KongConsumer default/ann: KongConsumerGroup default/gone was not found}

- name: but not on a proxy that has no groups
  noConsumerGroups: true
  objects: *members
  want: [consumer ann, consumer bo]

- name: a consumer that does not decode keeps its name from a younger one
  objects:
  - {kind: KongConsumer, metadata: {name: older, annotations: *ours}, username: ann, consumerGroups: 7}
  - {kind: KongConsumer, metadata: {name: younger, annotations: *ours}, username: ann}
  told: {KongConsumer default/younger: The older KongConsumer default/older has the same username}

# Plugins

- name: a cluster plugin does not stand in for a KongPlugin that cannot be listed
  hidden: [KongPlugin]
  objects: [&lax {kind: KongClusterPlugin, metadata: {name: auth, annotations: *ours}, plugin: cors}, *adminRoute]
  want: [admin HTTP Prefix /admin closed]

- name: or for one that does not decode
  objects: [*lax, {kind: KongPlugin, metadata: {name: auth}, plugin: key-auth, disabled: maybe}, *adminRoute]
  want: [admin HTTP Prefix /admin closed]

- name: a global plugin does not take the place of an older broken one
  objects:
  - {kind: KongClusterPlugin, metadata: {name: older, labels: &global {global: "true"}, annotations: *ours}, plugin: acl, configFrom: {secretKeyRef: {namespace: default, name: gone, key: a}}}
  - &younger {kind: KongClusterPlugin, metadata: {name: younger, labels: *global, annotations: *ours}, plugin: acl}
  want: [held]
  told: {KongClusterPlugin younger: because the older KongClusterPlugin older}

- name: or of an older one that does not decode
  objects: [{kind: KongClusterPlugin, metadata: {name: older, labels: *global, annotations: *ours}, plugin: acl, protocols: 7}, *younger]
  want: [held]

- name: a broken global plugin that would lose anyway holds nothing
  objects: [{<<: *younger, metadata: {name: older, labels: *global, annotations: *ours}}, {<<: *younger, protocols: 7}]
  want: [global older]

- name: a global plugin of no class holds the config while classes cannot be listed
  hidden: [IngressClass]
  objects: [{kind: KongClusterPlugin, metadata: {name: auth, labels: *global}, plugin: key-auth}]
  want: [held]
  told: {KongClusterPlugin auth: IngressClasses cannot be listed}
