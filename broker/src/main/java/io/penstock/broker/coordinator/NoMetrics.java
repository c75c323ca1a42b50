package io.penstock.broker.coordinator;

import java.util.function.Supplier;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.coordinator.common.runtime.CoordinatorMetrics;
import org.apache.kafka.coordinator.common.runtime.CoordinatorMetricsShard;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRuntime.CoordinatorState;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRuntimeMetrics;
import org.apache.kafka.timeline.SnapshotRegistry;

/** Kafka's runtime insists on metrics. Penstock's are read from the state at scrape time. */
final class NoMetrics extends CoordinatorMetrics implements CoordinatorRuntimeMetrics {
  @Override
  public CoordinatorMetricsShard newMetricsShard(SnapshotRegistry registry, TopicPartition id) {
    throw new UnsupportedOperationException("A machine whose shards count supplies its metrics");
  }

  @Override
  public void activateMetricsShard(CoordinatorMetricsShard shard) {}

  @Override
  public void deactivateMetricsShard(CoordinatorMetricsShard shard) {}

  @Override
  public void onUpdateLastCommittedOffset(TopicPartition partition, long offset) {}

  @Override
  public void recordPartitionStateChange(CoordinatorState from, CoordinatorState to) {}

  @Override
  public void recordPartitionLoadSensor(long startMs, long endMs) {}

  @Override
  public void recordEventQueueTime(long durationMs) {}

  @Override
  public void recordEventProcessingTime(long durationMs) {}

  @Override
  public void recordEventPurgatoryTime(long durationMs) {}

  @Override
  public void recordLingerTime(long durationMs) {}

  @Override
  public void recordFlushTime(long durationMs) {}

  @Override
  public void recordThreadIdleTime(double durationMs) {}

  @Override
  public void recordBackgroundQueueTime(long durationMs) {}

  @Override
  public void recordBackgroundProcessingTime(long durationMs) {}

  @Override
  public void recordBackgroundThreadBusyTime(double durationMs) {}

  @Override
  public void registerEventQueueSizeGauge(Supplier<Integer> size) {}

  @Override
  public void registerBufferCacheSizeGauge(Supplier<Long> sizeBytes) {}

  @Override
  public void recordBufferCacheDiscarded() {}

  @Override
  public void close() {}
}
