# A link that is slow, dead or failing. loop_state_test.go says what the fields mean.
# The server in memory cannot stream a list, which costs each kind one more round trip.

- name: it starts in six round trips
  steps:
    - {delay: {"*": 3.5s}, wait: 21s, ready: true}
    - {wait: 1m, lists: 0, leads: true}
    - {watches: {resources: close}, lists: 0}

- name: it follows a link that turns slow
  steps:
    - {}
    - {delay: {"*": 3.5s}, wait: 40s}
    - {wait: 1m, lists: 0}

- name: a dead link is noticed within five seconds, and its return within two
  steps:
    - {}
    - {delay: {"*": 1h}, watches: {resources: mute}, wait: 5s, behind: ["the API server sent nothing for 3s"]}
    - {wait: 5m, mostRequests: 301, behind: [unreachable]}
    - {delay: {}, wait: 2s}

- name: a server that answers 500 gets one request a second
  steps:
    - {}
    - {fail: ["*"], watches: {resources: reset}, wait: 5s, behind: [unreachable]}
    - {wait: 5m, mostRequests: 301, behind: [unreachable]}
    - {fail: [], wait: 2s}

- name: so does one that fails from the start
  steps:
    - {fail: ["*"], wait: 1s, behind: [unreachable]}
    - {wait: 5m, mostRequests: 301, ready: false, behind: [unreachable]}
    - {fail: [], wait: 3s, ready: true}

- name: and one that has lost etcd, whose discovery still works
  steps:
    - {}
    - {fail: [resources], watches: {resources: reset}, wait: 5s, behind: [unreachable]}
    - {wait: 5m, mostRequests: 301, behind: [unreachable]}
    - {fail: [], wait: 2s}

- name: kinds that fail share one list a second, and come back together
  steps:
    - {}
    - fail: [services, secrets, configmaps, ingresses, httproutes, kongplugins]
      watches: {resources: reset}
      wait: 5s
      behind: ["Service, Secret, ConfigMap, HTTPRoute, Ingress, KongPlugin"]
    - {wait: 1m, mostLists: 60, behind: [Service]}
    - {fail: [], wait: 3s}
