Config:
  Endpoints:
  - Service: default/web:80/TCP
  Listeners:
  - Port: 80
    Protocol: HTTP
    TargetPort: 80
  Routes:
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Backends:
      - Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Matches:
      - Path: /
        PathType: Prefix
    - Backends:
      - Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Fault: the filter "RequestMirror" is not supported; remove it
      Index: 1
      Matches:
      - Path: /mirror
        PathType: Prefix
    Source: HTTPRoute default/partly
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Backends:
      - Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Fault: this proxy cannot rewrite
      Matches:
      - Path: /
        PathType: Prefix
      Rewrite:
        hostname: inner.test
    Source: HTTPRoute default/wholly
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Backends:
      - Port: "80"
        Service: default/web:80/TCP
        Source: Service default/web
        Weight: 1
      Matches:
      - Path: /
        PathType: Prefix
    Source: HTTPRoute default/refused
Verdicts:
  HTTPRoute default/partly:
    Faults:
    - 'Dropped Rule 1, which now fails its requests: the filter "RequestMirror" is
      not supported; remove it'
    - 'Dropped Rule 2, match 0: this proxy cannot match queries'
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Programmed=True ConfiguredInGateway
        - 'PartiallyInvalid=True UnsupportedValue, Dropped Rule 1, which now fails
          its requests: the filter "RequestMirror" is not supported; remove it; Dropped
          Rule 2, match 0: this proxy cannot match queries'
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
  HTTPRoute default/refused:
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Programmed=False TranslationError, the proxy said no
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
  HTTPRoute default/undecodable:
    Faults:
    - 'cannot decode HTTPRoute default/undecodable: json: cannot unmarshal number
      into Go struct field HTTPRouteSpec.spec.rules of type []v1.HTTPRouteRule'
  HTTPRoute default/wholly:
    Faults:
    - 'Dropped Rule 0, which now fails its requests: this proxy cannot rewrite'
    Status:
      parents:
      - conditions:
        - 'Accepted=False UnsupportedValue, Dropped Rule 0, which now fails its requests:
          this proxy cannot rewrite'
        - ResolvedRefs=True ResolvedRefs
        - Programmed=False UnsupportedValue, The route is not accepted
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
