package io.penstock.broker.group;

import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.thread.Runner;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The thread that runs a shard for each partition of the offsets topic that this broker leads. It
 * sleeps until an event arrives or a deadline is due.
 */
final class CoordinatorThread implements AutoCloseable {
  /** Opens a partition of the offsets topic for one leader epoch. */
  @FunctionalInterface
  interface Logs {
    OffsetsLog open(int partition, int leaderEpoch);
  }

  private static final Logger LOG = LoggerFactory.getLogger(CoordinatorThread.class);
  private static final int RETRY_MS = 100;
  private static final int MAX_QUEUED_EVENTS = 65_536;
  private static final int EVENTS_PER_TURN = 256;

  private record Term(int leaderEpoch, ShardRunner runner) {}

  private final MetadataView metadata;
  private final Logs logs;
  private final GroupLimits limits;
  private final int writeTimeoutMs;
  private final Runner thread = new Runner("penstock-groups", this::turn, this::stopShards);

  /** Clients' events are counted against the limit. The others are one for each attached source. */
  private final Queue<Runnable> events = new ConcurrentLinkedQueue<>();

  private final Semaphore room = new Semaphore(MAX_QUEUED_EVENTS);
  private final Map<Integer, Term> terms = new HashMap<>();
  private final long originNs = System.nanoTime();

  private ClusterImage image = ClusterImage.EMPTY;
  private volatile boolean closing;
  private volatile boolean stopped;

  CoordinatorThread(MetadataView metadata, Logs logs, GroupLimits limits, int writeTimeoutMs) {
    this.metadata = metadata;
    this.logs = logs;
    this.limits = limits;
    this.writeTimeoutMs = writeTimeoutMs;
  }

  void start() {
    thread.start();
  }

  void wake() {
    thread.unpark();
  }

  /** Runs the event on the group's shard, or fails the reply with the reason why not. */
  void submit(String groupId, CompletableFuture<?> reply, ShardRunner.Event event) {
    enqueueForClient(
        reply,
        () -> {
          ShardRunner runner = runnerOf(groupId);
          if (runner == null) {
            reply.completeExceptionally(Errors.NOT_COORDINATOR.exception());
          } else if (!metadata.holdsLease(System.nanoTime())) {
            // Another broker may have taken over, and have newer offsets.
            reply.completeExceptionally(Errors.COORDINATOR_NOT_AVAILABLE.exception());
          } else {
            runner.submit(newStep(), reply, event);
          }
        });
  }

  /** Runs the event if the group is coordinated here, however busy the coordinator is. */
  void tell(String groupId, ShardRunner.Event event) {
    enqueue(
        () -> {
          ShardRunner runner = runnerOf(groupId);
          if (runner != null) {
            runner.run(newStep(), event);
          }
        });
  }

  /** Asks every shard. One that is still loading fails the whole, unless it may be skipped. */
  <T> CompletableFuture<List<T>> askEachShard(
      boolean skipLoading, Function<GroupShard, T> question) {
    CompletableFuture<List<CompletableFuture<T>>> asked = new CompletableFuture<>();
    enqueueForClient(
        asked,
        () -> {
          List<CompletableFuture<T>> answers = new ArrayList<>();
          for (Term term : terms.values()) {
            if (term.runner().isLoaded() || !skipLoading) {
              CompletableFuture<T> answer = new CompletableFuture<>();
              term.runner()
                  .submit(
                      newStep(),
                      answer,
                      (shard, step) -> step.reply(answer, question.apply(shard)));
              answers.add(answer);
            }
          }
          asked.complete(answers);
        });
    return asked.thenCompose(GroupRequests::all);
  }

  /** Runs what is queued, waits for its writes, and stops. */
  @Override
  public void close() {
    closing = true;
    wake();
    thread.stopped().join();
  }

  private void enqueueForClient(CompletableFuture<?> reply, Runnable event) {
    if (closing || !room.tryAcquire()) {
      reply.completeExceptionally(Errors.COORDINATOR_NOT_AVAILABLE.exception());
      return;
    }
    enqueue(
        () -> {
          room.release();
          event.run();
        });
  }

