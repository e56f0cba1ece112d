# Each request is sent once for each of `statuses`, which are Kong's, starting
# from an empty config. The hashes in /status are compared each time. `size` pads
# the body with spaces, and <leaf>, <ca> and the like stand for PEM.
- name: JSON as text/yaml
  path: /config?check_hash=1&flatten_errors=1
  contentType: text/yaml
  body: '{"_format_version":"3.0","upstreams":[{"name":"u"}]}'
  statuses: [201, 304]
- name: YAML
  path: /config?check_hash=1&flatten_errors=1
  contentType: application/yaml
  body: '{_format_version: "3.0", upstreams: [{name: u}]}'
  statuses: [201, 304]
- name: content type with a charset
  path: /config?check_hash=1&flatten_errors=1
  contentType: text/yaml; charset=utf-8
  body: '{"_format_version":"3.0","upstreams":[{"name":"u"}]}'
  statuses: [201, 304]
- name: JSON as JSON
  path: /config?check_hash=1&flatten_errors=1
  contentType: application/json
  body: '{"_format_version":"3.0","upstreams":[{"name":"u"}]}'
  randomHash: true
  statuses: [201, 201]
- name: text wrapped in JSON
  path: /config?check_hash=1&flatten_errors=1
  contentType: application/json
  body: '{"config": "{\"_format_version\":\"3.0\",\"upstreams\":[{\"name\":\"u\"}]}"}'
  statuses: [201, 304]
- name: JSON without a format version
  path: /config?check_hash=1&flatten_errors=1
  contentType: application/json
  body: '{"upstreams":[{"name":"u"}]}'
  statuses: [400]
- name: broken JSON
  path: /config?check_hash=1&flatten_errors=1
  contentType: application/json
  body: '{'
  statuses: [400]
- name: form
  path: /config?check_hash=1&flatten_errors=1
  contentType: application/x-www-form-urlencoded
  body: 'config={"_format_version":"3.0","upstreams":[{"name":"u"}]}'
  statuses: [201, 304]
- name: multipart form
  path: /config?check_hash=1&flatten_errors=1
  contentType: multipart/form-data; boundary=b
  body: "--b\r\nContent-Disposition: form-data; name=\"config\"\r\n\r\n{\"_format_version\":\"3.0\",\"upstreams\":[{\"name\":\"u\"}]}\r\n--b--\r\n"
  statuses: [201, 304]
- name: unknown content type
  path: /config?check_hash=1&flatten_errors=1
  contentType: application/x-yaml
  body: '{"_format_version":"3.0","upstreams":[{"name":"u"}]}'
  statuses: [415]
- name: no content type
  path: /config?check_hash=1&flatten_errors=1
  body: '{"_format_version":"3.0","upstreams":[{"name":"u"}]}'
  statuses: [415]
- name: no body
  path: /config?check_hash=1&flatten_errors=1
  contentType: text/yaml
  statuses: [400]
- name: no entities
  path: /config?check_hash=1&flatten_errors=1
  contentType: text/yaml
  body: '{"_format_version":"3.0","routes":[]}'
  statuses: [201, 201]
- name: no check_hash
  path: /config
  contentType: text/yaml
  body: '{"_format_version":"3.0","upstreams":[{"name":"u"}]}'
  statuses: [201, 201]
- name: check_hash that is not 1
  path: /config?check_hash=true
  contentType: text/yaml
  body: '{"_format_version":"3.0","upstreams":[{"name":"u"}]}'
  statuses: [201, 201]
- name: flatten_errors as a word
  path: /config?flatten_errors=Yes
  contentType: text/yaml
  body: '{"_format_version":"3.0","upstreams":[{"name":"a b"}]}'
  statuses: [400]
- name: flatten_errors switched off
  path: /config?flatten_errors=0
  contentType: text/yaml
  body: '{"_format_version":"3.0","upstreams":[{"name":"a b"}]}'
  statuses: [400]
- name: unknown format version
  path: /config?check_hash=1&flatten_errors=1
  contentType: text/yaml
  body: '{"_format_version":"4.0"}'
  statuses: [400]
- name: unparsable
  path: /config?check_hash=1&flatten_errors=1
  contentType: text/yaml
  body: '{'
  statuses: [400]
- name: text that is no object
  path: /config?check_hash=1&flatten_errors=1
  contentType: text/yaml
  body: 'words'
  statuses: [400]
- name: as large as Kong takes
  path: /config?check_hash=1&flatten_errors=1
  contentType: text/yaml
  body: '{"_format_version":"3.0","upstreams":[{"name":"u"}]}'
  size: 10485760
  statuses: [201]
- name: one byte too large
  path: /config?check_hash=1&flatten_errors=1
  contentType: text/yaml
  body: '{"_format_version":"3.0","upstreams":[{"name":"u"}]}'
  size: 10485761
  statuses: [413]
- name: certificates
  path: /config?check_hash=1&flatten_errors=1
  contentType: text/yaml
  body: '{"_format_version":"3.0","certificates":[{"cert":"<leaf>","key":"<leaf key>"}],"ca_certificates":[{"cert":"<ca>"}]}'
  statuses: [201]
- name: another's key
  path: /config?check_hash=1&flatten_errors=1
  contentType: text/yaml
  body: '{"_format_version":"3.0","certificates":[{"cert":"<leaf>","key":"<ca key>"}]}'
  statuses: [400]
- name: unfit authorities
  path: /config?check_hash=1&flatten_errors=1
  contentType: text/yaml
  body: '{"_format_version":"3.0","ca_certificates":[{"cert":"<expired>"},{"cert":"<leaf>"},{"cert":"<ca><ca>"}]}'
  statuses: [400]
- name: one authority twice
  path: /config?check_hash=1&flatten_errors=1
  contentType: text/yaml
  body: '{"_format_version":"3.0","ca_certificates":[{"cert":"<ca>"},{"cert":"<ca>"}]}'
  statuses: [201]
- name: validating a reference by ID
  path: /schemas/routes/validate
  contentType: application/json
  body: '{"paths":["/"],"service":{"id":"00000000-0000-4000-8000-000000000001"}}'
  statuses: [200]
- name: validating a reference to a bad ID
  path: /schemas/routes/validate
  contentType: application/json
  body: '{"paths":["/"],"service":{"id":"s"}}'
  statuses: [400]
- name: validating an unknown entity
  path: /schemas/gadgets/validate
  contentType: application/json
  body: '{}'
  statuses: [404]
- name: validating broken JSON
  path: /schemas/routes/validate
  contentType: application/json
  body: '{'
  statuses: [400]
- name: validating YAML
  path: /schemas/routes/validate
  contentType: text/yaml
  body: 'paths: [/]'
  statuses: [415]
- name: unknown path
  path: /gadgets
  method: GET
  statuses: [404]
