kind: Secret
metadata: {name: a}
stringData: {tls.crt: $CERT_a, tls.key: $KEY_a}
---
kind: Secret
metadata: {name: b}
stringData: {tls.crt: $CERT_b, tls.key: $KEY_b}
---
kind: Ingress
metadata: {name: older}
spec:
  ingressClassName: kong
  tls: [{secretName: a, hosts: [shop.example.com]}]
---
kind: Ingress
metadata: {name: agrees}
spec:
  ingressClassName: kong
  tls: [{secretName: a, hosts: [shop.example.com]}, {hosts: [no-secret.example.com]}]
---
kind: Ingress
metadata: {name: younger}
spec:
  ingressClassName: kong
  tls:
  - {secretName: b, hosts: [shop.example.com, "*.example.com"]}
  - {secretName: b}
  - {secretName: missing, hosts: [missing.example.com]}
---
kind: Secret
metadata: {name: ca, labels: {konghq.com/ca-cert: "true"}}
stringData: {id: "11111111-1111-4111-8111-111111111111\n", cert: $CA_a}
---
kind: ConfigMap
metadata: {name: ca, labels: {konghq.com/ca-cert: "true"}}
data: {id: 22222222-2222-4222-8222-222222222222, ca.crt: $CA_b}
---
kind: Secret
metadata: {name: no-id, labels: {konghq.com/ca-cert: "true"}}
stringData: {cert: $CA_c}
---
kind: Secret
metadata: {name: no-ca, labels: {konghq.com/ca-cert: "true"}}
stringData: {id: 33333333-3333-4333-8333-333333333333, cert: $CERT_a}
---
kind: Secret
metadata: {name: unlabelled}
stringData: {id: 44444444-4444-4444-8444-444444444444, cert: $CA_d}
