Config:
  Consumers:
  - Credentials:
    - Config:
        key: s3cret
        ttl: 60
      Source: Secret default/key
      Type: key-auth
    - Config:
        password: s3cret
        username: alice
      Source: Secret default/basic
      Type: basic-auth
    - Config:
        secret: s3cret
        username: alice
      Source: Secret default/hmac
      Type: hmac-auth
    - Config:
        algorithm: HS256
        key: issuer
        secret: s3cret
      Source: Secret default/jwt
      Type: jwt
    - Config:
        client_id: id
        client_secret: s3cret
        hash_secret: true
        name: app
        redirect_uris:
        - https://a.example.com
        - https://b.example.com
      Source: Secret default/oauth2
      Type: oauth2
    - Config:
        group: staff
      Source: Secret default/acl
      Type: acl
    - Config:
        subject_name: alice.example.com
      Source: Secret default/mtls
      Type: mtls-auth
    CustomID: "1"
    Source: KongConsumer default/alice
    Username: alice
  - Credentials:
    - Config:
        group: staff
      Source: Secret default/acl
      Type: acl
    - Config:
        key: s3cret-too
      Source: Secret default/bob
      Type: key-auth
    Source: KongConsumer default/bob
    Username: bob
Verdicts:
  KongConsumer default/alice:
    Status:
      conditions:
      - Programmed=True Programmed
  KongConsumer default/bob:
    Faults:
    - 'Secret default/empty: its key "key" is missing or empty'
    - 'Secret default/bad-ttl: its key "ttl" is not a number of seconds'
    - Secret default/missing was not found
    - 'Secret default/unlabelled: its label konghq.com/credential must be one of key-auth,
      basic-auth, hmac-auth, jwt, oauth2, acl, mtls-auth'
    - Secret default/key is not used, because the older KongConsumer default/alice
      has the same key-auth key
    - Secret default/bob-again is not used, because an earlier credential has the
      same key-auth key
    Status:
      conditions:
      - 'Programmed=False Invalid, Secret default/empty: its key "key" is missing
        or empty; Secret default/bad-ttl: its key "ttl" is not a number of seconds;
        Secret default/missing was not found; Secret default/unlabelled: its label
        konghq.com/credential must be one of key-auth, basic-auth, hmac-auth, jwt,
        oauth2, acl, mtls-auth; Secret default/key is not used, because the older
        KongConsumer default/alice has the same key-auth key; Secret default/bob-again
        is not used, because an earlier credential has the same key-auth key'
  KongConsumer default/carol:
    Faults:
    - 'Secret default/no-group: its key "group" is missing or empty'
    Status:
      conditions:
      - 'Programmed=False Invalid, Secret default/no-group: its key "group" is missing
        or empty'
