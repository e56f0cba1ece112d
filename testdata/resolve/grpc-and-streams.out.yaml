Config:
  Endpoints:
  - Service: default/web:80/TCP
  - Service: default/web:80/UDP
  Listeners:
  - Port: 80
    Protocol: HTTP
    TargetPort: 80
  - Passthrough: true
    Port: 443
    Protocol: TLS
    TargetPort: 443
  - Port: 53
    Protocol: TCP
    TargetPort: 53
  - Port: 53
    Protocol: UDP
    TargetPort: 53
  Routes:
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Backends:
      - Options:
          AppProtocol: kubernetes.io/h2c
        Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Matches:
      - GRPCMethod:
          method: Add
          service: shop.Cart
        Headers:
        - Name: v
          Value: "2"
        Path: /
        PathType: Prefix
    Source: GRPCRoute default/rpc
  - Bindings:
    - Hostnames:
      - a.test
      Passthrough: true
      Port: 443
      Protocol: TLS
      TargetPort: 443
    Rules:
    - Backends:
      - Options:
          AppProtocol: kubernetes.io/h2c
        Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
    Source: TLSRoute default/tls
  - Bindings:
    - Port: 53
      Protocol: TCP
      TargetPort: 53
    Rules:
    - Backends:
      - Options:
          AppProtocol: kubernetes.io/h2c
        Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
    Source: TCPRoute default/tcp
  - Bindings:
    - Port: 53
      Protocol: UDP
      TargetPort: 53
    Rules:
    - Backends:
      - Port: "80"
        Service: default/web:80/UDP
        Source: Service default/web
        Weight: 1
    Source: UDPRoute default/udp
Verdicts:
  GRPCRoute default/rpc:
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
  Gateway default/edge:
    Status:
      conditions:
      - Accepted=True Accepted
      - Programmed=True Programmed
      listeners:
      - attachedRoutes: 1
        conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: http
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - attachedRoutes: 1
        conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: tls
        supportedKinds:
        - TLSRoute
      - attachedRoutes: 1
        conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: tcp
        supportedKinds:
        - TCPRoute
      - attachedRoutes: 1
        conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: udp
        supportedKinds:
        - UDPRoute
  TCPRoute default/on-http:
    Status:
      parents:
      - conditions:
        - Accepted=False NotAllowedByListeners, No listener of Gateway default/edge
          allows a TCPRoute from namespace default
        - ResolvedRefs=True ResolvedRefs
        - Programmed=False NotAllowedByListeners, The route is not accepted
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
          sectionName: http
  TCPRoute default/tcp:
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
  TLSRoute default/tls:
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
  UDPRoute default/udp:
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
