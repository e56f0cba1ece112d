# Prometheus rules. With the Prometheus Operator, put "groups" under a PrometheusRule's spec.
# A kind that is forbidden fires nothing by itself: it does if config is held back or an object needs it.
groups:
  - name: konglet
    rules:
      - alert: KongUnreachable
        expr: konglet_kong_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Konglet cannot reach the Kong at {{ $labels.dataplane }}.
      - alert: KongOutOfSync
        expr: max_over_time(konglet_kong_in_sync[5m]) == 0 and konglet_kong_up == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The Kong at {{ $labels.dataplane }} lacks the newest config. Konglet's /readyz says why.
      - alert: KongletConfigHeld
        expr: konglet_config_held == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: New routes are kept from Kong. Konglet's /readyz says why.
      - alert: KongletObjectBroken
        expr: max by (job, kind, object_namespace, name) (konglet_broken_object{cause!="held"}) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.object_namespace }}/{{ $labels.name }} is not served as written. Its Events say why."
      - alert: KongletKindUnreachable
        expr: max by (job, instance) (konglet_kind_state{state="unreachable"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Konglet cannot watch the API server, so changes do not reach Kong.
      - alert: KongletNoLeader
        expr: max by (job) (konglet_leader) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No replica writes status or Events.
