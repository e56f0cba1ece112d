Config:
  CACertificates:
  - ID: 11111111-1111-4111-8111-111111111111
    NotAfter: "2100-01-01T00:00:00Z"
    PEM: $CA_a
    Source: Secret default/ca
  - ID: 22222222-2222-4222-8222-222222222222
    NotAfter: "2100-01-01T00:00:00Z"
    PEM: $CA_b
    Source: ConfigMap default/ca
  ServerNames:
  - Certificate:
      Chain: $CERT_b
      Key: $KEY_b
      Source: Secret default/b
    Name: '*.example.com'
    Source: Ingress default/younger
  - Certificate:
      Chain: $CERT_a
      Key: $KEY_a
      Source: Secret default/a
    Name: shop.example.com
    Source: Ingress default/older
Verdicts:
  Ingress default/younger:
    Faults:
    - Secret default/b is not served, because its tls entry lacks hosts
    - 'Secret default/missing: not found'
    - the server name "shop.example.com" is served with the certificate of Ingress
      default/older, which claimed it first
  Secret default/no-ca:
    Faults:
    - 'Secret default/no-ca: PEM block 1 is not a CA''s certificate'
  Secret default/no-id:
    Faults:
    - It lacks the key id, by which plugins name the certificate
