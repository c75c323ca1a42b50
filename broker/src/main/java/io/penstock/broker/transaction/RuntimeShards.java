package io.penstock.broker.transaction;

import io.penstock.broker.config.Settings;
import io.penstock.broker.coordinator.InternalTopic;
import io.penstock.broker.coordinator.Machine;
import io.penstock.broker.coordinator.MachineHost;
import io.penstock.broker.coordinator.PlainShardBuilder;
import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.transaction.TransactionShard.Change;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.coordinator.common.runtime.CoordinatorResult;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRuntime;
import org.apache.kafka.coordinator.common.runtime.CoordinatorShardBuilder;
import org.apache.kafka.coordinator.common.runtime.Deserializer;
import org.apache.kafka.coordinator.common.runtime.Serializer;
import org.apache.kafka.server.util.timer.Timer;
import org.apache.kafka.server.util.timer.TimerTask;
import org.jspecify.annotations.Nullable;

/** The shards on Kafka's coordinator runtime, which starts when this broker first leads one. */
final class RuntimeShards implements Transactions.Shards {
  private static final int WRITE_TIMEOUT_MS = 5000;
  private static final String OPERATION = "transaction";

  final MachineHost<TransactionShard, Change> coordinator;
  final Transactions transactions;
  private final Settings settings;
  private final LongSupplier newProducerId;

  /** Set before any shard is loaded. */
  private volatile @Nullable Timer timer;

  RuntimeShards(
      Settings settings,
      InternalTopic topic,
      MetadataView metadata,
      LongSupplier newProducerId,
      Transactions.Markers markers) {
    this.settings = settings;
    this.newProducerId = newProducerId;
    coordinator =
        new MachineHost<>("penstock-transactions", topic, metadata, WRITE_TIMEOUT_MS, Parts::new);
    transactions = new Transactions(this, markers);
  }

  @Override
  public <T> CompletableFuture<T> write(
      String id, Function<TransactionShard, CoordinatorResult<T, Change>> decision) {
    return coordinator.call(
        id, (runtime, shard) -> runtime.scheduleWriteOperation(OPERATION, shard, decision::apply));
  }

  @Override
  public <T> List<CompletableFuture<T>> writeEach(
      Function<TransactionShard, CoordinatorResult<T, Change>> decision) {
    return coordinator.callEach(
        (runtime, shard) -> runtime.scheduleWriteOperation(OPERATION, shard, decision::apply));
  }

  @Override
  public <T> CompletableFuture<T> read(String id, BiFunction<TransactionShard, Long, T> reader) {
    return coordinator.call(
        id, (runtime, shard) -> runtime.scheduleReadOperation(OPERATION, shard, reader::apply));
  }

  /** Looks at each shard's latest state, which may not be replicated yet. */
  <T> List<CompletableFuture<T>> readEach(Function<TransactionShard, T> reader) {
    return coordinator.callEach(
        (runtime, shard) ->
            runtime.scheduleReadOperation(OPERATION, shard, (state, _) -> reader.apply(state)));
  }

  @Override
  public CompletableFuture<?> after(int delayMs) {
    var due = new CompletableFuture<Boolean>();
    Objects.requireNonNull(timer)
        .add(
            new TimerTask(delayMs) {
              @Override
              public void run() {
                due.complete(true);
              }
            });
    return due;
  }

  private void every(int intervalMs, Runnable work) {
    var _ =
        after(intervalMs)
            .thenRun(
                () -> {
                  every(intervalMs, work);
                  work.run();
                });
  }

  private final class Parts implements Machine<TransactionShard, Change> {
    private final TransactionFormat format = new TransactionFormat();
    private final Map<TopicPartition, Integer> epochs = new HashMap<>();

    @Override
    public CoordinatorShardBuilder<TransactionShard, Change> newShard() {
      var limits =
          new TransactionShard.Limits(
              settings.get(TransactionSettings.MAX_IDS),
              settings.get(TransactionSettings.ID_EXPIRATION_MS));
      return new PlainShardBuilder<>(
          (partition, snapshots) ->
              new TransactionShard(
                  snapshots,
                  Objects.requireNonNull(epochs.get(partition)),
                  limits,
                  System::currentTimeMillis,
                  newProducerId));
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
    public void onStart(CoordinatorRuntime<TransactionShard, Change> runtime, Timer started) {
      timer = started;
      every(settings.get(TransactionSettings.TIMEOUT_CHECK_INTERVAL_MS), transactions::sweep);
      every(settings.get(TransactionSettings.EXPIRY_CHECK_INTERVAL_MS), transactions::expire);
    }

    @Override
    public void onElected(TopicPartition partition, int leaderEpoch) {
      epochs.put(partition, leaderEpoch);
    }

    @Override
    public void onLoaded(TopicPartition partition) {
      transactions.sweep(); // Finishes what the last coordinator decided.
    }
  }
}
