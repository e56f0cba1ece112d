# When new routes must wait. loop_state_test.go says what the fields mean.
# A step with no `behind` wants nothing to be behind.

- name: an ordinary renewal lists nothing, and holds only until the watch has replayed
  steps:
    - {}
    - {watches: {services: close}, wait: 50ms, behind: ["waiting for Service (catching up)"]}
    - {wait: 100ms, lists: 0}
    - {wait: 5s}
    - {watches: {resources: close}, lists: 0}

- name: a slow renewal is a gap
  route: HTTPRoute default/new
  guards: [Service default/guarded]
  steps:
    - {}
    - delay: {services: 2s}
      watches: {services: close}
      apply:
        - &service {apiVersion: v1, kind: Service, metadata: {name: guarded}}
        - &route {apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: new}}
      wait: 3s
      behind: ["waiting for Service (catching up)"]
    - {}

- name: an expired watch lists its own kind again, and no other
  route: HTTPRoute default/new
  guards: [Service default/guarded]
  steps:
    - {}
    - {watches: {services: expire}, apply: [*service, *route], lists: 1}

- name: after an outage, the slowest list is waited for
  route: HTTPRoute default/new
  guards: [Service default/guarded, BackendTLSPolicy default/tls]
  steps:
    - {}
    - {offline: true, behind: [unreachable]}
    - delay: {services: 2s, backendtlspolicies: 4s}
      apply:
        - *service
        - &policy {apiVersion: gateway.networking.k8s.io/v1, kind: BackendTLSPolicy, metadata: {name: tls}}
        - *route
      offline: false
      wait: 3s
      behind: ["waiting for Service, BackendTLSPolicy (catching up)"]
    - {}

- name: a list that is older than the routes' list is not enough
  route: HTTPRoute default/new
  guards: [Service default/guarded]
  steps:
    - {}
    - {offline: true, behind: [unreachable]}
    - {delay: {services: 5s}, offline: false, wait: 3s, behind: [Service]}
    - {apply: [*service, *route]}

- name: a watch that is lost puts in doubt one that has noticed nothing
  route: HTTPRoute default/new
  guards: [Service default/guarded]
  steps:
    - {}
    - {watches: {services: mute, httproutes: reset}, apply: [*service, *route]}

- name: a guarded route of another kind is waited for too
  route: Ingress default/broad
  guards: [HTTPRoute default/new]
  steps:
    - {}
    - delay: {httproutes: 3s}
      watches: {resources: reset}
      apply:
        - *route
        - &ingress {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: broad}}

- name: endpoints are not waited for
  steps:
    - {}
    - {delay: {endpointslices: 1m}, watches: {resources: reset}, wait: 5s}

- name: a late CRD is behind from the moment that it is seen
  without: [plugins]
  route: Ingress default/broad
  guards: [KongClusterPlugin everywhere]
  steps:
    - {}
    - install: [plugins]
      apply: [&global {apiVersion: configuration.konghq.com/v1, kind: KongClusterPlugin, metadata: {name: everywhere}}]
      wait: 1ms
      behind: [KongClusterPlugin]
    - {apply: [*ingress]}

- name: when a kind arrives, the absence of the others is confirmed by a later poll
  without: [gateway-api, policies, plugins]
  route: HTTPRoute default/new
  guards: [KongClusterPlugin everywhere]
  steps:
    # Without the watch of CRDs, only a poll can find the plugins. The routes' list fails
    # until just after a poll, and so comes before the next.
    - {forbid: [CustomResourceDefinition]}
    - {install: [gateway-api], fail: [httproutes], behind: ["HTTPRoute ("]}
    - {delay: {"*": 2s, resources: 0s}, wait: 10s, behind: ["HTTPRoute ("]}
    - {install: [plugins], apply: [*global, *route], fail: []}

- name: a CRD that is installed during an outage
  without: [plugins]
  route: Ingress default/broad
  guards: [KongClusterPlugin everywhere]
  steps:
    - {forbid: [CustomResourceDefinition]}
    - {offline: true, behind: [unreachable]}
    - {install: [plugins], apply: [*global, *ingress], delay: {"*": 2s, resources: 0s}, offline: false}

- name: a CRD with no readable version holds routes if its kind could guard them
  without: [plugins]
  steps:
    - {}
    - {install: [unreadable-routes]}
    - install: [unreadable-plugins]
      behind: ["waiting for KongClusterPlugin (unreachable: the CRD kongclusterplugins.configuration.konghq.com serves none"]
    - {install: [plugins]}

- name: Gateway API is granted late, and its policies are the last to be listed
  route: HTTPRoute default/new
  guards: [BackendTLSPolicy default/tls]
  steps:
    - {forbid: &gatewayAPI [GatewayClass, Gateway, HTTPRoute, BackendTLSPolicy], apply: [*policy, *route], ready: true}
    - {allow: *gatewayAPI, delay: {backendtlspolicies: 3s}}

- name: Gateways are granted and their policies are not
  steps:
    - {forbid: *gatewayAPI}
    - allow: [GatewayClass, Gateway, HTTPRoute]
      behind: ["waiting for BackendTLSPolicy (forbidden: missing permission to list backendtlspolicies"]
    - {allow: [BackendTLSPolicy]}

- name: a kind that was skipped holds nothing, even after an outage
  steps:
    - {forbid: [KongPlugin], ready: true}
    - {offline: true, behind: [unreachable]}
    - {offline: false}

- name: a kind that turns forbidden holds routes if it could guard them
  steps:
    - {}
    - {forbid: [HTTPRoute, EndpointSlice], watches: {httproutes: close, endpointslices: close}}
    - forbid: [KongClusterPlugin]
      watches: {kongclusterplugins: close}
      behind: ["waiting for KongClusterPlugin (forbidden: missing permission to list kongclusterplugins"]
    - {allow: [KongClusterPlugin], wait: 4s}

- name: a kind of route that keeps failing holds new routes, and has no other kind listed again
  steps:
    - {}
    - {fail: [httproutes], watches: {httproutes: reset}, wait: 5s, behind: ["HTTPRoute ("]}
    - {mostLists: 30, behind: ["HTTPRoute ("]}

- name: the first config waits for a kind that may just have been granted
  steps:
    - {forbid: [Service, Ingress], ready: false, behind: ["Service (forbidden"]}
    - {allow: [Service, Ingress], delay: {ingresses: 10s}, wait: 8s, ready: false, behind: ["Ingress (catching up)"]}
    - {ready: true}

- name: or until it is refused again
  steps:
    - {forbid: [Service, Ingress], ready: false, behind: ["Service (forbidden"]}
    - {allow: [Service], wait: 4s, ready: true}
