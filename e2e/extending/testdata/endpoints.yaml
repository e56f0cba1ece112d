apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: cart, namespace: default, labels: {kubernetes.io/service-name: cart}}
addressType: IPv4
endpoints: [{addresses: [192.0.2.11]}]
ports: [{name: http, port: 8080}]
