# Each case has a loop over Widgets, with a trigger on Gadgets. A line of want is a
# namespace or "*", a resource and its verbs.

- name: a loop that only reads
  want: ["* widgets list watch", "* events create patch", "* gadgets list watch"]

- name: writes need a read of the live object, and so does a finalizer
  finalizer: true
  owns: true
  widgets: {writesStatus: true}
  gadgets: {verbs: [delete, create]}
  want:
  - "* widgets get list patch watch"
  - "* widgets/status update"
  - "* events create patch"
  - "* widgets/finalizers update"
  - "* gadgets create delete get list watch"

- name: a Cache's namespaces replace the Config's
  namespaces: [shop]
  gadgets: {namespaces: [farm, mill]}
  want: [shop events create patch, shop widgets list watch, farm gadgets list watch, mill gadgets list watch]

- name: a cluster-scoped kind is granted everywhere, and has its Events in default
  namespaces: [shop]
  widgets: {clusterScoped: true}
  want: [shop events create patch, "* widgets list watch", default events create patch, shop gadgets list watch]
