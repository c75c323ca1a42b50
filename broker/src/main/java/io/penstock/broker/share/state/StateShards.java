package io.penstock.broker.share.state;

import io.penstock.broker.config.Settings;
import io.penstock.broker.coordinator.InternalTopic;
import io.penstock.broker.coordinator.Machine;
import io.penstock.broker.coordinator.MachineHost;
import io.penstock.broker.coordinator.PlainShardBuilder;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.partition.Partitions;
import io.penstock.broker.share.state.StateCall.Answer;
import io.penstock.broker.share.state.StateShard.Change;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRuntime;
import org.apache.kafka.coordinator.common.runtime.CoordinatorShardBuilder;
import org.apache.kafka.coordinator.common.runtime.Deserializer;
import org.apache.kafka.coordinator.common.runtime.Serializer;
import org.apache.kafka.server.util.timer.Timer;
import org.jspecify.annotations.Nullable;

/** The shards on Kafka's coordinator runtime, which starts when this broker first leads one. */
final class StateShards implements AutoCloseable {
  private static final String OPERATION = "share-state";

  private final MetadataView metadata;
  private final int maxStates;
  private final MachineHost<StateShard, Change> host;

  StateShards(
      Settings settings, InternalTopic topic, MetadataView metadata, Partitions partitions) {
    this.metadata = metadata;
    maxStates = settings.get(ShareSettings.MAX_STATES);
    int timeoutMs = settings.get(ShareSettings.WRITE_TIMEOUT_MS);
    host = new MachineHost<>("penstock-share-state", topic, metadata, timeoutMs, Parts::new);
    host.follow(partitions);
    metadata.addListener(this::sweepIfTopicsWent);
  }

  /** Fails with Kafka's reason if this broker cannot coordinate the share-partition now. */
  CompletableFuture<Answer> run(int partition, StateCall operation) {
    return host.call(
        partition,
        (runtime, id) ->
            runtime.scheduleWriteOperation(OPERATION, id, shard -> shard.decide(operation)));
  }

  /** The states of each shard that this broker leads. */
  List<CompletableFuture<Map<ShareKey, ShareState>>> readEach() {
    return host.callEach(
        (runtime, id) -> runtime.scheduleReadOperation(OPERATION, id, StateShard::all));
  }

  @Override
  public void close() {
    host.close();
  }

  /** If this fails, the next deletion or load tries again. */
  private void sweepIfTopicsWent(ClusterImage previous, ClusterImage current) {
    if (current.topic(TopicInfo.SHARE_STATE_TOPIC) != null
        && previous.topicsNotSharedWith(current).stream()
            .anyMatch(topic -> current.topic(topic.id()) == null)) {
      host.callEach(
          (runtime, id) -> runtime.scheduleWriteOperation(OPERATION, id, StateShard::sweep));
    }
  }

  /**
   * A coordinator has seen every topic that has a state in its log, since its election follows them
   * in the metadata. So a partition that it doesn't know has been deleted.
   */
  private boolean exists(ShareKey key) {
    TopicInfo topic = metadata.image().topic(key.topicId());
    return topic != null && topic.partition(key.partition()) != null;
  }

  private final class Parts implements Machine<StateShard, Change> {
    private final StateFormat format = new StateFormat();
    private @Nullable CoordinatorRuntime<StateShard, Change> runtime;

    @Override
    public CoordinatorShardBuilder<StateShard, Change> newShard() {
      return new PlainShardBuilder<>(
          (_, snapshots) ->
              new StateShard(
                  snapshots, maxStates, StateShards.this::exists, new Random()::nextInt));
    }

    @Override
    public Serializer<Change> serializer() {
      return format;
    }

    @Override
    public Deserializer<Change> deserializer() {
      return format;
    }

    @Override
    public boolean runsOnAgents() {
      return true;
    }

    @Override
    public void onStart(CoordinatorRuntime<StateShard, Change> started, Timer timer) {
      runtime = started;
    }

    @Override
    public void onLoaded(TopicPartition id) {
      var _ =
          Objects.requireNonNull(runtime).scheduleWriteOperation(OPERATION, id, StateShard::sweep);
    }
  }
}
