package io.penstock.broker.coordinator;

import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.partition.Partition;
import io.penstock.broker.partition.PartitionListener;
import io.penstock.broker.partition.PartitionStatus;
import io.penstock.broker.partition.Partitions;
import io.penstock.broker.thread.Runner;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.NotCoordinatorException;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRuntime;
import org.apache.kafka.coordinator.common.runtime.CoordinatorShard;
import org.jspecify.annotations.Nullable;

/**
 * Runs a {@link Machine} for each partition of an internal topic that this broker leads. Until it
 * leads one there is no thread, and Kafka's runtime is not loaded.
 *
 * @param <S> the state of one partition
 * @param <U> a stored record
 */
public final class MachineHost<S extends CoordinatorShard<U>, U> implements AutoCloseable {
  /** Schedules operations on a loaded partition. It runs on the coordinator's thread. */
  @FunctionalInterface
  public interface Call<S extends CoordinatorShard<U>, U, T>
      extends BiFunction<CoordinatorRuntime<S, U>, TopicPartition, CompletableFuture<T>> {}

  /** Most loads are brief, and a client that is told of one backs off for much longer. */
  private static final int LOAD_PATIENCE_MS = 2000;

  private static final int MAX_CALLS = 65_536;

  private record Waiting(
      TopicPartition partition, Runnable call, CompletableFuture<?> reply, long deadlineNs) {}

  private final String name;
  private final InternalTopic topic;
  private final MetadataView metadata;
  private final int writeTimeoutMs;
  private final Supplier<? extends Machine<S, U>> newMachine;
  private final TaskLoop loop;
  private final Consumer<Throwable> logFailure;
  private final Semaphore room = new Semaphore(MAX_CALLS);

  /** Calls that wait for a load, oldest first. */
  private final Queue<Waiting> waiting = new ArrayDeque<>();

  private boolean reminderSet;

  /** Volatile, because agents pass it their watermarks. */
  private volatile @Nullable Shards<S, U> shards;

  /**
   * Makes a coordinator that follows no partition yet.
   *
   * @param name of its thread
   * @param newMachine called once, on that thread, when the coordinator is first needed
   */
  public MachineHost(
      String name,
      InternalTopic topic,
      MetadataView metadata,
      int writeTimeoutMs,
      Supplier<? extends Machine<S, U>> newMachine) {
    this.name = name;
    this.topic = topic;
    this.metadata = metadata;
    this.writeTimeoutMs = writeTimeoutMs;
    this.newMachine = newMachine;
    loop = new TaskLoop(name);
    logFailure = logUnlessStopped(name);
  }

  /** Follows the topic's elections from now on. Close the coordinator before the partitions. */
  public void follow(Partitions partitions) {
    partitions.addListener(new Elections());
  }

  /** As {@link #call(int, Call)}, on the partition that the key belongs to. */
  public <T> CompletableFuture<T> call(String key, Call<S, U, T> call) {
    PartitionInfo partition = topic.partitionOf(key, metadata.image());
    return call(partition == null ? -1 : partition.index(), call);
  }

  /**
   * Makes a call once the partition is loaded, and in the order of one thread's calls. It fails
   * with Kafka's reason if this broker cannot coordinate the partition now.
   */
  public <T> CompletableFuture<T> call(int partition, Call<S, U, T> call) {
    return call(partition, true, call);
  }

  private <T> CompletableFuture<T> call(int partition, boolean quick, Call<S, U, T> call) {
    if (!leads(partition)) {
      return CompletableFuture.failedFuture(Errors.NOT_COORDINATOR.exception());
    } else if (!room.tryAcquire()) {
      return CompletableFuture.failedFuture(Errors.COORDINATOR_NOT_AVAILABLE.exception());
    }
    var id = new TopicPartition(topic.name(), partition);
    var reply = new CompletableFuture<T>();
    Shards<S, U> started = shards;
    loop.addLast(
        quick && started != null ? started.agentFor(id) : null,
        () -> admit(id, () -> run(id, call, reply), reply),
        reply::completeExceptionally);
    // A copy, because a connection that closes cancels its reply, and that would skip the release.
    return reply.whenComplete((_, _) -> room.release()).copy();
  }

  /** Makes a call on each partition that this broker leads. */
  public <T> List<CompletableFuture<T>> callEach(Call<S, U, T> call) {
    TopicInfo info = metadata.image().topic(topic.name());
    return info == null
        ? List.of()
        : info.partitions().stream()
            .filter(partition -> partition.leader() == metadata.brokerId())
            .map(partition -> call(partition.index(), false, call))
            .toList();
  }

