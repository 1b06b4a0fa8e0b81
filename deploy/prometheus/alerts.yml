groups:
  - name: deepseed
    rules:
      - alert: DeepSeedNodeDown
        expr: up{job="deepseed"} == 0 or absent(up{job="deepseed"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The node does not answer. Read its log, and start it."
      - alert: DeepSeedNodeNotServing
        expr: max by (job) (deepseed_active) == 0 or max by (job) (deepseed_ready) == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "The node runs but does not serve. Run `deepseed node check`."
      - alert: DeepSeedClockDistrusted
        expr: deepseed_clock_trusted == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "The node distrusts its clock, and releases nothing. Set the clock, and run NTP."
      - alert: DeepSeedPeerSilent
        expr: deepseed_peer_up == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.peer }} is silent. Run `deepseed node check`, and tell its operator."
      - alert: DeepSeedSeedsCannotWake
        expr: deepseed_alert{kind=~"entropy_floor|orphaned_shards"} == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "So many nodes are silent that seeds cannot wake. Tell the council."
      - alert: DeepSeedDiskFull
        expr: deepseed_alert{kind="disk_full"} == 1
        labels: {severity: critical}
        annotations:
          summary: "The disk is full, and new seeds are refused. See the runbook."
      - alert: DeepSeedDiskLow
        expr: >-
          deepseed_disk_free_bytes < 2^30
          or predict_linear(deepseed_disk_free_bytes[6h], 86400) < 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The disk has under 1 GiB free, or fills within a day. See the runbook."
      - alert: DeepSeedQuotaNearlyUsed
        expr: >-
          deepseed_records / deepseed_records_limit > 0.9
          or deepseed_fragment_bytes / deepseed_fragment_limit_bytes > 0.9
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Nine tenths of a quota are used. Raise max_seeds or max_gib."
      - alert: DeepSeedNodeAlert
        expr: deepseed_alert{kind!~"clock|disk_full|entropy_decay|entropy_floor|node_quota|orphaned_shards"} == 1
        labels: {severity: warning}
        annotations:
          summary: "The node raised {{ $labels.kind }}. Run `deepseed node status`."
      - alert: DeepSeedOverloaded
        expr: sum without (method) (rate(deepseed_calls_total{outcome="busy"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The node keeps turning calls away. See the runbook."
      - alert: DeepSeedStatementsSlow
        expr: histogram_quantile(0.9, rate(deepseed_call_seconds_bucket{method="Submit"}[10m])) > 2.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Holds, revocations and erasures take seconds. Check the disk and the load."
