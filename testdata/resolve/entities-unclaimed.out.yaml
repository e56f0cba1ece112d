Verdicts:
  KongCustomEntity default/ours:
    Faults:
    - KongCustomEntity is not supported; the entity does not reach Kong
  KongLicense enabled:
    Faults:
    - KongLicense is not supported; give Kong the licence in KONG_LICENSE_DATA
  KongVault ours:
    Faults:
    - KongVault is not supported; configure the vault in Kong's environment
