Config:
  Endpoints:
  - Service: default/db:53/TCP
  - Service: default/db:53/UDP
  Routes:
  - Bindings:
    - Port: 9000
      Protocol: TCP
      TargetPort: 9000
    Rules:
    - Backends:
      - Port: "53"
        Service: default/db:53/TCP
        Source: Service default/db
        Weight: 1
    Source: TCPIngress default/tcp
  - Bindings:
    - Port: 5432
      Protocol: TCP
      TargetPort: 9001
    Rules:
    - Backends:
      - Port: "53"
        Service: default/db:53/TCP
        Source: Service default/db
        Weight: 1
      Index: 1
    Source: TCPIngress default/tcp
  - Bindings:
    - Hostnames:
      - db.example.com
      Port: 9443
      Protocol: TLS
      TargetPort: 9443
    Rules:
    - Backends:
      - Port: "53"
        Service: default/db:53/TCP
        Source: Service default/db
        Weight: 1
      Index: 2
    Source: TCPIngress default/tcp
  - Bindings:
    - Port: 9443
      Protocol: TLS
      TargetPort: 9443
    Rules:
    - Backends:
      - Port: "53"
        Source: Service default/missing
        Weight: 1
      Index: 3
    Source: TCPIngress default/tcp
  - Bindings:
    - Port: 9053
      Protocol: UDP
      TargetPort: 9053
    Rules:
    - Backends:
      - Port: "53"
        Service: default/db:53/UDP
        Source: Service default/db
        Weight: 1
    Source: UDPIngress default/udp
  ServerNames:
  - Certificate:
      Chain: $CERT_a
      Key: $KEY_a
      Source: Secret default/a
    Name: db.example.com
    Source: TCPIngress default/tcp
Verdicts:
  TCPIngress default/tcp:
    Faults:
    - Service default/missing was not found
    - 'Dropped Rule 4: The proxy listens for TLS on [9443], not on 9001; add that
      port, or map 9001 to one of them in the publish Service'
    - 'Dropped Rule 5: The proxy listens for TCP on [9000 9001], not on 7; add that
      port, or map 7 to one of them in the publish Service'
    - 'Dropped Rule 6: 0 is not a port'
    Status:
      loadBalancer:
        ingress:
        - ip: 192.0.2.1
  UDPIngress default/nowhere:
    Faults:
    - 'Dropped Rule 0: The proxy listens for UDP on [9053], not on 9000; add that
      port, or map 9000 to one of them in the publish Service'
  UDPIngress default/udp:
    Status:
      loadBalancer:
        ingress:
        - ip: 192.0.2.53
