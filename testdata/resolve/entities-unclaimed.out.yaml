Verdicts:
  KongCustomEntity default/ours:
    Faults:
    - KongCustomEntity is not supported
    Status:
      conditions:
      - Programmed=False Invalid, KongCustomEntity is not supported
  KongLicense enabled:
    Faults:
    - KongLicense is not supported
    Status:
      controllers:
      - conditions:
        - Programmed=False Invalid, KongLicense is not supported
        controllerName: konghq.com/kong-ingress-controller
  KongVault ours:
    Faults:
    - KongVault is not supported
    Status:
      conditions:
      - Programmed=False Invalid, KongVault is not supported
