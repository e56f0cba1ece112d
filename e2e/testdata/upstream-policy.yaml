apiVersion: configuration.konghq.com/v1beta1
kind: KongUpstreamPolicy
metadata: {name: fewest}
spec: {algorithm: least-connections}
---
apiVersion: v1
kind: Service
metadata:
  name: search
  annotations: {konghq.com/upstream-policy: fewest}
spec: {ports: [{port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: search}
spec:
  ingressClassName: kong
  defaultBackend: {service: {name: search, port: {number: 80}}}
