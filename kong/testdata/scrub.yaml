# What Kong says of a plugin with this config, and what may be shown of it.
- name: nothing quoted
  config: {minute: five, limit: 0}
  says: value must be greater than 0
  want: value must be greater than 0
- name: whole value
  config: {redis: {password: "p@ss w0rd!"}}
  says: "invalid value: p@ss w0rd!"
  want: "invalid value: ***"
- name: short value
  config: {pin: "x7"}
  says: "'x7' is too short"
  want: "'***' is too short"
- name: number
  config: {pin: 90210}
  says: got 90210
  want: got ***
- name: part of a value
  config: {headers: ["Bearer.abc123:xyz"]}
  says: "'Bearer.abc123' is not a valid header"
  want: "'***.***' is not a valid header"
- name: value cut short
  config: {access: ["local token = 'ghp0123456789abcdef' ("]}
  says: "[string \"local token = 'ghp01234...\"]:1: unexpected symbol"
  want: "[string \"*** *** = '***...\"]:1: unexpected symbol"
- name: escaped value
  config: {key: "one\"two\\three"}
  says: 'got "one\"two\\three"'
  want: 'got "***\"***\\***"'
- name: value of nothing but punctuation
  config: {key: "!@#$%^"}
  says: "invalid value: !@#$%^"
  want: "invalid value: ***"
- name: line breaks
  says: "one\n  two"
  want: one two
