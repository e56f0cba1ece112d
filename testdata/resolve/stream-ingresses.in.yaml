kind: Settings
config:
  publish: {service: {namespace: default, name: proxy}}
  publishUDP: {addresses: [192.0.2.53]}
ports: [{protocol: TCP, port: 9000}, {protocol: TCP, port: 9001}, {protocol: TLS, port: 9443}, {protocol: UDP, port: 9053}]
---
# The proxy's own port 9000 wins over this mapping of it.
kind: Service
metadata: {name: proxy}
spec: {clusterIPs: [192.0.2.1], ports: [{port: 9000, targetPort: 9443}, {port: 5432, targetPort: 9001}]}
---
kind: Service
metadata: {name: db}
spec: {ports: [{name: tcp, port: 53}, {name: udp, port: 53, protocol: UDP}]}
---
kind: Secret
metadata: {name: a}
stringData: {tls.crt: $CERT_a, tls.key: $KEY_a}
---
kind: TCPIngress
metadata: {name: tcp, annotations: {kubernetes.io/ingress.class: kong}}
spec:
  tls: [{secretName: a, hosts: [db.example.com]}]
  rules:
  - {port: 9000, backend: &db {serviceName: db, servicePort: 53}}
  - {port: 5432, backend: *db}
  - {port: 9443, host: db.example.com, backend: *db}
  - {port: 9443, backend: {serviceName: missing, servicePort: 53}}
  - {port: 9001, host: plain.example.com, backend: *db}
  - {port: 7, backend: *db}
  - {backend: *db}
---
kind: UDPIngress
metadata: {name: udp, annotations: {kubernetes.io/ingress.class: kong}}
spec: {rules: [{port: 9053, backend: {serviceName: db, servicePort: 53}}]}
---
kind: UDPIngress
metadata: {name: nowhere, annotations: {kubernetes.io/ingress.class: kong}}
spec: {rules: [{port: 9000, backend: {serviceName: db, servicePort: 53}}]}
---
kind: TCPIngress
metadata: {name: classless}
spec: {rules: [{port: 9000, backend: {serviceName: db, servicePort: 53}}]}
