Verdicts:
  KongCustomEntity default/ours:
    Faults:
    - this proxy does not support KongCustomEntity
    Status:
      conditions:
      - Programmed=False Invalid, this proxy does not support KongCustomEntity
  KongLicense enabled:
    Faults:
    - this proxy does not support KongLicense
    Status:
      controllers:
      - conditions:
        - Programmed=False Invalid, this proxy does not support KongLicense
        controllerName: konghq.com/kong-ingress-controller
  KongVault ours:
    Faults:
    - this proxy does not support KongVault
    Status:
      conditions:
      - Programmed=False Invalid, this proxy does not support KongVault
