Config:
  Endpoints:
  - Service: default/web:80/TCP
  - Service: default/guarded:80/TCP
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
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Fault: no ReferenceGrant allows the use of KongPlugin ops/log
      Matches:
      - Path: /
        PathType: Prefix
    Source: HTTPRoute default/ungranted
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Fault: 'KongPlugin default/auth is broken: cannot decode KongPlugin default/auth:
        json: cannot unmarshal string into Go struct field kongPlugin.protocols of
        type []string'
      Matches:
      - Path: /
        PathType: Prefix
    - Fault: 'KongPlugin default/broken is broken: configFrom: Secret default/missing:
        not found'
      Index: 1
      Matches:
      - Path: /
        PathType: Prefix
    - Backends:
      - Port: "80"
        Service: default/guarded:80/TCP
        Source: Service default/guarded
        Weight: 1
      Fault: 'Service default/guarded: konghq.com/plugins: KongPlugin default/theirs
        was not found, nor a KongClusterPlugin of that name in the class "kong"'
      Index: 2
      Matches:
      - Path: /
        PathType: Prefix
    - Backends:
      - Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Index: 3
      Matches:
      - Path: /
        PathType: Prefix
    Source: HTTPRoute default/route
  - Bindings:
    - Port: 9000
      Protocol: TCP
      TargetPort: 9000
    Rules:
    - Backends:
      - Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Fault: KongPlugin default/missing was not found, nor a KongClusterPlugin of
        that name in the class "kong"
    Source: TCPIngress default/tcp
Verdicts:
  HTTPRoute default/route:
    Faults:
    - 'KongPlugin default/auth is broken: cannot decode KongPlugin default/auth: json:
      cannot unmarshal string into Go struct field kongPlugin.protocols of type []string'
    - 'KongPlugin default/broken is broken: configFrom: Secret default/missing: not
      found'
    - 'Service default/guarded: konghq.com/plugins: KongPlugin default/theirs was
      not found, nor a KongClusterPlugin of that name in the class "kong"'
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - 'ResolvedRefs=False InvalidPlugin, KongPlugin default/auth is broken: cannot
          decode KongPlugin default/auth: json: cannot unmarshal string into Go struct
          field kongPlugin.protocols of type []string'
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
  HTTPRoute default/ungranted:
    Faults:
    - no ReferenceGrant allows the use of KongPlugin ops/log
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=False RefNotPermitted, no ReferenceGrant allows the use of
          KongPlugin ops/log
        - Programmed=False TranslationError, no ReferenceGrant allows the use of KongPlugin
          ops/log
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
  KongPlugin default/auth:
    Faults:
    - 'cannot decode KongPlugin default/auth: json: cannot unmarshal string into Go
      struct field kongPlugin.protocols of type []string'
  KongPlugin default/broken:
    Faults:
    - 'configFrom: Secret default/missing: not found'
    Status:
      conditions:
      - 'Programmed=False Invalid, configFrom: Secret default/missing: not found'
  KongPlugin default/disabled:
    Faults:
    - 'configFrom: Secret default/missing: not found'
    Status:
      conditions:
      - 'Programmed=False Invalid, configFrom: Secret default/missing: not found'
  Service default/guarded:
    Faults:
    - 'konghq.com/plugins: KongPlugin default/theirs was not found, nor a KongClusterPlugin
      of that name in the class "kong"'
  TCPIngress default/tcp:
    Faults:
    - KongPlugin default/missing was not found, nor a KongClusterPlugin of that name
      in the class "kong"
