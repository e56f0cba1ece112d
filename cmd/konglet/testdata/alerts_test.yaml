# For promtool test rules.
rule_files: [../../../deploy/monitoring/alerts.yaml]
tests:
  - name: a kind that is forbidden and unused fires nothing
    interval: 1m
    input_series:
      - {series: 'konglet_kind_state{kind="ListenerSet",state="forbidden"}', values: 1x30}
      - {series: 'konglet_kind_state{kind="ListenerSet",state="unreachable"}', values: 0x30}
      - {series: 'konglet_kong_up{dataplane="a"}', values: 1x30}
      - {series: 'konglet_kong_in_sync{dataplane="a"}', values: 1 0 1 0 0 1x25}
      - {series: konglet_config_held, values: 0x30}
      - {series: konglet_leader, values: 1x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 4m, exp_samples: []}
      - {expr: ALERTS, eval_time: 30m, exp_samples: []}
  - name: each fault fires its own alert
    interval: 1m
    input_series:
      - {series: 'konglet_kong_up{dataplane="dead"}', values: 0x30}
      - {series: 'konglet_kong_in_sync{dataplane="dead"}', values: 0x30}
      - {series: 'konglet_kong_up{dataplane="stale"}', values: 1x30}
      - {series: 'konglet_kong_in_sync{dataplane="stale"}', values: 0x30}
      - {series: konglet_config_held, values: 1x30}
      - {series: 'konglet_broken_object{kind="Ingress",object_namespace="shop",name="till",cause="invalid"}', values: 1x30}
      - {series: 'konglet_kind_state{kind="Ingress",state="unreachable"}', values: 1x30}
      - {series: konglet_leader, values: 0x30}
    promql_expr_test:
      - expr: count by (alertname, dataplane) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="KongUnreachable",dataplane="dead"}', value: 1}
          - {labels: '{alertname="KongOutOfSync",dataplane="stale"}', value: 1}
          - {labels: '{alertname="KongletConfigHeld"}', value: 1}
          - {labels: '{alertname="KongletObjectBroken"}', value: 1}
          - {labels: '{alertname="KongletKindUnreachable"}', value: 1}
          - {labels: '{alertname="KongletNoLeader"}', value: 1}
