# Of two policies of one age the first by name wins. One invalid authority of two leaves a policy
# accepted, and an unknown set of authorities does not. A full list of ancestors gets no more.
kind: Settings
include: [base.yaml]
---
{kind: ConfigMap, metadata: {name: ca}, data: {ca.crt: $CA_a}}
---
{kind: ConfigMap, metadata: {name: no-key}, data: {other: text}}
---
{kind: Service, metadata: {name: secure}, spec: {ports: [{name: tied, port: 1}, {name: half, port: 2}, {name: unknown, port: 3}, {name: full, port: 4}]}}
---
kind: BackendTLSPolicy
metadata: {name: tied-b, creationTimestamp: "2020-01-01T00:00:00Z"}
spec:
  targetRefs: [{group: "", kind: Service, name: secure, sectionName: tied}]
  validation: {hostname: b.test, wellKnownCACertificates: System}
---
kind: BackendTLSPolicy
metadata: {name: tied-a, creationTimestamp: "2020-01-01T00:00:00Z"}
spec:
  targetRefs: [{group: "", kind: Service, name: secure, sectionName: tied}]
  validation: {hostname: a.test, wellKnownCACertificates: System}
---
kind: BackendTLSPolicy
metadata: {name: half}
spec:
  targetRefs: [{group: "", kind: Service, name: secure, sectionName: half}]
  validation: {hostname: half.test, caCertificateRefs: [{group: "", kind: ConfigMap, name: no-key}, {group: "", kind: ConfigMap, name: ca}]}
---
kind: BackendTLSPolicy
metadata: {name: unknown}
spec:
  targetRefs: [{group: "", kind: Service, name: secure, sectionName: unknown}]
  validation: {hostname: unknown.test, wellKnownCACertificates: example.com/ours}
---
kind: BackendTLSPolicy
metadata: {name: full}
spec:
  targetRefs: [{group: "", kind: Service, name: secure, sectionName: full}]
  validation: {hostname: full.test, wellKnownCACertificates: System}
status:
  # Each names our Gateway, and is another controller's.
  ancestors: [
    {controllerName: a.test/a, ancestorRef: &edge {name: edge, namespace: default}}, {controllerName: a.test/b, ancestorRef: *edge},
    {controllerName: a.test/c, ancestorRef: *edge}, {controllerName: a.test/d, ancestorRef: *edge},
    {controllerName: a.test/e, ancestorRef: *edge}, {controllerName: a.test/f, ancestorRef: *edge},
    {controllerName: a.test/g, ancestorRef: *edge}, {controllerName: a.test/h, ancestorRef: *edge},
    {controllerName: a.test/i, ancestorRef: *edge}, {controllerName: a.test/j, ancestorRef: *edge},
    {controllerName: a.test/k, ancestorRef: *edge}, {controllerName: a.test/l, ancestorRef: *edge},
    {controllerName: a.test/m, ancestorRef: *edge}, {controllerName: a.test/n, ancestorRef: *edge},
    {controllerName: a.test/o, ancestorRef: *edge}, {controllerName: a.test/p, ancestorRef: *edge}]
---
kind: HTTPRoute
metadata: {name: all}
spec:
  parentRefs: [{name: edge}]
  rules: [{backendRefs: [{name: secure, port: 1}, {name: secure, port: 2}, {name: secure, port: 3}, {name: secure, port: 4}]}]
