Config:
  ConsumerGroups:
  - Name: gold
    Plugins:
    - Name: rate-limiting
      Source: KongPlugin default/limit
    Source: KongConsumerGroup default/gold
  Consumers:
  - CustomID: "1"
    Groups:
    - gold
    Source: KongConsumer default/alice
    Username: alice
  WithheldPlugins:
  - Name: rate-limiting
    Source: KongPlugin default/limit
  - Name: rate-limiting
    Source: KongPlugin default/limit
Verdicts:
  KongConsumer default/alice:
    Status:
      conditions:
      - Programmed=True Programmed
  KongConsumer default/bob:
    Faults:
    - The older KongConsumer default/unguarded has the same username
    Status:
      conditions:
      - Programmed=False Invalid, The older KongConsumer default/unguarded has the
        same username
  KongConsumer default/carol:
    Faults:
    - KongConsumerGroup default/broken is not served
    Status:
      conditions:
      - Programmed=False Invalid, KongConsumerGroup default/broken is not served
  KongConsumer default/nameless:
    Faults:
    - It needs a username or a custom_id
    Status:
      conditions:
      - Programmed=False Invalid, It needs a username or a custom_id
  KongConsumer default/same-id:
    Faults:
    - The older KongConsumer default/alice has the same custom_id
    Status:
      conditions:
      - Programmed=False Invalid, The older KongConsumer default/alice has the same
        custom_id
  KongConsumer default/undecodable:
    Faults:
    - 'cannot decode KongConsumer default/undecodable: json: cannot unmarshal array
      into Go struct field kongConsumer.username of type string'
  KongConsumer default/unguarded:
    Faults:
    - KongPlugin default/missing was not found, nor a KongClusterPlugin of that name
      in the class "kong"
    Status:
      conditions:
      - Programmed=False Invalid, KongPlugin default/missing was not found, nor a
        KongClusterPlugin of that name in the class "kong"
  KongConsumer other/alice:
    Faults:
    - The older KongConsumer default/alice has the same username
    Status:
      conditions:
      - Programmed=False Invalid, The older KongConsumer default/alice has the same
        username
  KongConsumer other/dave:
    Faults:
    - KongConsumerGroup other/gold is not served
    Status:
      conditions:
      - Programmed=False Invalid, KongConsumerGroup other/gold is not served
  KongConsumerGroup default/broken:
    Faults:
    - KongPlugin default/missing was not found, nor a KongClusterPlugin of that name
      in the class "kong"
    Status:
      conditions:
      - Programmed=False Invalid, KongPlugin default/missing was not found, nor a
        KongClusterPlugin of that name in the class "kong"
  KongConsumerGroup default/gold:
    Status:
      conditions:
      - Programmed=True Programmed
  KongConsumerGroup other/gold:
    Faults:
    - The older KongConsumerGroup default/gold has the same consumer group name
    Status:
      conditions:
      - Programmed=False Invalid, The older KongConsumerGroup default/gold has the
        same consumer group name
  KongPlugin default/limit:
    Status:
      conditions:
      - Programmed=True Programmed
