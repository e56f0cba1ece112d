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
      Plugins:
      - Name: key-auth
        Source: Recipe default/two
      - Config:
          allow:
          - staff
        Name: acl
        Source: Recipe default/two
      - Name: jwt
        Source: Recipe default/from-input
    Source: HTTPRoute default/served
  - Bindings:
    - Port: 80
      Protocol: HTTP
      TargetPort: 80
    Rules:
    - Fault: Recipe default/missing was not found
      Matches:
      - Path: /
        PathType: Prefix
    - Fault: 'Recipe default/failing is broken: the tier is unknown'
      Index: 1
      Matches:
      - Path: /
        PathType: Prefix
    - Fault: 'Recipe default/undecodable is broken: cannot decode Recipe default/undecodable:
        json: cannot unmarshal array into Go struct field .spec.fail of type string'
      Index: 2
      Matches:
      - Path: /
        PathType: Prefix
    - Fault: an ExtensionRef filter must name a Recipe in the group example.com
      Index: 3
      Matches:
      - Path: /
        PathType: Prefix
    Source: HTTPRoute default/closed
Verdicts:
  HTTPRoute default/closed:
    Faults:
    - Recipe default/missing was not found
    - 'Recipe default/failing is broken: the tier is unknown'
    - 'Recipe default/undecodable is broken: cannot decode Recipe default/undecodable:
      json: cannot unmarshal array into Go struct field .spec.fail of type string'
    - an ExtensionRef filter must name a Recipe in the group example.com
    - 'Dropped Rule 3, which now fails its requests: an ExtensionRef filter must name
      a Recipe in the group example.com'
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=False InvalidPlugin, Recipe default/missing was not found
        - Programmed=False TranslationError, Recipe default/missing was not found
        - 'PartiallyInvalid=True UnsupportedValue, Dropped Rule 3, which now fails
          its requests: an ExtensionRef filter must name a Recipe in the group example.com'
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
  HTTPRoute default/served:
    Status:
      parents:
      - conditions:
        - Accepted=True Accepted
        - ResolvedRefs=True ResolvedRefs
        - Programmed=True ConfiguredInGateway
        controllerName: konghq.com/kic-gateway-controller
        parentRef:
          name: edge
  Recipe default/failing:
    Faults:
    - the tier is unknown
    Status:
      conditions:
      - Accepted=False Invalid, the tier is unknown
      - Programmed=False Invalid, the tier is unknown
  Recipe default/from-input:
    Status:
      conditions:
      - Accepted=True Accepted
      - Programmed=True Programmed
  Recipe default/nameless:
    Faults:
    - it gives a plugin with no Name
    Status:
      conditions:
      - Accepted=False Invalid, it gives a plugin with no Name
      - Programmed=False Invalid, it gives a plugin with no Name
  Recipe default/not-an-object:
    Faults:
    - 'the plugin "acl": Config is not an object'
    Status:
      conditions:
      - 'Accepted=False Invalid, the plugin "acl": Config is not an object'
      - 'Programmed=False Invalid, the plugin "acl": Config is not an object'
  Recipe default/nul:
    Faults:
    - 'the plugin "acl": Config: it has a NUL character'
    Status:
      conditions:
      - 'Accepted=False Invalid, the plugin "acl": Config: it has a NUL character'
      - 'Programmed=False Invalid, the plugin "acl": Config: it has a NUL character'
  Recipe default/panicking:
    Faults:
    - the function for Recipe panicked; the controller's log has the details
    Status:
      conditions:
      - Accepted=False Invalid, the function for Recipe panicked; the controller's
        log has the details
      - Programmed=False Invalid, the function for Recipe panicked; the controller's
        log has the details
  Recipe default/twice:
    Faults:
    - it gives two plugins named "acl"
    Status:
      conditions:
      - Accepted=False Invalid, it gives two plugins named "acl"
      - Programmed=False Invalid, it gives two plugins named "acl"
  Recipe default/two:
    Status:
      conditions:
      - Ready=True Ready
      - Accepted=True Accepted
      - Programmed=True Programmed
  Recipe default/undecodable:
    Faults:
    - 'cannot decode Recipe default/undecodable: json: cannot unmarshal array into
      Go struct field .spec.fail of type string'
    Status:
      conditions:
      - 'Accepted=False Invalid, cannot decode Recipe default/undecodable: json: cannot
        unmarshal array into Go struct field .spec.fail of type string'
      - 'Programmed=False Invalid, cannot decode Recipe default/undecodable: json:
        cannot unmarshal array into Go struct field .spec.fail of type string'
  Recipe default/unused:
    Status:
      conditions:
      - Accepted=True Accepted
