Config:
  Listeners:
  - Hostname: public.example
    Port: 80
    Protocol: HTTP
    TargetPort: 80
  - Hostname: internal.example
    Port: 80
    Protocol: HTTP
    TargetPort: 80
  - Hostname: public.example
    Port: 8080
    Protocol: HTTP
    TargetPort: 8080
  - Hostname: team.example
    Port: 80
    Protocol: HTTP
    TargetPort: 80
  - Hostname: broken.example
    Port: 80
    Protocol: HTTP
    TargetPort: 80
  Routes:
  - Bindings:
    - Hostname: public.example
      Hostnames:
      - public.example
      Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Matches:
      - Path: /
        PathType: Prefix
      Plugins:
      - Default: true
        Name: key-auth
        Source: Rule default/rule
      - Default: true
        Name: rate-limiting
        Source: Rule default/gateway
    Source: HTTPRoute default/served
  - Bindings:
    - Hostname: internal.example
      Hostnames:
      - internal.example
      Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Matches:
      - Path: /
        PathType: Prefix
      Plugins:
      - Default: true
        Name: rate-limiting
        Source: Rule default/gateway
    Source: HTTPRoute default/served
  - Bindings:
    - Hostname: public.example
      Hostnames:
      - public.example
      Port: 8080
      Protocol: HTTP
      TargetPort: 8080
    Rules:
    - Matches:
      - Path: /
        PathType: Prefix
      Plugins:
      - Default: true
        Name: rate-limiting
        Source: Rule default/gateway
      - Default: true
        Name: key-auth
        Source: Rule default/rule
    Source: HTTPRoute default/served
  - Bindings:
    - Hostname: team.example
      Hostnames:
      - team.example
      Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Matches:
      - Path: /
        PathType: Prefix
      Plugins:
      - Default: true
        Name: rate-limiting
        Source: Rule default/route
    Source: HTTPRoute default/served
  - Bindings:
    - Hostname: broken.example
      Hostnames:
      - broken.example
      Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Fault: 'Rule default/service is broken: the function for Rule panicked; the
        controller''s log has the details'
      Matches:
      - Path: /
        PathType: Prefix
      Plugins:
      - Default: true
        Name: rate-limiting
        Source: Rule default/route
    Source: HTTPRoute default/served
Verdicts:
  Gateway default/edge:
    Status:
      attachedListenerSets: 1
      conditions:
      - Accepted=True Accepted
      - Programmed=True Programmed
      listeners:
      - attachedRoutes: 1
        conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: public
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - attachedRoutes: 1
        conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: internal
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - attachedRoutes: 1
        conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: public-too
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
  HTTPRoute default/served:
    Faults:
    - 'Rule default/service is broken: the function for Rule panicked; the controller''s
      log has the details'
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - 'ResolvedRefs=False InvalidPolicy, Rule default/service is broken: the function
          for Rule panicked; the controller''s log has the details'
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
      - conditions:
        - Accepted=True Accepted
        - 'ResolvedRefs=False InvalidPolicy, Rule default/service is broken: the function
          for Rule panicked; the controller''s log has the details'
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          kind: ListenerSet
          name: team
          sectionName: public
      - conditions:
        - Accepted=True Accepted
        - 'ResolvedRefs=False InvalidPolicy, Rule default/service is broken: the function
          for Rule panicked; the controller''s log has the details'
        - 'Programmed=False TranslationError, Rule default/service is broken: the
          function for Rule panicked; the controller''s log has the details'
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          kind: ListenerSet
          name: team
          sectionName: broken
    Warnings:
    - The policies and plugins of listener "public" of default/edge apply on listener
      "public-too" of default/edge too, since the proxy cannot tell their requests
      apart
  ListenerSet default/team:
    Status:
      conditions:
      - Accepted=True Accepted
      - Programmed=True Programmed
      listeners:
      - attachedRoutes: 1
        conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: public
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
      - attachedRoutes: 1
        conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Conflicted=False NoConflicts
        - Programmed=True Programmed
        name: broken
        supportedKinds:
        - HTTPRoute
        - GRPCRoute
  Rule default/gateway:
    Status:
      ancestors:
      - ancestorRef:
          group: gateway.networking.k8s.io
          kind: Gateway
          name: edge
          namespace: default
        conditions:
        - Accepted=True Accepted
        - Programmed=True Programmed
        controllerName: konghq.com/kic-gateway-controller
  Rule default/route:
    Status:
      ancestors:
      - ancestorRef:
          group: gateway.networking.k8s.io
          kind: Gateway
          name: edge
          namespace: default
        conditions:
        - Accepted=True Accepted
        - Programmed=True Programmed
        controllerName: konghq.com/kic-gateway-controller
  Rule default/rule:
    Status:
      ancestors:
      - ancestorRef:
          group: gateway.networking.k8s.io
          kind: Gateway
          name: edge
          namespace: default
        conditions:
        - Accepted=True Accepted
        - Programmed=True Programmed
        controllerName: konghq.com/kic-gateway-controller
  Rule default/service:
    Faults:
    - the function for Rule panicked; the controller's log has the details
    Status:
      ancestors:
      - ancestorRef:
          group: gateway.networking.k8s.io
          kind: Gateway
          name: edge
          namespace: default
        conditions:
        - Accepted=False Invalid, the function for Rule panicked; the controller's
          log has the details
        - Programmed=False Invalid, the function for Rule panicked; the controller's
          log has the details
        controllerName: konghq.com/kic-gateway-controller
