Config:
  Gateways:
  - Class: kong
    Listeners:
    - Name: http
      Port: 80
      Protocol: HTTP
      Source: Gateway default/edge
      TargetPort: 80
    Parameters:
      Kind: Service
      Name: web
      Namespace: default
    Source: Gateway default/edge
  - Class: refused
    Listeners:
    - Name: http
      Port: 81
      Protocol: HTTP
      Source: Gateway default/idle
      TargetPort: 81
    Parameters:
      Kind: Service
      Name: source
      Namespace: default
    Source: Gateway default/idle
  Listeners:
  - Port: 80
    Protocol: HTTP
    TargetPort: 80
  - Port: 81
    Protocol: HTTP
    TargetPort: 81
Verdicts:
  Gateway default/edge:
    Status:
      conditions:
      - Accepted=True Accepted
      - Programmed=True Programmed
      listeners:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: http
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
  Gateway default/idle:
    Faults:
    - 'listener "http": GatewayClass refused is not accepted: Service default/source:
      it has no ports'
    Status:
      conditions:
      - 'Accepted=False InvalidParameters, GatewayClass refused is not accepted: Service
        default/source: it has no ports'
      - 'Programmed=False Invalid, GatewayClass refused is not accepted: Service default/source:
        it has no ports'
      listeners:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - 'Programmed=False Invalid, GatewayClass refused is not accepted: Service
          default/source: it has no ports'
        name: http
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
  GatewayClass kong:
    Status:
      conditions:
      - Accepted=True Accepted
      supportedFeatures:
      - name: Gateway
  GatewayClass missing:
    Status:
      conditions:
      - 'Accepted=False InvalidParameters, Service default/gone: not found'
      supportedFeatures:
      - name: Gateway
  GatewayClass other-kind:
    Status:
      conditions:
      - Accepted=False InvalidParameters, The parametersRef must name a Service in
        the group ""
      supportedFeatures:
      - name: Gateway
  GatewayClass refused:
    Status:
      conditions:
      - 'Accepted=False InvalidParameters, Service default/source: it has no ports'
      supportedFeatures:
      - name: Gateway
