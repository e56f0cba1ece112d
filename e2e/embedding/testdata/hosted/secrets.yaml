apiVersion: v1
kind: Secret
metadata: {namespace: east, name: import}
stringData: {a: b}
---
apiVersion: v1
kind: Secret
metadata: {namespace: east, name: kubeconfig}
stringData: {a: b}
