# stored is the status on the server. before and after are what a Go type that lacks some
# of its fields shows of it, on either side of an edit.

- name: a nested field that the type lacks is kept
  stored: {sync: {count: 1, theirs: x}, other: y}
  before: {sync: {count: 1}}
  after: {sync: {count: 2}}
  want: {sync: {count: 2, theirs: x}, other: y}

- name: so are the fields of another writer's condition
  stored: {conditions: [{type: Theirs, status: "False", severity: Error}]}
  before: {conditions: [{type: Theirs, status: "False", reason: ""}]}
  after: {conditions: [{type: Ready, status: "True", reason: Up}, {type: Theirs, status: "False", reason: ""}]}
  want: {conditions: [{type: Ready, status: "True", reason: Up}, {type: Theirs, status: "False", severity: Error}]}

- name: and those of a condition that is edited
  stored: {conditions: [{type: Ready, status: "False", severity: Error}]}
  before: {conditions: [{type: Ready, status: "False"}]}
  after: {conditions: [{type: Ready, status: "True"}]}
  want: {conditions: [{type: Ready, status: "True", severity: Error}]}

- name: a condition inherits nothing from one of another type that it replaces
  stored: {conditions: [{type: Stalled, status: "True", severity: Error}]}
  before: {conditions: [{type: Stalled, status: "True"}]}
  after: {conditions: [{type: Ready, status: "True"}]}
  want: {conditions: [{type: Ready, status: "True"}]}

- name: a field that is cleared goes
  stored: {phase: Up, theirs: x}
  before: {phase: Up}
  want: {theirs: x}

- name: a struct whose known fields are cleared keeps the others, and a pointer that is cleared does not
  stored: {struct: {count: 1, theirs: x}, pointer: {count: 1, theirs: x}}
  before: {struct: {count: 1}, pointer: {count: 1}}
  want: {struct: {theirs: x}}

- name: an item that is edited inherits nothing from one that is removed
  stored: {members: [{name: a, zone: z, up: true, disk: a}, {name: b, zone: z, up: false, disk: b}]}
  before: {members: [{name: a, zone: z, up: true}, {name: b, zone: z, up: false}]}
  after: {members: [{name: b, zone: z, up: true}]}
  want: {members: [{name: b, zone: z, up: true, disk: b}]}

- name: even where items have no name
  stored: {members: [{id: a, zone: z, load: 1, disk: a}, {id: b, zone: z, load: 2, disk: b}]}
  before: {members: [{id: a, zone: z, load: 1}, {id: b, zone: z, load: 2}]}
  after: {members: [{id: b, zone: z, load: 3}]}
  want: {members: [{id: b, zone: z, load: 3, disk: b}]}

- name: of the zero fields that are not stored, only false and 0 are added
  stored: {theirs: x}
  before: {count: 0, failed: 0, ready: false, phase: "", sync: {at: 0}}
  after: {count: 1, failed: 0, ready: false, phase: "", sync: {at: 0}}
  want: {theirs: x, count: 1, failed: 0, ready: false}

- name: but an object that is new is whole, since its schema may require that
  stored: {theirs: x}
  before: {sync: {count: 0, failed: 0}}
  after: {sync: {count: 1, failed: 0}}
  want: {theirs: x, sync: {count: 1, failed: 0}}

- name: and so is a first status
  before: {count: 0, failed: 0}
  after: {count: 1, failed: 0}
  want: {count: 1, failed: 0}

- name: a large number comes through
  stored: {theirs: 9007199254740993}
  after: {count: 1}
  want: {theirs: 9007199254740993, count: 1}

- name: where the write raises the generation, what was current stays so
  generation: 4
  stored: {conditions: [{type: Current, observedGeneration: 4}, {type: Old, observedGeneration: 3}]}
  after: {observedGeneration: 4}
  want: {observedGeneration: 5, conditions: [{type: Current, observedGeneration: 5}, {type: Old, observedGeneration: 3}]}
