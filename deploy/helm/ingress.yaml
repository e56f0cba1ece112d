# Values that put Konglet in KIC's place in the kong/ingress chart. See docs/migrating.md.
# Replace REGISTRY/konglet and TAG, here and in the init container.
controller:
  ingressController:
    image:
      repository: REGISTRY/konglet
      tag: TAG
      effectiveSemver: "3.5.0" # The chart picks its Roles by KIC's version.

  # KIC reads no ListenerSets, so the chart does not grant them.
  extraObjects:
    - apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRole
      metadata:
        name: '{{ include "kong.fullname" . }}-listenersets'
      rules:
        - {apiGroups: [gateway.networking.k8s.io], resources: [listenersets], verbs: [list, watch]}
        - {apiGroups: [gateway.networking.k8s.io], resources: [listenersets/status], verbs: [update]}
    - apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRoleBinding
      metadata:
        name: '{{ include "kong.fullname" . }}-listenersets'
      roleRef:
        apiGroup: rbac.authorization.k8s.io
        kind: ClusterRole
        name: '{{ include "kong.fullname" . }}-listenersets'
      subjects:
        - kind: ServiceAccount
          name: '{{ include "kong.serviceAccountName" . }}'
          namespace: '{{ include "kong.namespace" . }}'

gateway:
  # With this plugin, Kong takes only what changed. If you have plugins of your own, add their names.
  env:
    plugins: bundled,konglet
    lua_package_path: /opt/?.lua;/opt/?/init.lua;/konglet/?.lua;;
    nginx_proxy_include: /konglet/kong/plugins/konglet/locations.conf
    untrusted_lua_sandbox_requires: ngx.ssl
  deployment:
    userDefinedVolumes:
      - {name: konglet-plugin, emptyDir: {}}
    userDefinedVolumeMounts:
      - {name: konglet-plugin, mountPath: /konglet, readOnly: true}
    initContainers:
      - name: konglet-plugin
        image: REGISTRY/konglet:TAG
        args: [plugin, /konglet]
        securityContext:
          runAsNonRoot: true
          runAsUser: 1000
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          seccompProfile: {type: RuntimeDefault}
          capabilities: {drop: [ALL]}
        volumeMounts:
          - {name: konglet-plugin, mountPath: /konglet}
