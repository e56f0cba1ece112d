# What stored_test.go stores: a backend in the clear, one that trusts two CAs and one that trusts one.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: no-ca}
spec: {parentRefs: [{name: edge}], hostnames: [no-ca.example], rules: [{backendRefs: [{name: a, port: 80}]}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: two-cas}
spec: {parentRefs: [{name: edge}], hostnames: [two-cas.example], rules: [{backendRefs: [{name: b, port: 443}]}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: one-ca}
spec: {parentRefs: [{name: edge}], hostnames: [one-ca.example], rules: [{backendRefs: [{name: c, port: 443}]}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: b}
spec:
  targetRefs: [{group: "", kind: Service, name: b}]
  validation: {hostname: pod.example, caCertificateRefs: [{group: "", kind: ConfigMap, name: right-ca}, {group: "", kind: ConfigMap, name: wrong-ca}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: c}
spec:
  targetRefs: [{group: "", kind: Service, name: c}]
  validation: {hostname: pod.example, caCertificateRefs: [{group: "", kind: ConfigMap, name: wrong-ca}]}
