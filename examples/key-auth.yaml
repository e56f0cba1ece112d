# A plugin that turns away requests without an API key. It does nothing until a
# route names it:
#
#   kubectl annotate httproute cart konghq.com/plugins=key-auth
apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata:
  name: key-auth
  namespace: default
plugin: key-auth
