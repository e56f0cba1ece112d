Config:
  Consumers:
  - Plugins:
    - Name: rate-limiting
      Source: KongPlugin default/limit
    Source: KongConsumer default/alice
    Username: alice
  Endpoints:
  - Service: default/web:80/TCP
  - Service: default/logged:80/TCP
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
      - Options:
          Plugins:
          - Name: udp-log
            Source: KongPlugin ops/log
        Port: "80"
        Service: default/logged:80/TCP
        Source: Service default/logged
        Weight: 1
      Matches:
      - Path: /
        PathType: Prefix
      Plugins:
      - Name: prometheus
        Source: KongClusterPlugin shared
    - Backends:
      - Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Index: 1
      Matches:
      - Path: /
        PathType: Prefix
      Plugins:
      - Name: prometheus
        Source: KongClusterPlugin shared
      - Config:
          key_names:
          - token
        InstanceName: front-door
        Name: key-auth
        Ordering:
          before:
            access:
            - acl
        PlainFields:
        - key_names
        Protocols:
        - https
        Source: KongPlugin default/auth
    Source: HTTPRoute default/route
Verdicts:
  HTTPRoute default/route:
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
  KongClusterPlugin shared:
    Status:
      conditions:
      - Programmed=True Programmed
  KongConsumer default/alice:
    Status:
      conditions:
      - Programmed=True Programmed
  KongPlugin default/auth:
    Status:
      conditions:
      - Programmed=True Programmed
  KongPlugin default/limit:
    Status:
      conditions:
      - 'Programmed=False Invalid, config.minute: expected a number'
  KongPlugin ops/log:
    Status:
      conditions:
      - Programmed=True Programmed
