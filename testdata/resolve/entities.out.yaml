Config:
  Entities:
  - Fields:
      config:
        prefix: SETTING_
      description: Settings
      name: env
      prefix: settings
    Source: KongVault older
    Type: vaults
  - Fields:
      payload: new
    Source: KongLicense newer
    Type: licenses
  - Fields:
      uri: /me
    Plugin:
      Kind: KongPlugin
      Name: graph
      Namespace: default
    Source: KongCustomEntity default/with-parent
    Type: degraphql_routes
Verdicts:
  KongCustomEntity default/a-vault:
    Faults:
    - spec.type cannot be vaults; use a KongVault or a KongLicense
    Status:
      conditions:
      - Programmed=False Invalid, spec.type cannot be vaults; use a KongVault or a
        KongLicense
  KongCustomEntity default/no-type:
    Faults:
    - 'spec.type: "a\":[],\"routes" is not the name of one of Kong''s types of entity'
    Status:
      conditions:
      - 'Programmed=False Invalid, spec.type: "a\":[],\"routes" is not the name of
        one of Kong''s types of entity'
  KongCustomEntity default/parent-missing:
    Faults:
    - 'spec.parentRef: KongClusterPlugin graph was not found'
    Status:
      conditions:
      - 'Programmed=False Invalid, spec.parentRef: KongClusterPlugin graph was not
        found'
  KongCustomEntity default/parent-not-granted:
    Faults:
    - no ReferenceGrant allows the use of KongPlugin other/graph
    Status:
      conditions:
      - Programmed=False Invalid, no ReferenceGrant allows the use of KongPlugin other/graph
  KongCustomEntity default/with-parent:
    Status:
      conditions:
      - Programmed=True Programmed
  KongLicense newer:
    Status:
      controllers:
      - conditions:
        - Programmed=True PickedAsLatest
        controllerName: konghq.com/kong-ingress-controller
  KongLicense older:
    Status:
      controllers:
      - conditions:
        - Programmed=False ReplacedByNewer, KongLicense newer is used in its place
        controllerName: konghq.com/kong-ingress-controller
  KongVault older:
    Status:
      conditions:
      - Programmed=True Programmed
  KongVault younger:
    Faults:
    - the older KongVault older has the same prefix
    Status:
      conditions:
      - Programmed=False Invalid, the older KongVault older has the same prefix
