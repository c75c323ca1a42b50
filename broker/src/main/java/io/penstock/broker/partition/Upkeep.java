package io.penstock.broker.partition;

import io.penstock.broker.config.Settings;
import io.penstock.broker.thread.Runner;
import io.penstock.storage.disk.Room;
import io.penstock.storage.log.Log;
import java.time.Duration;
import java.util.Collection;
import java.util.Optional;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The periodic work on every log: checkpoints, retention, compaction and the watch on disk space. A
 * log with nothing due costs a look at its fields, and wakes no agent.
 */
final class Upkeep implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Upkeep.class);

  /** One for each schedule, so that a long compaction holds up nothing else. */
  private static final int THREADS = 5;

  private static final long REVIEW_INTERVAL_MS = 1000;
  private static final long ROOM_INTERVAL_MS = 100;

  private final ScheduledThreadPoolExecutor threads = newThreads("penstock-upkeep-", THREADS);
  private final Collection<Replica> replicas;
  private final Room room;
  private boolean lackedRoom;

  /** Works on a live view of the broker's replicas. */
  Upkeep(Collection<Replica> replicas, Room room) {
    this.replicas = replicas;
    this.room = room;
  }

  /** Threads that drop their timers, and any later task, once they are shut down. */
  static ScheduledThreadPoolExecutor newThreads(String prefix, int count) {
    var threads =
        new ScheduledThreadPoolExecutor(
            count,
            Thread.ofPlatform().name(prefix, 0).daemon().factory(),
            new ThreadPoolExecutor.DiscardPolicy());
    threads.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    return threads;
  }

  /** Starts the schedules. {@code review} retries whatever is offline or under repair. */
  void start(Settings settings, Runnable review, BooleanSupplier cleanupPaused) {
    long checkpointMs = settings.get(PartitionSettings.CHECKPOINT_INTERVAL_MS);
    long retentionMs = settings.get(PartitionSettings.RETENTION_INTERVAL_MS);
    long compactionMs = settings.get(PartitionSettings.COMPACTION_INTERVAL_MS);
    forEach("checkpoints", checkpointMs, (_, partition) -> checkpoint(partition));
    forEach(
        "retention",
        retentionMs,
        (replica, partition) -> maintain(replica, partition, false, cleanupPaused));
    forEach(
        "compaction",
        compactionMs,
        (replica, partition) -> maintain(replica, partition, true, cleanupPaused));
    every("the review of replicas", REVIEW_INTERVAL_MS, REVIEW_INTERVAL_MS, review);
    every("the watch on disk space", 0, ROOM_INTERVAL_MS, this::reviewRoom);
  }

  /** Starts nothing more. Work in progress ends when its log is closed. */
  void stop() {
    threads.shutdown();
  }

  @Override
  public void close() {
    threads.close();
  }

  private void forEach(String name, long intervalMs, BiConsumer<Replica, Partition> work) {
    every(
        name,
        intervalMs,
        intervalMs,
        () -> {
          for (Replica replica : replicas) {
            Partition partition = replica.partition();
            if (partition != null && !threads.isShutdown()) {
              work.accept(replica, partition);
            }
          }
        });
  }

  private void every(String name, long delayMs, long intervalMs, Runnable work) {
    Runner.every(threads, name, Duration.ofMillis(delayMs), Duration.ofMillis(intervalMs), work);
  }

  private static void checkpoint(Partition partition) {
    if (partition.log().needsCheckpoint()) {
      partition.inBackground(Log::checkpoint);
    }
  }

  private static void maintain(
      Replica replica, Partition partition, boolean compacted, BooleanSupplier paused) {
    long nowMs = System.currentTimeMillis();
    if (partition.rules().log().compact() == compacted
        && !paused.getAsBoolean()
        && partition.log().needsMaintenance(nowMs)) {
      // Two steps, so that a roll refused by a full disk does not keep retention from freeing it.
      partition.inBackground(_ -> replica.asWriter(log -> log.rollIfDue(nowMs)));
      partition.inBackground(log -> log.maintain(nowMs));
    }
  }

  private void reviewRoom() {
    room.review();
    Optional<String> shortage = room.shortage();
    if (shortage.isPresent() && !lackedRoom) {
      LOG.warn("Handing over every partition that another broker can lead: {}", shortage.get());
    } else if (shortage.isEmpty() && lackedRoom) {
      LOG.info("The disk has room again");
    }
    lackedRoom = shortage.isPresent();
  }
}
