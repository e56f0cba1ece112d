apiVersion: v1
kind: Namespace
metadata:
  name: kong
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: konglet
  namespace: kong
# Only the controller's container gets a token. Kong's faces the Internet.
automountServiceAccountToken: false
