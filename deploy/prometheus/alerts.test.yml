# promtool test rules alerts.test.yml. Each case lists every alert that fires, so a false one fails it too.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: a sound node, beside a replica that stands by, and troubles that pass
    interval: 1m
    input_series:
      - {series: 'up{job="deepseed",instance="a"}', values: 1x55 0 0 0 1 1}
      - {series: 'deepseed_active{job="deepseed",instance="a"}', values: 1x60}
      - {series: 'deepseed_active{job="deepseed",instance="b"}', values: 0x60}
      - {series: 'deepseed_ready{job="deepseed"}', values: 1x55 0x4}
      - {series: deepseed_clock_trusted, values: 1x55 0x4}
      - {series: 'deepseed_peer_up{peer="jp"}', values: 1x50 0x9}
      - {series: 'deepseed_alert{kind="entropy_decay"}', values: 1x60}
      - {series: deepseed_disk_free_bytes, values: 9e10-1e6x60}
      - {series: deepseed_records, values: 89x60}
      - {series: deepseed_records_limit, values: 100x60}
      - {series: deepseed_fragment_bytes, values: 89x60}
      - {series: deepseed_fragment_limit_bytes, values: 100x60}
      - {series: 'deepseed_calls_total{method="Deposit",outcome="ok"}', values: 0+99x60}
      - {series: 'deepseed_calls_total{method="Deposit",outcome="busy"}', values: 0x55 7x4}
      - {series: 'deepseed_call_seconds_bucket{method="Submit",le="1.0"}', values: 0+95x60}
      - {series: 'deepseed_call_seconds_bucket{method="Submit",le="10.0"}', values: 0+100x60}
      - {series: 'deepseed_call_seconds_bucket{method="Submit",le="+Inf"}', values: 0+100x60}
    promql_expr_test:
      - {expr: &firing 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: 58m}
      - {expr: *firing, eval_time: 60m}

  - name: nothing is scraped
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples: [{labels: '{alertname="DeepSeedNodeDown"}', value: 1}]

  - name: every trouble at once
    interval: 1m
    input_series:
      - {series: 'up{job="deepseed"}', values: 0x60}
      - {series: 'deepseed_active{job="no leader"}', values: 0x60}
      - {series: 'deepseed_ready{job="catching up"}', values: 0x60}
      - {series: deepseed_clock_trusted, values: 0x60}
      - {series: 'deepseed_peer_up{peer="jp"}', values: 0x60}
      - {series: 'deepseed_peer_up{peer="za"}', values: 1x60}
      - {series: 'deepseed_alert{kind="entropy_floor"}', values: 1x60}
      - {series: 'deepseed_alert{kind="orphaned_shards"}', values: 1x60}
      - {series: 'deepseed_alert{kind="disk_full"}', values: 1x60}
      - {series: 'deepseed_alert{kind="bit_rot"}', values: 1x60}
      - {series: 'deepseed_disk_free_bytes{instance="low"}', values: 1e9x60}
      - {series: 'deepseed_disk_free_bytes{instance="filling"}', values: 9e10-1e8x60}
      - {series: 'deepseed_records{instance="a"}', values: 91x60}
      - {series: 'deepseed_records_limit{instance="a"}', values: 100x60}
      - {series: 'deepseed_fragment_bytes{instance="b"}', values: 91x60}
      - {series: 'deepseed_fragment_limit_bytes{instance="b"}', values: 100x60}
      - {series: 'deepseed_calls_total{method="Deposit",outcome="busy"}', values: 0+9x60}
      - {series: 'deepseed_call_seconds_bucket{method="Submit",le="1.0"}', values: 0+50x60}
      - {series: 'deepseed_call_seconds_bucket{method="Submit",le="10.0"}', values: 0+100x60}
      - {series: 'deepseed_call_seconds_bucket{method="Submit",le="+Inf"}', values: 0+100x60}
    promql_expr_test:
      - expr: *firing
        eval_time: 60m
        exp_samples:
          - {labels: '{alertname="DeepSeedNodeDown"}', value: 1}
          - {labels: '{alertname="DeepSeedNodeNotServing"}', value: 2}
          - {labels: '{alertname="DeepSeedClockDistrusted"}', value: 1}
          - {labels: '{alertname="DeepSeedPeerSilent"}', value: 1}
          - {labels: '{alertname="DeepSeedSeedsCannotWake"}', value: 2}
          - {labels: '{alertname="DeepSeedDiskFull"}', value: 1}
          - {labels: '{alertname="DeepSeedDiskLow"}', value: 2}
          - {labels: '{alertname="DeepSeedQuotaNearlyUsed"}', value: 2}
          - {labels: '{alertname="DeepSeedNodeAlert"}', value: 1}
          - {labels: '{alertname="DeepSeedOverloaded"}', value: 1}
          - {labels: '{alertname="DeepSeedStatementsSlow"}', value: 1}
    alert_rule_test:
      - alertname: DeepSeedPeerSilent
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning, peer: jp}
            exp_annotations:
              summary: jp is silent. Run `deepseed node check`, and tell its operator.
