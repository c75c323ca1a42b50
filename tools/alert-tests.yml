# For promtool test rules; tools/check-alerts runs it. Each alert is quiet too early, and then fires
# for one series and not for its healthy neighbours. Values are a minute apart.
rule_files: [../config/prometheus-alerts.yml]
evaluation_interval: 1m
tests:
  - name: A broker that misses one scrape is let off
    interval: 1m
    input_series:
      - {series: 'up{job="penstock", instance="b1"}', values: 0x60}
      - {series: 'up{job="penstock", instance="b2"}', values: 1 1 0 1x57}
    alert_rule_test:
      - {alertname: PenstockBrokerDown, eval_time: 0m}
      - alertname: PenstockBrokerDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, job: penstock, instance: b1}
            exp_annotations:
              summary: "b1 does not answer. See its log."

  - name: A start of three minutes is let off
    interval: 1m
    input_series:
      - {series: 'penstock_ready{job="penstock", instance="b1"}', values: 0x60}
      - {series: 'penstock_ready{job="penstock", instance="b2"}', values: 1x3 0x2 1x54}
    alert_rule_test:
      - {alertname: PenstockBrokerNotReady, eval_time: 4m}
      - alertname: PenstockBrokerNotReady
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, job: penstock, instance: b1}
            exp_annotations:
              summary: "b1 is not serving. Its /ready page says why."

  - name: Every broker counts the same partitions, and one alert tells of them
    interval: 1m
    input_series:
      - {series: 'penstock_offline_partitions{job="penstock", instance="b1"}', values: 3x60}
      - {series: 'penstock_offline_partitions{job="penstock", instance="b2"}', values: 3x60}
    alert_rule_test:
      - {alertname: PenstockPartitionsOffline, eval_time: 0m}
      - alertname: PenstockPartitionsOffline
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, job: penstock}
            exp_annotations:
              summary: "3 partitions have no leader. Run penstock cluster status."

  - name: A failed log is told at once
    interval: 1m
    input_series:
      - {series: 'penstock_offline_replicas{job="penstock", instance="b1"}', values: 0 0 1x58}
      - {series: 'penstock_offline_replicas{job="penstock", instance="b2"}', values: 0x60}
    alert_rule_test:
      - {alertname: PenstockLogFailed, eval_time: 1m}
      - alertname: PenstockLogFailed
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, job: penstock, instance: b1}
            exp_annotations:
              summary: "A log on b1 has failed. Check the disk, then restart the broker."

  - name: A quick restart of a follower is let off
    interval: 1m
    input_series:
      - {series: 'penstock_under_replicated_partitions{job="penstock", instance="b1"}', values: 1x60}
      - {series: 'penstock_under_replicated_partitions{job="penstock", instance="b2"}', values: 0x3 9x2 0x54}
    alert_rule_test:
      - {alertname: PenstockUnderReplicated, eval_time: 4m}
      - alertname: PenstockUnderReplicated
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: penstock, instance: b1}
            exp_annotations:
              summary: "Partitions led by b1 lack a replica. Run penstock cluster status."

  - name: Less than a tenth is free
    interval: 1m
    input_series:
      - {series: 'penstock_disk_free_bytes{job="penstock", instance="b1"}', values: 9x60}
      - {series: 'penstock_disk_size_bytes{job="penstock", instance="b1"}', values: 100x60}
      - {series: 'penstock_disk_free_bytes{job="penstock", instance="b2"}', values: 11x60}
      - {series: 'penstock_disk_size_bytes{job="penstock", instance="b2"}', values: 100x60}
    alert_rule_test:
      - {alertname: PenstockDiskNearlyFull, eval_time: 4m}
      - alertname: PenstockDiskNearlyFull
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: penstock, instance: b1}
            exp_annotations:
              summary: "b1 will soon refuse writes. Add space or lower retention."

  - name: The worst partition counts, and not their sum
    interval: 1m
    input_series:
      - {series: 'penstock_replica_lag_records{job="penstock", instance="b1", partition="0"}', values: 200000x60}
      - {series: 'penstock_replica_lag_records{job="penstock", instance="b2", partition="0"}', values: 60000x60}
      - {series: 'penstock_replica_lag_records{job="penstock", instance="b2", partition="1"}', values: 60000x60}
    alert_rule_test:
      - {alertname: PenstockReplicaLagging, eval_time: 9m}
      - alertname: PenstockReplicaLagging
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, job: penstock, instance: b1}
            exp_annotations:
              summary: "b1 is far behind its leaders. Check its disk and network."

  - name: A group that is far behind but gains is let off
    interval: 1m
    input_series:
      - {series: 'penstock_group_lag_records{job="penstock", instance="b1", group="losing"}', values: 200000+100x60}
      - {series: 'penstock_group_lag_records{job="penstock", instance="b1", group="gaining"}', values: 900000-100x60}
      - {series: 'penstock_group_lag_records{job="penstock", instance="b1", group="near"}', values: 0+100x60}
    alert_rule_test:
      - {alertname: PenstockGroupFallingBehind, eval_time: 14m}
      - alertname: PenstockGroupFallingBehind
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: penstock, group: losing}
            exp_annotations:
              summary: "Group losing is far behind, and losing ground."

  - name: A Fetch may wait as long as it likes
    interval: 1m
    input_series:
      - {series: 'penstock_request_duration_seconds_bucket{job="penstock", instance="b1", api="Produce", le="1.0"}', values: 0+90x60}
      - {series: 'penstock_request_duration_seconds_bucket{job="penstock", instance="b1", api="Produce", le="10.0"}', values: 0+100x60}
      - {series: 'penstock_request_duration_seconds_bucket{job="penstock", instance="b1", api="Produce", le="+Inf"}', values: 0+100x60}
      - {series: 'penstock_request_duration_seconds_bucket{job="penstock", instance="b2", api="Produce", le="1.0"}', values: 0+100x60}
      - {series: 'penstock_request_duration_seconds_bucket{job="penstock", instance="b2", api="Produce", le="10.0"}', values: 0+100x60}
      - {series: 'penstock_request_duration_seconds_bucket{job="penstock", instance="b2", api="Produce", le="+Inf"}', values: 0+100x60}
      - {series: 'penstock_request_duration_seconds_bucket{job="penstock", instance="b2", api="Fetch", le="1.0"}', values: 0+90x60}
      - {series: 'penstock_request_duration_seconds_bucket{job="penstock", instance="b2", api="Fetch", le="10.0"}', values: 0+100x60}
      - {series: 'penstock_request_duration_seconds_bucket{job="penstock", instance="b2", api="Fetch", le="+Inf"}', values: 0+100x60}
    alert_rule_test:
      - {alertname: PenstockSlowProduce, eval_time: 9m}
      - alertname: PenstockSlowProduce
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: penstock, instance: b1, api: Produce}
            exp_annotations:
              summary: "Produce takes over a second on b1. Check its disk and its followers."

  - name: A transaction outlasts the longest timeout
    interval: 1m
    input_series:
      - {series: 'penstock_oldest_transaction_age_seconds{job="penstock", instance="b1"}', values: 0+60x60}
      - {series: 'penstock_oldest_transaction_age_seconds{job="penstock", instance="b2"}', values: 900x60}
    alert_rule_test:
      - {alertname: PenstockTransactionStuck, eval_time: 20m}
      - alertname: PenstockTransactionStuck
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: warning, job: penstock, instance: b1}
            exp_annotations:
              summary: "A transaction on b1 has held its readers back for 20 minutes. Run penstock transactions list --open."

  - name: A transport that was never offered is no loss
    interval: 1m
    input_series:
      - {series: 'penstock_fallbacks_total{job="penstock", instance="b1", reason="exhausted"}', values: 0+1x60}
      - {series: 'penstock_fallbacks_total{job="penstock", instance="b1", reason="not_offered"}', values: 0+1x60}
    alert_rule_test:
      - {alertname: PenstockClientsFallingBack, eval_time: 14m}
      - alertname: PenstockClientsFallingBack
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: penstock, instance: b1, reason: exhausted}
            exp_annotations:
              summary: "Clients of b1 keep losing shm or rdma (exhausted)."

  - name: Only a limit counts
    interval: 1m
    input_series:
      - {series: 'penstock_replica_fallbacks_total{job="penstock", instance="b1", transport="rdma", reason="exhausted"}', values: 0+1x60}
      - {series: 'penstock_replica_fallbacks_total{job="penstock", instance="b1", transport="shm", reason="unreachable"}', values: 0+1x60}
    alert_rule_test:
      - {alertname: PenstockReplicationFallingBack, eval_time: 14m}
      - alertname: PenstockReplicationFallingBack
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: penstock, instance: b1, transport: rdma, reason: exhausted}
            exp_annotations:
              summary: "Replication to b1 has reached a limit on rdma. Its log names the limit."

  - name: Either kind of object counts
    interval: 1m
    input_series:
      - {series: 'penstock_verbs_quarantined_objects{job="penstock", instance="b1"}', values: 0x60}
      - {series: 'penstock_verbs_abandoned_objects{job="penstock", instance="b1"}', values: 1x60}
      - {series: 'penstock_verbs_quarantined_objects{job="penstock", instance="b2"}', values: 0x60}
      - {series: 'penstock_verbs_abandoned_objects{job="penstock", instance="b2"}', values: 0x60}
    alert_rule_test:
      - {alertname: PenstockVerbsObjectsStuck, eval_time: 9m}
      - alertname: PenstockVerbsObjectsStuck
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, job: penstock, instance: b1}
            exp_annotations:
              summary: "b1 could not destroy some verbs objects. Check the kernel log."

  - name: Writes are refused
    interval: 1m
    input_series:
      - {series: 'penstock_under_min_isr_partitions{job="penstock", instance="b1"}', values: 1x60}
      - {series: 'penstock_under_min_isr_partitions{job="penstock", instance="b2"}', values: 0x60}
    alert_rule_test:
      - {alertname: PenstockBelowMinInSync, eval_time: 0m}
      - alertname: PenstockBelowMinInSync
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, job: penstock, instance: b1}
            exp_annotations:
              summary: "Partitions led by b1 refuse acks=all for lack of replicas. Run penstock cluster status."

  - name: One restart of a follower is no flapping
    interval: 1m
    input_series:
      - {series: 'penstock_isr_shrinks_total{job="penstock", instance="b1"}', values: 0+1x60}
      - {series: 'penstock_isr_expands_total{job="penstock", instance="b1"}', values: 0+1x60}
      - {series: 'penstock_isr_shrinks_total{job="penstock", instance="b2"}', values: 0x30 500x29}
      - {series: 'penstock_isr_expands_total{job="penstock", instance="b2"}', values: 0x32 500x27}
    alert_rule_test:
      - {alertname: PenstockReplicasFlapping, eval_time: 29m}
      - alertname: PenstockReplicasFlapping
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, job: penstock, instance: b1}
            exp_annotations:
              summary: "Followers of b1 keep falling out of sync. Check their disks, network and pauses."

  - name: Damage that is mended in time is let off
    interval: 1m
    input_series:
      - {series: 'penstock_damaged_replicas{job="penstock", instance="b1"}', values: 1x60}
      - {series: 'penstock_damaged_replicas{job="penstock", instance="b2"}', values: 0x10 1x9 0x39}
    alert_rule_test:
      - {alertname: PenstockLogDamaged, eval_time: 14m}
      - alertname: PenstockLogDamaged
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, job: penstock, instance: b1}
            exp_annotations:
              summary: "b1 has damage that no replica has mended. Its log names the file."

  - name: Paused retention is told at once
    interval: 1m
    input_series:
      - {series: 'penstock_cleanup_paused{job="penstock", instance="b1"}', values: 0 0 1x58}
      - {series: 'penstock_cleanup_paused{job="penstock", instance="b2"}', values: 0x60}
    alert_rule_test:
      - {alertname: PenstockCleanupPaused, eval_time: 1m}
      - alertname: PenstockCleanupPaused
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, job: penstock, instance: b1}
            exp_annotations:
              summary: "Retention waits for an operator on b1, so its disk will fill. See its log."

  - name: A client's own mistakes are let off
    interval: 1m
    input_series:
      - {series: 'penstock_request_errors_total{job="penstock", instance="b1", api="Produce", error="KAFKA_STORAGE_ERROR"}', values: 1+1x60}
      - {series: 'penstock_request_errors_total{job="penstock", instance="b1", api="Metadata", error="UNKNOWN_TOPIC_OR_PARTITION"}', values: 1+9x60}
    alert_rule_test:
      - {alertname: PenstockRequestsFailing, eval_time: 9m}
      - alertname: PenstockRequestsFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: penstock, instance: b1, api: Produce, error: KAFKA_STORAGE_ERROR}
            exp_annotations:
              summary: "Produce keeps failing with KAFKA_STORAGE_ERROR on b1. See its log."

  - name: The pauses of all collectors add up
    interval: 1m
    input_series:
      - {series: 'penstock_gc_pause_seconds_total{job="penstock", instance="b1", collector="young"}', values: 0+4x60}
      - {series: 'penstock_gc_pause_seconds_total{job="penstock", instance="b1", collector="old"}', values: 0+4x60}
      - {series: 'penstock_gc_pause_seconds_total{job="penstock", instance="b2", collector="young"}', values: 0+4x60}
    alert_rule_test:
      - {alertname: PenstockLongGcPauses, eval_time: 9m}
      - alertname: PenstockLongGcPauses
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: penstock, instance: b1}
            exp_annotations:
              summary: "b1 is paused for over a tenth of its time. Raise -Xmx in PENSTOCK_OPTS."
