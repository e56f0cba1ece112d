- name: a filter follows its input
  steps:
  - apply:
    - &networks {apiVersion: v1, kind: ConfigMap, metadata: {namespace: platform, name: networks}, data: {office: 192.0.2.0/24}}
    - &office {apiVersion: example.com/v1, kind: Allowlist, metadata: {name: office}, spec: {network: office}}
    patch: &filtered
      kind: HTTPRoute
      metadata: {name: cart}
      spec:
        rules:
        - filters: [{type: ExtensionRef, extensionRef: {group: example.com, kind: Allowlist, name: office}}]
          backendRefs: [{name: cart, port: 80}]
    want: {kind: Allowlist, metadata: {name: office}, status: {conditions: [{type: Accepted, status: "True"}, {type: Programmed, status: "True"}]}}
    wantSnapshot: {Routes: [{Rules: [{Plugins: [{Config: {allow: [192.0.2.0/24]}}]}]}, {}]}
  - patch: {kind: ConfigMap, metadata: {namespace: platform, name: networks}, data: {office: 198.51.100.0/24}}
    wantSnapshot: {Routes: [{Rules: [{Plugins: [{Config: {allow: [198.51.100.0/24]}}]}]}, {}]}
  - patch: {kind: ConfigMap, metadata: {namespace: platform, name: networks}, data: {office: null}}
    want: {kind: Allowlist, metadata: {name: office}, status: {conditions: [{type: Accepted, message: there is no network named "office"}]}}
    wantSnapshot: {Routes: [{Rules: [{Fault: 'Allowlist default/office is broken: there is no network named "office"'}]}, {}]}

- name: a route is closed while its filter's CRD is gone
  steps:
  - {apply: [*networks, *office], patch: *filtered}
  - uninstall: [Allowlist]
    wantSnapshot: {Routes: [{Rules: [{Fault: "Allowlist default/office was not found, and its CRD is not installed"}]}, {}]}
  - install: [Allowlist]
    apply: *office
    wantSnapshot: {Routes: [{Rules: [{Fault: "", Plugins: [{Name: ip-restriction}]}]}, {}]}

- name: a class is accepted while its parameters pass the check
  steps:
  - patch: {kind: GatewayClass, metadata: {name: kong}, spec: {parametersRef: {group: "", kind: ConfigMap, namespace: platform, name: class}}}
    want: {kind: GatewayClass, metadata: {name: kong}, status: {conditions: [{type: Accepted, message: "ConfigMap platform/class: not found"}]}}
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {namespace: platform, name: class}, data: {region: west}}
    want:
    - {kind: GatewayClass, metadata: {name: kong}, status: {conditions: [{type: Accepted, status: "True"}]}}
    - {kind: Gateway, metadata: {name: edge}, status: {conditions: [{type: Programmed, status: "True"}]}}
    wantSnapshot: {Gateways: [{Class: kong, Parameters: {Kind: ConfigMap, Namespace: platform, Name: class}}]}
  - patch: {kind: ConfigMap, metadata: {namespace: platform, name: class}, data: {region: null}}
    want: {kind: Gateway, metadata: {name: edge}, status: {conditions: [{type: Accepted, reason: InvalidParameters}]}}

- name: the static route comes with its own Endpoints
  steps:
  - wantSnapshot:
      Routes:
      - {Source: {Name: cart}, Bindings: [{Name: http, Gateway: {Name: edge}}]}
      - {Source: {Name: status}, Rules: [{Backends: [{Source: {Kind: Service, Namespace: host, Name: status}, Port: "9100"}]}]}
      Endpoints: [{Service: {Name: status}, Targets: [{Host: 127.0.0.1}]}, {Service: {Name: cart}}]
