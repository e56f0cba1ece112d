apiVersion: configuration.konghq.com/v1beta1
kind: TCPIngress
metadata:
  name: dns
  annotations: {kubernetes.io/ingress.class: kong}
spec:
  rules:
    - {port: 9000, backend: {serviceName: dns, servicePort: 53}}
    - {port: 9999, backend: {serviceName: dns, servicePort: 53}}
---
apiVersion: configuration.konghq.com/v1beta1
kind: UDPIngress
metadata:
  name: dns
  annotations: {kubernetes.io/ingress.class: kong}
spec:
  rules:
    - {port: 9053, backend: {serviceName: dns, servicePort: 53}}
---
apiVersion: v1
kind: Service
metadata:
  name: dns
  annotations: {ingress.kubernetes.io/service-upstream: "true"}
spec:
  ports:
    - {name: tcp, port: 53}
    - {name: udp, port: 53, protocol: UDP}
