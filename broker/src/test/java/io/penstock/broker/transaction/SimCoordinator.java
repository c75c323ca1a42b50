package io.penstock.broker.transaction;

import io.penstock.broker.transaction.SimWorld.Sabotage;
import io.penstock.broker.transaction.TransactionShard.Change;
import io.penstock.protocol.record.Marker;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.utils.internals.LogContext;
import org.apache.kafka.coordinator.common.runtime.CoordinatorResult;
import org.apache.kafka.timeline.SnapshotRegistry;

/** One term of a coordinator: the real decisions and stored bytes, on a simulated runtime. */
final class SimCoordinator implements Transactions.Shards {
  private static final TransactionFormat FORMAT = new TransactionFormat();
  private static final TransactionShard.Limits LIMITS = new TransactionShard.Limits(100, 8000);
  private static final int WRITE_TIMEOUT_MS = 300;

  record Stored(ByteBuffer key, ByteBuffer value) {
    static Stored of(Change change) {
      byte[] value = FORMAT.serializeValue(change);
      return new Stored(
          ByteBuffer.wrap(FORMAT.serializeKey(change)),
          value == null ? null : ByteBuffer.wrap(value));
    }

    Change read() {
      return FORMAT.deserialize(key.duplicate(), value == null ? null : value.duplicate());
    }
  }

  private record Held(int endOffset, Runnable answer) {}

  final Transactions transactions = new Transactions(this, this::sendMarker);
  private final SimWorld world;
  private final int epoch;
  private final SnapshotRegistry snapshots = new SnapshotRegistry(new LogContext());
  private final TransactionShard shard;
  private final List<Stored> log;
  private final Queue<Held> held = new ArrayDeque<>();
  private final Queue<Runnable> tasks = new ArrayDeque<>();
  private int committed;

  /** A deposed coordinator stores nothing, but goes on with its markers until it finds out. */
  private boolean deposed;

  private boolean stopped;

  SimCoordinator(SimWorld world, int epoch, List<Stored> inherited) {
    this.world = world;
    this.epoch = epoch;
    shard = new TransactionShard(snapshots, epoch, LIMITS, world::nowMs, world::newProducerId);
    log = new ArrayList<>(inherited);
    for (Stored each : log) {
      replay(committed++, each.read());
    }
  }

  /** The successor has all that was replicated, and perhaps some more. */
  SimCoordinator failOver() {
    deposed = true;
    world.time.after(0, 3000, () -> stopped = true);
    int kept = committed + world.time.below(log.size() - committed + 1);
    return new SimCoordinator(world, epoch + 1, log.subList(0, kept));
  }

  int endingCount() {
    return (int) shard.openTransactions().values().stream().filter(Transaction::isPrepared).count();
  }

  @Override
  public <T> CompletableFuture<T> write(
      String id, Function<TransactionShard, CoordinatorResult<T, Change>> decision) {
    var answer = new CompletableFuture<T>();
    enqueue(() -> decide(decision, answer));
    return answer;
  }

  @Override
  public <T> List<CompletableFuture<T>> writeEach(
      Function<TransactionShard, CoordinatorResult<T, Change>> decision) {
    return List.of(write("", decision));
  }

  @Override
  public <T> CompletableFuture<T> read(String id, BiFunction<TransactionShard, Long, T> reader) {
    var answer = new CompletableFuture<T>();
    enqueue(
        () -> {
          if (stopped) {
            answer.completeExceptionally(Errors.NOT_COORDINATOR.exception());
          } else {
            answer.complete(reader.apply(shard, trustsOwnLog() ? log.size() : (long) committed));
          }
        });
    return answer;
  }

  @Override
  public CompletableFuture<?> after(int delayMs) {
    var due = new CompletableFuture<Boolean>();
    world.time.after(delayMs, delayMs, () -> due.complete(true));
    return due;
  }

  private void enqueue(Runnable task) {
    tasks.add(task);
    world.time.after(0, 1, () -> tasks.remove().run());
  }

  private <T> void decide(
      Function<TransactionShard, CoordinatorResult<T, Change>> decision,
      CompletableFuture<T> answer) {
    if (deposed) {
      answer.completeExceptionally(Errors.NOT_COORDINATOR.exception());
      return;
    }
    CoordinatorResult<T, Change> result = decision.apply(shard);
    int start = log.size();
    snapshots.idempotentCreateSnapshot(start);
    for (Change change : result.records()) {
      replay(log.size(), change);
      log.add(Stored.of(change));
    }
    if (log.size() > start && world.misfortune(0.02)) {
      snapshots.revertToSnapshot(start);
      log.subList(start, log.size()).clear();
      answer.completeExceptionally(Errors.NOT_ENOUGH_REPLICAS.exception());
      return;
    }
    int end = log.size();
    if (end == committed || trustsOwnLog()) {
      answer.complete(result.response());
    }
    held.add(new Held(end, () -> answer.complete(result.response())));
    world.time.after(0, world.misfortune(0.05) ? 600 : 10, () -> replicate(end));
    world.time.after(
        WRITE_TIMEOUT_MS,
        WRITE_TIMEOUT_MS,
        () -> answer.completeExceptionally(Errors.REQUEST_TIMED_OUT.exception()));
  }

  private void replicate(int endOffset) {
    if (!deposed) {
      committed = Math.max(committed, endOffset);
      snapshots.deleteSnapshotsUpTo(committed);
      while (!held.isEmpty() && held.element().endOffset() <= committed) {
        held.remove().answer().run();
      }
    }
  }

  private void replay(long offset, Change change) {
    shard.replay(offset, -1, (short) -1, change);
  }

  private boolean trustsOwnLog() {
    return world.sabotage == Sabotage.ACT_BEFORE_REPLICATION;
  }

  private CompletableFuture<Errors> sendMarker(Marker marker, boolean bumped, TopicPartition to) {
    SimPartition partition = world.partitions.get(to.partition());
    return world.call(
        bumped,
        () -> CompletableFuture.completedFuture(partition.end(marker, bumped)),
        Errors.NETWORK_EXCEPTION);
  }
}
