package io.penstock.broker.coordinator;

import java.util.Objects;
import java.util.function.BiFunction;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.internals.LogContext;
import org.apache.kafka.coordinator.common.runtime.CoordinatorExecutor;
import org.apache.kafka.coordinator.common.runtime.CoordinatorMetrics;
import org.apache.kafka.coordinator.common.runtime.CoordinatorShard;
import org.apache.kafka.coordinator.common.runtime.CoordinatorShardBuilder;
import org.apache.kafka.coordinator.common.runtime.CoordinatorTimer;
import org.apache.kafka.timeline.SnapshotRegistry;
import org.jspecify.annotations.Nullable;

/** Builds a shard that needs nothing of the runtime but its snapshots. */
public final class PlainShardBuilder<S extends CoordinatorShard<U>, U>
    implements CoordinatorShardBuilder<S, U> {
  private final BiFunction<TopicPartition, SnapshotRegistry, S> newShard;
  private @Nullable TopicPartition partition;
  private @Nullable SnapshotRegistry snapshots;

  public PlainShardBuilder(BiFunction<TopicPartition, SnapshotRegistry, S> newShard) {
    this.newShard = newShard;
  }

  @Override
  public S build() {
    return newShard.apply(Objects.requireNonNull(partition), Objects.requireNonNull(snapshots));
  }

  @Override
  public PlainShardBuilder<S, U> withSnapshotRegistry(SnapshotRegistry registry) {
    snapshots = registry;
    return this;
  }

  @Override
  public PlainShardBuilder<S, U> withTopicPartition(TopicPartition id) {
    partition = id;
    return this;
  }

  @Override
  public PlainShardBuilder<S, U> withLogContext(LogContext unused) {
    return this;
  }

  @Override
  public PlainShardBuilder<S, U> withTime(Time unused) {
    return this;
  }

  @Override
  public PlainShardBuilder<S, U> withTimer(CoordinatorTimer<U> unused) {
    return this;
  }

  @Override
  public PlainShardBuilder<S, U> withExecutor(CoordinatorExecutor<U> unused) {
    return this;
  }

  @Override
  public PlainShardBuilder<S, U> withCoordinatorMetrics(CoordinatorMetrics unused) {
    return this;
  }
}
