apiVersion: v1
kind: Service
metadata: {name: proxy, namespace: kong}
spec:
  type: LoadBalancer
  ports: [{name: http, port: 80, targetPort: 8000}]
