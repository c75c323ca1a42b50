# List this file under rule_files. It expects one job for each cluster, and the first rule expects the
# name "penstock". Fit the thresholds for lag to your traffic.
groups:
  - name: penstock
    rules:
      - alert: PenstockBrokerDown
        expr: up{job="penstock"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer. See its log."

      - alert: PenstockBrokerNotReady
        expr: penstock_ready == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is not serving. Its /ready page says why."

      - alert: PenstockPartitionsOffline
        expr: max by (job) (penstock_offline_partitions) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} partitions have no leader. Run penstock cluster status."

      - alert: PenstockLogFailed
        expr: penstock_offline_replicas > 0
        labels: {severity: critical}
        annotations:
          summary: "A log on {{ $labels.instance }} has failed. Check the disk, then restart the broker."

      - alert: PenstockUnderReplicated
        expr: penstock_under_replicated_partitions > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Partitions led by {{ $labels.instance }} lack a replica. Run penstock cluster status."

      - alert: PenstockDiskNearlyFull
        expr: penstock_disk_free_bytes / penstock_disk_size_bytes < 0.1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} will soon refuse writes. Add space or lower retention."

      - alert: PenstockReplicaLagging
        expr: max by (job, instance) (penstock_replica_lag_records) > 100000
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is far behind its leaders. Check its disk and network."

      - alert: PenstockGroupFallingBehind
        expr: |
          sum by (job, group) (penstock_group_lag_records) > 100000
          and sum by (job, group) (deriv(penstock_group_lag_records[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Group {{ $labels.group }} is far behind, and losing ground."

      - alert: PenstockSlowProduce
        expr: |
          histogram_quantile(0.99, rate(penstock_request_duration_seconds_bucket{api="Produce"}[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Produce takes over a second on {{ $labels.instance }}. Check its disk and its followers."

      - alert: PenstockTransactionStuck
        expr: penstock_oldest_transaction_age_seconds > 1200
        labels: {severity: warning}
        annotations:
          summary: "A transaction on {{ $labels.instance }} has held its readers back for 20 minutes. Run penstock transactions list --open."

      - alert: PenstockClientsFallingBack
        expr: increase(penstock_fallbacks_total{reason!="not_offered"}[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Clients of {{ $labels.instance }} keep losing shm or rdma ({{ $labels.reason }})."

      - alert: PenstockReplicationFallingBack
        expr: increase(penstock_replica_fallbacks_total{reason="exhausted"}[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Replication to {{ $labels.instance }} has reached a limit on {{ $labels.transport }}. Its log names the limit."

      - alert: PenstockVerbsObjectsStuck
        expr: penstock_verbs_quarantined_objects + penstock_verbs_abandoned_objects > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} could not destroy some verbs objects. Check the kernel log."

      - alert: PenstockBelowMinInSync
        expr: penstock_under_min_isr_partitions > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Partitions led by {{ $labels.instance }} refuse acks=all for lack of replicas. Run penstock cluster status."

      # A rolling restart shrinks each set once for each of its followers.
      - alert: PenstockReplicasFlapping
        expr: increase(penstock_isr_shrinks_total[5m]) > 0 and increase(penstock_isr_expands_total[5m]) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Followers of {{ $labels.instance }} keep falling out of sync. Check their disks, network and pauses."

      - alert: PenstockLogDamaged
        expr: penstock_damaged_replicas > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has damage that no replica has mended. Its log names the file."

      - alert: PenstockCleanupPaused
        expr: penstock_cleanup_paused > 0
        labels: {severity: warning}
        annotations:
          summary: "Retention waits for an operator on {{ $labels.instance }}, so its disk will fill. See its log."

      # Clients cause most other errors, and meet many in their ordinary course.
      - alert: PenstockRequestsFailing
        expr: |
          increase(penstock_request_errors_total{error=~"UNKNOWN_SERVER_ERROR|KAFKA_STORAGE_ERROR|REQUEST_TIMED_OUT"}[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.api }} keeps failing with {{ $labels.error }} on {{ $labels.instance }}. See its log."

      - alert: PenstockLongGcPauses
        expr: sum by (job, instance) (rate(penstock_gc_pause_seconds_total[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is paused for over a tenth of its time. Raise -Xmx in PENSTOCK_OPTS."
