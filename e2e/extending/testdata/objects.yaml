# Unless it names a plugin, each Quota and Allowlist adds its name to the header X-From.
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: default}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: kong}
spec: {controllerName: konghq.com/kic-gateway-controller, parametersRef: {group: "", kind: ConfigMap, namespace: default, name: settings}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge, namespace: default}
spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: 80, hostname: shop.example}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: several, namespace: default}
spec:
  gatewayClassName: kong
  listeners: [{name: http, protocol: HTTP, port: 80}, {name: alternate, protocol: HTTP, port: 8080}, {name: https, protocol: HTTPS, port: 443}]
---
apiVersion: v1
kind: Service
metadata: {name: cart, namespace: default}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: targeted, namespace: default}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: targeted, namespace: default, labels: {kubernetes.io/service-name: targeted}}
addressType: IPv4
endpoints: [{addresses: [192.0.2.11]}]
ports: [{name: http, port: 8080}]
---
apiVersion: v1
kind: Service
metadata: {name: annotated, namespace: default, annotations: {konghq.com/plugins: named}}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: annotated, namespace: default, labels: {kubernetes.io/service-name: annotated}}
addressType: IPv4
endpoints: [{addresses: [192.0.2.11]}]
ports: [{name: http, port: 8080}]
---
apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata: {name: named, namespace: default}
plugin: response-transformer
config: {append: {headers: ["X-From:named"]}}
---
apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata: {name: personal, namespace: default}
plugin: response-transformer
config: {append: {headers: ["X-From:personal"]}}
---
apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata: {name: auth, namespace: default}
plugin: key-auth
---
apiVersion: configuration.konghq.com/v1
kind: KongConsumer
metadata: {name: alice, namespace: default, annotations: {kubernetes.io/ingress.class: kong, konghq.com/plugins: personal}}
username: alice
credentials: [alice]
---
apiVersion: v1
kind: Secret
metadata: {name: alice, namespace: default, labels: {konghq.com/credential: key-auth}}
stringData: {key: alice}
---
apiVersion: configuration.konghq.com/v1
kind: KongConsumer
metadata: {name: bob, namespace: default, annotations: {kubernetes.io/ingress.class: kong}}
username: bob
credentials: [bob]
---
apiVersion: v1
kind: Secret
metadata: {name: bob, namespace: default, labels: {konghq.com/credential: key-auth}}
stringData: {key: bob}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop, namespace: default}
spec:
  parentRefs: [{name: edge}]
  rules:
  - {matches: [{path: {value: /gateway}}], backendRefs: &cart [{name: cart, port: 80}]}
  - {matches: [{path: {value: /rule}}], backendRefs: *cart, name: special}
  - {matches: [{path: {value: /service-policy}}], backendRefs: [{name: targeted, port: 80}]}
  - {matches: [{path: {value: /service-plugin}}], backendRefs: [{name: annotated, port: 80}]}
  - matches: [{path: {value: /filter}}]
    backendRefs: *cart
    filters:
    - {type: ExtensionRef, extensionRef: {group: example.com, kind: Allowlist, name: filter}}
  - matches: [{path: {value: /missing}}]
    backendRefs: *cart
    filters:
    - {type: ExtensionRef, extensionRef: {group: example.com, kind: Allowlist, name: missing}}
  - matches: [{path: {value: /named}}]
    backendRefs: *cart
    filters:
    - {type: ExtensionRef, extensionRef: {group: configuration.konghq.com, kind: KongPlugin, name: named}}
  - matches: [{path: {value: /paired}}]
    backendRefs: *cart
    filters:
    - {type: ExtensionRef, extensionRef: {group: configuration.konghq.com, kind: KongPlugin, name: auth}}
    - {type: ExtensionRef, extensionRef: {group: configuration.konghq.com, kind: KongPlugin, name: personal}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: several, namespace: default}
spec: {parentRefs: [{name: several}], hostnames: [several.example], rules: [{backendRefs: [{name: cart, port: 80}]}]}
---
apiVersion: example.com/v1
kind: Allowlist
metadata: {name: filter, namespace: default}
spec: {}
---
apiVersion: example.com/v1
kind: Quota
metadata: {name: gateway, namespace: default}
spec: {targetRefs: [{kind: Gateway, name: edge}, {kind: Gateway, name: several}]}
---
apiVersion: example.com/v1
kind: Quota
metadata: {name: rule, namespace: default}
spec: {targetRefs: [{kind: HTTPRoute, name: shop, sectionName: special}]}
---
apiVersion: example.com/v1
kind: Quota
metadata: {name: service, namespace: default}
spec: {targetRefs: [{kind: Service, name: targeted}]}
---
apiVersion: example.com/v1
kind: Quota
metadata: {name: listener, namespace: default}
spec: {plugin: key-auth, targetRefs: [{kind: Gateway, name: several, sectionName: https}]}
