Config:
  Listeners:
  - Port: 80
    Protocol: HTTP
    TargetPort: 80
Verdicts:
  Gateway default/edge:
    Faults:
    - 'listener "http": GatewayClass with-parameters is not accepted: Konglet takes
      no parameters; remove the parametersRef to Tuning "fast"'
    Status:
      conditions:
      - 'Accepted=False InvalidParameters, GatewayClass with-parameters is not accepted:
        Konglet takes no parameters; remove the parametersRef to Tuning "fast"'
      - 'Programmed=False Invalid, GatewayClass with-parameters is not accepted: Konglet
        takes no parameters; remove the parametersRef to Tuning "fast"'
      listeners:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - 'Programmed=False Invalid, GatewayClass with-parameters is not accepted:
          Konglet takes no parameters; remove the parametersRef to Tuning "fast"'
        name: http
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
  GatewayClass kong:
    Status:
      conditions:
      - Accepted=True Accepted (generation 3)
      - SupportedVersion=True SupportedVersion (generation 3), The Gateway API CRDs
        have the bundle versions ["v1.6.3"]; v1.1 to v1.6 are supported
  GatewayClass with-parameters:
    Status:
      conditions:
      - Accepted=False InvalidParameters, Konglet takes no parameters; remove the
        parametersRef to Tuning "fast"
      - SupportedVersion=True SupportedVersion, The Gateway API CRDs have the bundle
        versions ["v1.6.3"]; v1.1 to v1.6 are supported
