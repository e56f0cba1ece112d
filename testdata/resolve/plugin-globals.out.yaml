Config:
  Plugins:
  - Disabled: true
    Name: cors
    Source: KongClusterPlugin disabled
  - Config:
      origins:
      - example.com
    Name: cors
    Source: KongClusterPlugin older
Holds:
- 'the global KongClusterPlugin broken is broken: configFrom: Secret ops/cors: its
  key "missing" is missing or empty'
- 'the global KongClusterPlugin undecodable is broken: cannot decode KongClusterPlugin
  undecodable: json: cannot unmarshal string into Go struct field kongPlugin.disabled
  of type bool'
Verdicts:
  KongClusterPlugin broken:
    Faults:
    - 'configFrom: Secret ops/cors: its key "missing" is missing or empty'
    Status:
      conditions:
      - 'Programmed=False Invalid, configFrom: Secret ops/cors: its key "missing"
        is missing or empty'
  KongClusterPlugin disabled:
    Status:
      conditions:
      - Programmed=True Programmed
  KongClusterPlugin older:
    Status:
      conditions:
      - Programmed=True Programmed
  KongClusterPlugin undecodable:
    Faults:
    - 'cannot decode KongClusterPlugin undecodable: json: cannot unmarshal string
      into Go struct field kongPlugin.disabled of type bool'
  KongClusterPlugin younger:
    Faults:
    - config is not an object
    - It is not applied globally, because the older KongClusterPlugin older is a global
      cors plugin too
    Status:
      conditions:
      - Programmed=False Invalid, config is not an object; It is not applied globally,
        because the older KongClusterPlugin older is a global cors plugin too