  /** Runs the broker's own work on the coordinator's thread, if that has started. */
  public void executeIfStarted(Runnable work) {
    if (loop.isStarted()) {
      loop.addLast(work, logFailure);
    }
  }

  /** Waits for the writes of the calls so far, and stops. */
  @Override
  public void close() {
    if (loop.isStarted()) {
      var settled = new CompletableFuture<Boolean>();
      loop.addLast(
          () -> {
            var _ = shards().settle().whenComplete((_, _) -> settled.complete(true));
          },
          _ -> settled.complete(false));
      settled.join();
    }
    loop.close();
    waiting.forEach(each -> each.reply().completeExceptionally(Errors.NOT_COORDINATOR.exception()));
    waiting.clear();
    Shards<S, U> stopping = shards;
    shards = null;
    if (stopping != null) {
      stopping.close();
    }
  }

  static Consumer<Throwable> logUnlessStopped(String name) {
    return failure -> {
      if (!(failure instanceof NotCoordinatorException)) {
        Runner.logFailureOf(name).accept(failure);
      }
    };
  }

  private boolean leads(int index) {
    TopicInfo info = metadata.image().topic(topic.name());
    PartitionInfo partition = info == null ? null : info.partition(index);
    return partition != null && partition.leader() == metadata.brokerId();
  }

  private Shards<S, U> shards() {
    Shards<S, U> started = shards;
    if (started == null) {
      started = new Shards<>(name, newMachine.get(), loop, writeTimeoutMs, this::serveWaiting);
      shards = started;
    }
    return started;
  }

  private void admit(TopicPartition id, Runnable call, CompletableFuture<?> reply) {
    if (shards().isLoaded(id)
        && (waiting.isEmpty() || waiting.stream().noneMatch(each -> each.partition().equals(id)))) {
      call.run();
    } else {
      long deadlineNs = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(LOAD_PATIENCE_MS);
      waiting.add(new Waiting(id, call, reply, deadlineNs));
      remindIfWaiting();
    }
  }

  private <T> void run(TopicPartition id, Call<S, U, T> call, CompletableFuture<T> reply) {
    if (!metadata.holdsLease(System.nanoTime())) {
      // Another broker may have taken over, and know better.
      reply.completeExceptionally(Errors.COORDINATOR_NOT_AVAILABLE.exception());
      return;
    }
    var _ =
        Runner.attemptGet(
                () -> call.apply(shards().runtime, id), CompletableFuture::<T>failedFuture)
            .whenComplete(
                (result, failure) -> {
                  if (failure == null) {
                    reply.complete(result);
                  } else {
                    reply.completeExceptionally(failure);
                  }
                });
  }

  private void serveWaiting() {
    long nowNs = System.nanoTime();
    for (int left = waiting.size(); left > 0; left--) {
      Waiting next = waiting.remove();
      if (shards().isLoaded(next.partition())) {
        next.call().run();
      } else if (!leads(next.partition().partition())) {
        next.reply().completeExceptionally(Errors.NOT_COORDINATOR.exception());
      } else if (nowNs - next.deadlineNs() >= 0) {
        next.reply().completeExceptionally(Errors.COORDINATOR_LOAD_IN_PROGRESS.exception());
      } else {
        waiting.add(next);
      }
    }
    remindIfWaiting();
  }

  private void remindIfWaiting() {
    if (!reminderSet && !waiting.isEmpty()) {
      reminderSet = true;
      shards()
          .after(
              LOAD_PATIENCE_MS / 20,
              () -> {
                reminderSet = false;
                serveWaiting();
              });
    }
  }

  private final class Elections implements PartitionListener {
    @Override
    public void onElected(Partition partition, int leaderEpoch) {
      if (isOurs(partition)) {
        loop.addLast(() -> shards().onElected(partition, leaderEpoch), logFailure);
      }
    }

    @Override
    public void onResigned(Partition partition) {
      if (isOurs(partition)) {
        loop.addLast(() -> shards().onResigned(partition), logFailure);
      }
    }

    @Override
    public void onStatus(Partition partition, PartitionStatus status) {
      Shards<S, U> started = shards;
      if (started != null && isOurs(partition)) {
        started.onWatermark(partition, status.leaderEpoch(), status.highWatermark());
      }
    }

    private boolean isOurs(Partition partition) {
      return partition.topicPartition().topic().equals(topic.name());
    }
  }
}
