# In a rollout, a named target port has one number in old pods and another in new.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: named-port}
spec:
  parentRefs: [{name: edge}]
  hostnames: [named-port.example.com]
  rules: [{backendRefs: [{name: named-port, port: 80}]}]
---
apiVersion: v1
kind: Service
metadata: {name: named-port}
spec:
  selector: {app: shop}
  ports:
    - {name: metrics, port: 81, targetPort: metrics}
    - {name: web, port: 80, targetPort: web}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: named-port-1
  labels: {kubernetes.io/service-name: named-port}
addressType: IPv4
ports: [{name: metrics, port: 7000}, {name: web, port: 8081}]
endpoints:
  - {addresses: [192.0.2.21]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: named-port-2
  labels: {kubernetes.io/service-name: named-port}
addressType: IPv4
ports: [{name: web, port: 9091}, {name: metrics, port: 7000}]
endpoints:
  - {addresses: [192.0.2.22]}
---
# A pod that moves between slices is in both for a while.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: several-slices}
spec:
  parentRefs: [{name: edge}]
  hostnames: [several-slices.example.com]
  rules: [{backendRefs: [{name: several-slices, port: 80}]}]
---
apiVersion: v1
kind: Service
metadata: {name: several-slices}
spec:
  selector: {app: shop}
  ports: [{port: 80, targetPort: 8080}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: several-slices-1
  labels: {kubernetes.io/service-name: several-slices}
addressType: IPv4
ports: [{port: 8080}]
endpoints:
  - {addresses: [192.0.2.31]}
  - {addresses: [192.0.2.32]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: several-slices-2
  labels: {kubernetes.io/service-name: several-slices}
addressType: IPv4
ports: [{port: 8080}]
endpoints:
  - {addresses: [192.0.2.32]}
  - {addresses: [192.0.2.33]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: unready}
spec:
  parentRefs: [{name: edge}]
  hostnames: [unready.example.com]
  rules: [{backendRefs: [{name: unready, port: 80}]}]
---
apiVersion: v1
kind: Service
metadata: {name: unready}
spec:
  selector: {app: shop}
  ports: [{port: 80, targetPort: 8080}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: unready-1
  labels: {kubernetes.io/service-name: unready}
addressType: IPv4
ports: [{port: 8080}]
endpoints:
  - {addresses: [192.0.2.41], conditions: {ready: true}}
  - {addresses: [192.0.2.42], conditions: {ready: false, serving: false}}
  - {addresses: [192.0.2.43], conditions: {ready: false, serving: true, terminating: true}}
  - {addresses: [192.0.2.44], conditions: {ready: false, serving: false, terminating: true}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: dual-stack}
spec:
  parentRefs: [{name: edge}]
  hostnames: [dual-stack.example.com]
  rules: [{backendRefs: [{name: dual-stack, port: 80}]}]
---
apiVersion: v1
kind: Service
metadata: {name: dual-stack}
spec:
  selector: {app: shop}
  ipFamilyPolicy: RequireDualStack
  ports: [{port: 80, targetPort: 8080}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: dual-stack-4
  labels: {kubernetes.io/service-name: dual-stack}
addressType: IPv4
ports: [{port: 8080}]
endpoints:
  - {addresses: [192.0.2.51]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: dual-stack-6
  labels: {kubernetes.io/service-name: dual-stack}
addressType: IPv6
ports: [{port: 8080}]
endpoints:
  - {addresses: ["2001:db8::51"]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: headless}
spec:
  parentRefs: [{name: edge}]
  hostnames: [headless.example.com]
  rules: [{backendRefs: [{name: headless, port: 80}]}]
---
apiVersion: v1
kind: Service
metadata: {name: headless}
spec:
  selector: {app: shop}
  clusterIP: None
  ports: [{port: 80, targetPort: 8080}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: headless-1
  labels: {kubernetes.io/service-name: headless}
addressType: IPv4
ports: [{port: 8080}]
endpoints:
  - {addresses: [192.0.2.61]}
---
# A hand-made slice's port need not be the Service's target port.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: selectorless}
spec:
  parentRefs: [{name: edge}]
  hostnames: [selectorless.example.com]
  rules: [{backendRefs: [{name: selectorless, port: 80}]}]
---
apiVersion: v1
kind: Service
metadata: {name: selectorless}
spec:
  ports: [{port: 80}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: selectorless-1
  labels: {kubernetes.io/service-name: selectorless}
addressType: IPv4
ports: [{port: 5432}]
endpoints:
  - {addresses: [192.0.2.71]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: portless-name}
spec:
  parentRefs: [{name: edge}]
  hostnames: [portless-name.example.com]
  rules: [{backendRefs: [{name: portless-name, port: 8443}]}]
---
apiVersion: v1
kind: Service
metadata: {name: portless-name}
spec:
  type: ExternalName
  externalName: backend.example.com
---
# A numeric target port is followed, as for any other Service.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: name-with-ports}
spec:
  parentRefs: [{name: edge}]
  hostnames: [name-with-ports.example.com]
  rules: [{backendRefs: [{name: name-with-ports, port: 80}]}]
---
apiVersion: v1
kind: Service
metadata: {name: name-with-ports}
spec:
  type: ExternalName
  externalName: backend.example.com
  ports: [{port: 80, targetPort: 8080}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: no-pods}
spec:
  parentRefs: [{name: edge}]
  hostnames: [no-pods.example.com]
  rules: [{backendRefs: [{name: no-pods, port: 80}]}]
---
apiVersion: v1
kind: Service
metadata: {name: no-pods}
spec:
  selector: {app: shop}
  ports: [{port: 80, targetPort: 8080}]
