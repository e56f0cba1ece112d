apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: plain}
spec: {controllerName: example.com/ours}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata:
  name: unmanaged
  annotations: {konghq.com/gatewayclass-unmanaged: "true"}
spec: {controllerName: example.com/ours}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: with-parameters}
spec:
  controllerName: example.com/ours
  parametersRef: {group: example.com, kind: Settings, name: none}
