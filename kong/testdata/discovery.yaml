# The URLs are only compared. Nothing dials them.
- name: unready pods count, and terminating ones do not
  want: ["https://192.0.2.1:8444", "https://192.0.2.2:8444"]
  slices:
    - addressType: IPv4
      ports: [{name: proxy, port: 8000}, {name: kong-admin-tls, port: 8444}]
      endpoints:
        - {addresses: [192.0.2.1], targetRef: {kind: Pod, name: a}}
        - {addresses: [192.0.2.2], targetRef: {kind: Pod, name: b}, conditions: {ready: false}}
        - {addresses: [192.0.2.3], targetRef: {kind: Pod, name: c}, conditions: {terminating: true}}
- name: a dual-stack pod is one Kong
  want: ["https://192.0.2.1:8444", "https://[2001:db8::2]:8444"]
  slices:
    - addressType: IPv6
      ports: [{name: admin-tls, port: 8444}]
      endpoints:
        - {addresses: ["2001:db8::1"], targetRef: {kind: Pod, name: a}}
        - {addresses: ["2001:db8::2"], targetRef: {kind: Pod, name: b}}
    - addressType: IPv4
      ports: [{name: admin-tls, port: 8444}]
      endpoints: [{addresses: [192.0.2.1], targetRef: {kind: Pod, name: a}}]
- name: only pods get the config
  slices:
    - addressType: IPv4
      ports: [{name: admin-tls, port: 8444}]
      endpoints: [{addresses: [192.0.2.1]}, {addresses: [192.0.2.2], targetRef: {kind: Node, name: n}}]
- name: no port has a known name
  slices:
    - addressType: IPv4
      ports: [{port: 8444}, {name: admin, port: 8001}, {name: admin-tls}]
      endpoints: [{addresses: [192.0.2.1], targetRef: {kind: Pod, name: a}}]
- name: another Service's pods
  slices:
    - metadata: {labels: {kubernetes.io/service-name: other}}
      addressType: IPv4
      ports: [{name: admin-tls, port: 8444}]
      endpoints: [{addresses: [192.0.2.1], targetRef: {kind: Pod, name: a}}]
