Config:
  Endpoints:
  - Service: default/pods:80/TCP
    Targets:
    - Host: 10.0.0.1
      Port: 8080
    - Host: 10.0.0.2
      Port: 8080
    - Draining: true
      Host: 10.0.0.4
      Port: 8080
    - Host: fd00::1
      Port: 9090
  - Service: default/pods:81/TCP
    Targets:
    - Host: 10.0.0.2
      Port: 81
    - Draining: true
      Host: 10.0.0.4
      Port: 81
  - Service: default/portless:443/TCP
    Targets:
    - Host: api.test
      Port: 443
  - Service: default/mapped:80/TCP
    Targets:
    - Host: api.test
      Port: 8443
  Listeners:
  - Port: 80
    Protocol: HTTP
    TargetPort: 80
  Routes:
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Backends:
      - Port: "80"
        Service: default/pods:80/TCP
        Source: Service default/pods
        Weight: 1
      - Port: "443"
        Service: default/portless:443/TCP
        Source: Service default/portless
        Weight: 1
      - Port: "80"
        Service: default/mapped:80/TCP
        Source: Service default/mapped
        Weight: 1
      Matches:
      - Path: /
        PathType: Prefix
    Source: HTTPRoute default/all
Verdicts:
  HTTPRoute default/all:
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