  private void enqueue(Runnable event) {
    events.add(event);
    wake();
    if (stopped) {
      refuseLateEvents();
    }
  }

  private boolean turn() {
    long deadlineMs = tryWork();
    if (isFinished()) {
      return false;
    } else if (events.isEmpty()) {
      LockSupport.parkNanos(this, TimeUnit.MILLISECONDS.toNanos(deadlineMs - nowMs()));
    }
    return true;
  }

  private void stopShards() {
    try {
      terms.values().forEach(term -> term.runner().stop(Errors.NOT_COORDINATOR));
    } finally {
      terms.clear();
      stopped = true;
      refuseLateEvents();
    }
  }

  private boolean isFinished() {
    return closing
        && events.isEmpty()
        && terms.values().stream().noneMatch(term -> term.runner().isWriting());
  }

  /** With no shards left, an event can only be refused, which any thread may do. */
  private void refuseLateEvents() {
    for (Runnable event = events.poll(); event != null; event = events.poll()) {
      event.run();
    }
  }

  /** Work that keeps failing must not keep the thread from finishing. */
  private long tryWork() {
    ClusterImage followed = image;
    return Runner.attemptGet(
        this::work,
        failure -> {
          LOG.error("Unexpected failure on the group coordinator", failure);
          image = followed; // A newer one may be only half applied.
          return nowMs() + RETRY_MS;
        });
  }

  /** Does a bounded amount of work, and returns when there will be more. */
  private long work() {
    followImage();
    for (int i = 0; i < EVENTS_PER_TURN; i++) {
      Runnable event = events.poll();
      if (event == null) {
        break;
      }
      // Whoever queued the event may have seen a newer image.
      followImage();
      event.run();
    }
    long deadlineMs = Long.MAX_VALUE;
    for (Term term : terms.values()) {
      term.runner().poll(nowMs(), System.currentTimeMillis());
      deadlineMs = Math.min(deadlineMs, term.runner().deadlineMs());
    }
    return deadlineMs;
  }

  private void followImage() {
    ClusterImage previous = image;
    image = metadata.image();
    if (image.version() == previous.version()) {
      return;
    }
    Map<Integer, Integer> led = OffsetsTopic.epochsLedBy(metadata.brokerId(), image);
    Map.copyOf(terms)
        .forEach(
            (partition, term) -> {
              if (!Objects.equals(led.get(partition), term.leaderEpoch())) {
                terms.remove(partition);
                term.runner().stop(Errors.NOT_COORDINATOR);
              }
            });
    if (previous.topics().stream().anyMatch(topic -> !topicExists(topic.id()))) {
      terms
          .values()
          .forEach(
              term ->
                  term.runner()
                      .run(
                          newStep(),
                          (shard, step) -> shard.offsets.deleteThoseOfDeletedTopics(step)));
    }
    led.forEach(
        (partition, epoch) -> terms.computeIfAbsent(partition, _ -> begin(partition, epoch)));
  }

  private Term begin(int partition, int leaderEpoch) {
    Supplier<GroupShard> newShard =
        () -> new GroupShard(limits, this::topicExists, this::hasRoomForGroup, UUID::randomUUID);
    return new Term(
        leaderEpoch,
        new ShardRunner(
            partition, logs.open(partition, leaderEpoch), newShard, writeTimeoutMs, this::wake));
  }

  private boolean topicExists(Uuid topicId) {
    return image.topic(topicId) != null;
  }

  private boolean hasRoomForGroup() {
    return terms.values().stream().mapToInt(term -> term.runner().groupCount()).sum()
        < limits.maxGroups();
  }

  private @Nullable ShardRunner runnerOf(String groupId) {
    PartitionInfo partition = OffsetsTopic.partitionOf(groupId, image);
    Term term = partition == null ? null : terms.get(partition.index());
    return term == null ? null : term.runner();
  }

  private Step newStep() {
    return new Step(nowMs(), System.currentTimeMillis());
  }

  private long nowMs() {
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - originNs);
  }
}
