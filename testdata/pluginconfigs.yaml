# Each case has the fields of a KongPlugin, the keys of the Secret "s", and either
# the config that they give or words of the error. No error may quote "s3cret".
- name: null is no config
  plugin: {config: null}
- name: configFrom takes JSON
  plugin: {configFrom: &a {secretKeyRef: {name: s, key: a}}}
  secret: {a: "{\n\t\"id\": 9007199254740993, \"url\": \"a\\/b\"\n}"}
  config: '{"id":9007199254740993,"url":"a\/b"}'
- name: configFrom takes YAML as Windows saves it, beside an empty config
  plugin: {config: {}, configFrom: *a}
  secret: {a: "\uFEFFkey: s3cret\r\nlist: [1]\r\n"}
  config: '{"key":"s3cret","list":[1]}'
- name: configFrom refuses other text
  plugin: {configFrom: *a}
  secret: {a: "key: *s3cret"}
  error: neither JSON nor YAML
- name: configFrom refuses a bare value
  plugin: {configFrom: *a}
  secret: {a: s3cret}
  error: is not an object
- name: configFrom refuses a value that is empty
  plugin: {configFrom: *a}
  secret: {a: "\n"}
  error: missing or empty
- name: configFrom goes with no config
  plugin: {config: {a: 1}, configFrom: *a}
  secret: {a: "{}"}
  error: cannot be set together
- name: a KongPlugin reads only its own namespace
  plugin: {configFrom: {secretKeyRef: {namespace: other, name: elsewhere, key: a}}}
  error: Secret default/elsewhere
- name: patches apply in order and create parents
  plugin:
    config: {keep: 1, list: [{a: 1}], nothing: null}
    configPatches:
    - {path: /redis/auth/password, valueFrom: *a}
    - {path: /list/0/b, valueFrom: *a}
    - {path: /list/0, valueFrom: *a}
    - {path: /list/-, valueFrom: *a}
    - {path: /nothing/0/a~1b~01, valueFrom: *a}
  secret: {a: "\"x\"\n"}
  config: '{"keep":1,"list":["x",{"a":1,"b":"x"},"x"],"nothing":[{"a/b~1":"x"}],"redis":{"auth":{"password":"x"}}}'
- name: an empty path replaces the config
  plugin: {config: {old: 1}, configPatches: [{path: "", valueFrom: *a}]}
  secret: {a: '{"new": 2}'}
  config: '{"new":2}'
- name: but not with a string
  plugin: {configPatches: [{path: "", valueFrom: *a}]}
  secret: {a: '"s3cret"'}
  error: is not an object
- name: a patch must be JSON
  plugin: {configPatches: [{path: /key, valueFrom: *a}]}
  secret: {a: s3cret}
  error: a string needs its quotes
- name: a path must be a pointer
  plugin: {configPatches: [{path: key, valueFrom: *a}]}
  secret: {a: '"s3cret"'}
  error: not a JSON pointer
- name: a path cannot enter a string
  plugin: {config: {key: text}, configPatches: [{path: /key/inner, valueFrom: *a}]}
  secret: {a: '"s3cret"'}
  error: not a place
- name: or leave a gap in a list
  plugin: {config: {list: []}, configPatches: [{path: /list/1, valueFrom: *a}]}
  secret: {a: '"s3cret"'}
  error: not a place
# Kong's parser would refuse the whole config for these, and name nothing.
- name: half a surrogate pair is refused
  plugin: {configFrom: *a}
  secret: {a: '{"s3cret": ["a\ud800"]}'}
  error: half of a surrogate pair
- name: so is the other half, in a key of a patch
  plugin: {configPatches: [{path: /key, valueFrom: *a}]}
  secret: {a: '{"s3cret\udc00\ud800": 1}'}
  error: half of a surrogate pair
- name: a whole pair is kept, and so is a backslash before a u
  plugin: {configFrom: *a}
  secret: {a: '{"a": "\ud83d\ude00 \\ud800 \\u0000 \" [1e999"}'}
  config: '{"a":"\ud83d\ude00 \\ud800 \\u0000 \" [1e999"}'
- name: NUL is refused
  plugin: {configFrom: *a}
  secret: {a: 'key: "s3cret\0"'}
  error: NUL character
- name: NUL is refused in a patch's path too
  plugin: {configPatches: [{path: "/a\0", valueFrom: *a}]}
  secret: {a: '"s3cret"'}
  error: NUL character
- name: a number that overflows is refused
  plugin: {configFrom: *a}
  secret: {a: '{"s3cret": -1e999}'}
  error: number too large
- name: bytes that are not UTF-8 are refused
  plugin: {configFrom: *a}
  secret: {a: "s3cret: !!binary /w=="}
  error: not UTF-8
- name: YAML may have aliases, merges and the word null
  plugin: {configFrom: *a}
  secret: {a: "a: &x {k: 'null', 'null': ~}\nb: {<<: *x, c: [*x]}"}
  config: '{"a":{"k":"null","null":null},"b":{"c":[{"k":"null","null":null}],"k":"null","null":null}}'
- name: aliases of aliases are measured
  plugin: {configFrom: *a}
  secret:
    a: |
      a: &a [s3cret, s3cret, s3cret, s3cret, s3cret, s3cret, s3cret, s3cret]
      b: &b [*a, *a, *a, *a, *a, *a, *a, *a]
      c: &c [*b, *b, *b, *b, *b, *b, *b, *b]
      d: &d [*c, *c, *c, *c, *c, *c, *c, *c]
      e: &e [*d, *d, *d, *d, *d, *d, *d, *d]
      f: [*e, *e, *e, *e, *e, *e, *e, *e]
  error: with its aliases written out
- name: an anchor that holds itself is refused
  plugin: {configFrom: *a}
  secret: {a: "s3cret: &a [*a]"}
  error: with its aliases written out
