apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: bad-regex}
spec:
  ingressClassName: kong
  rules:
    - http:
        paths:
          - {path: "/~/(unclosed", pathType: ImplementationSpecific, backend: {service: {name: cart, port: {number: 80}}}}
          - {path: /sound, pathType: Prefix, backend: {service: {name: cart, port: {number: 80}}}}
