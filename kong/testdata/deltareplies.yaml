# A route gets a plugin. Each case has Kong's replies to the first deltas, after which it
# applies them, and what Kong must hear. PLUGIN stands for the entity that was sent.

- name: the delta is applied
  want: [delta]
  metrics: ['result="applied"} 1', 'result="pushed_whole"} 0']

- name: the plugin does not support this Kong
  version: 1.0.0-unsupported
  want: [whole]

- name: the delta does not fit
  replies: [{status: 409}]
  want: [delta, whole]
  metrics: ['result="applied"} 0', 'result="pushed_whole"} 1', 'failure_reason="other"} 0']

- name: something in front of Kong hides the path
  replies: [{status: 404}]
  want: [delta, whole]

- name: something in front of Kong asks for a pause
  replies: [{status: 429, retryAfter: "0.1"}]
  want: [delta, delta]
  metrics: ['result="applied"} 1', 'result="pushed_whole"} 0']

- name: checking an entity crashes
  replies: [{status: 500}]
  want: [delta, whole]

- name: a worker does not follow
  replies: [{status: 503, disowned: true}]
  want: [delta, asks what Kong holds, whole, whole] # The first is a bridge.

- name: a refusal is traced to its object
  replies: [{status: 400, body: '{"flattened_errors":[{"entity_type":"plugin","entity":PLUGIN,"errors":[{"field":"config.x","message":"unknown field"}]}]}'}]
  want: [delta, delta]
  refused: "Kong refused the plugin: config.x: unknown field"
  metrics: ['result="applied"} 1', 'failure_reason="other"} 1']

- name: only the whole config tells which of two entities is the later
  replies: [{status: 400, body: '{"flattened_errors":[{"entity_type":"plugin","entity":PLUGIN,"errors":[{"message":"uniqueness violation"}]}]}'}]
  want: [delta, whole]

- name: a refusal names no entity
  replies: [{status: 400}]
  want: [delta, whole]

- name: the delta is lost
  replies: [{status: 0}]
  want: [delta, delta]

- name: the answer is lost
  replies: [{status: 0, stored: true}]
  want: [delta, delta]

- name: Kong goes away after it has stored the delta, and comes back with it
  replies: [{status: 0, stored: true}, {status: 0}]
  want: [delta, delta]
