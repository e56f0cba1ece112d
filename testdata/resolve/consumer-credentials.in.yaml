kind: KongConsumer
metadata: {name: alice, annotations: {kubernetes.io/ingress.class: kong}}
username: alice
custom_id: "1"
credentials: [key, key, basic, hmac, jwt, oauth2, acl, mtls]
---
kind: Secret
metadata: {name: key, labels: {konghq.com/credential: key-auth}}
stringData: {key: s3cret, ttl: "60\n", unknown: ignored}
---
kind: Secret
metadata: {name: basic, labels: {konghq.com/credential: basic-auth}}
stringData: {username: alice, password: s3cret}
---
kind: Secret
metadata: {name: hmac, labels: {konghq.com/credential: hmac-auth}}
stringData: {username: alice, secret: s3cret}
---
kind: Secret
metadata: {name: jwt, labels: {konghq.com/credential: jwt}}
stringData: {key: issuer, secret: s3cret}
---
kind: Secret
metadata: {name: oauth2, labels: {konghq.com/credential: oauth2}}
stringData: {name: app, client_id: id, client_secret: s3cret, hash_secret: "true", redirect_uris: "https://a.example.com,https://b.example.com"}
---
kind: Secret
metadata: {name: acl, labels: {konghq.com/credential: acl}}
stringData: {group: staff}
---
kind: Secret
metadata: {name: mtls, labels: {konghq.com/credential: mtls-auth}}
stringData: {subject_name: alice.example.com}
---
# Each fault costs one credential.
kind: KongConsumer
metadata: {name: bob, annotations: {kubernetes.io/ingress.class: kong}}
username: bob
credentials: [key, acl, missing, unlabelled, empty, bad-ttl, bob, bob-again]
---
kind: Secret
metadata: {name: unlabelled}
stringData: {key: s3cret}
---
kind: Secret
metadata: {name: empty, labels: {konghq.com/credential: key-auth}}
stringData: {key: ""}
---
kind: Secret
metadata: {name: bad-ttl, labels: {konghq.com/credential: key-auth}}
stringData: {key: other, ttl: s3cret}
---
kind: Secret
metadata: {name: bob, labels: {konghq.com/credential: key-auth}}
stringData: {key: s3cret-too}
---
kind: Secret
metadata: {name: bob-again, labels: {konghq.com/credential: key-auth}}
stringData: {key: s3cret-too}
---
# Without its group it would pass a deny list.
kind: KongConsumer
metadata: {name: carol, annotations: {kubernetes.io/ingress.class: kong}}
username: carol
credentials: [no-group]
---
kind: Secret
metadata: {name: no-group, labels: {konghq.com/credential: acl}}
stringData: {groups: banned}
