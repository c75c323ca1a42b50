package io.penstock.broker.group;

import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.FencedLeaderEpochException;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a {@link GroupShard} against its log: loads it, then replays and writes what it decides.
 *
 * <p>Records are replayed at once, so that each decision sees all earlier ones, and replies wait
 * for the log. If a write fails, memory is ahead of the log: it is dropped and loaded again.
 */
final class ShardRunner {
  /** A request to the state machine. It answers through the step, now or in a later one. */
  @FunctionalInterface
  interface Event {
    void run(GroupShard shard, Step step);
  }

  private static final Logger LOG = LoggerFactory.getLogger(ShardRunner.class);
  private static final int MIN_RETRY_MS = 2;
  private static final int MAX_RETRY_MS = 250;
  private static final int RELOAD_DELAY_MS = 100;
  private static final int UNREADABLE_RETRY_MS = 30_000;
  private static final int MAX_TIMERS_PER_POLL = 1000;

  private final int partition;
  private final OffsetsLog log;
  private final Supplier<GroupShard> newShard;
  private final Supplier<ShardWriter> newWriter;

  private GroupShard shard;
  private ShardWriter writer;

  /** Null once the shard is loaded. */
  private OffsetsLog.@Nullable Reader reader;

  private long readAtMs;
  private int retryMs = MIN_RETRY_MS;

  ShardRunner(
      int partition,
      OffsetsLog log,
      Supplier<GroupShard> newShard,
      int writeTimeoutMs,
      Runnable wake) {
    this.partition = partition;
    this.log = log;
    this.newShard = newShard;
    this.newWriter = () -> new ShardWriter(log, writeTimeoutMs, wake);
    shard = newShard.get();
    writer = newWriter.get();
    reader = log.newReader();
  }

  boolean isLoaded() {
    return reader == null;
  }

  boolean isWriting() {
    return writer.deadlineMs() != Long.MAX_VALUE;
  }

  int groupCount() {
    return shard.groupCount();
  }

  /** When {@link #poll} next has work, unless it is woken first. */
  long deadlineMs() {
    return isLoaded() ? Math.min(shard.timers.nextDeadlineMs(), writer.deadlineMs()) : readAtMs;
  }

  /** Runs a client's event, or fails its reply with the reason why not. */
  void submit(Step step, CompletableFuture<?> reply, Event event) {
    if (writer.isFull()) {
      reply.completeExceptionally(Errors.COORDINATOR_NOT_AVAILABLE.exception());
    } else {
      run(step, event, reply::completeExceptionally);
    }
  }

  /** Runs an event of the broker's own, which no backlog holds up. A load makes it needless. */
  void run(Step step, Event event) {
    run(step, event, _ -> {});
  }

  void poll(long nowMs, long wallMs) {
    if (reader != null && nowMs >= readAtMs) {
      load(reader, new Step(nowMs, wallMs));
    }
    for (int i = 0;
        i < MAX_TIMERS_PER_POLL && isLoaded() && shard.timers.nextDeadlineMs() <= nowMs;
        i++) {
      run(new Step(nowMs, wallMs), (live, step) -> live.timers.expireNext(step));
    }
    Throwable failure = writer.poll(nowMs, wallMs);
    if (failure instanceof NotLeaderOrFollowerException
        || failure instanceof FencedLeaderEpochException) {
      reload(Errors.NOT_COORDINATOR, nowMs + RELOAD_DELAY_MS);
    } else if (failure != null) {
      LOG.warn(
          "Could not write to partition {} of the offsets topic, so its groups are loaded again: {}",
          partition,
          failure.toString());
      reload(Errors.COORDINATOR_NOT_AVAILABLE, nowMs + RELOAD_DELAY_MS);
    }
  }

  /** Fails everything that waits. */
  void stop(Errors error) {
    writer.failReplies(error);
    shard.stop();
  }

  private void run(Step step, Event event, Consumer<ApiException> refuse) {
    if (!isLoaded()) {
      refuse.accept(Errors.COORDINATOR_LOAD_IN_PROGRESS.exception());
      return;
    }
    try {
      try {
        event.run(shard, step);
      } catch (ApiException refusal) {
        refuse.accept(refusal);
      }
      writer.add(step);
      step.records.forEach(shard::replay);
    } catch (RuntimeException bug) {
      LOG.error(
          "The groups of partition {} of the offsets topic broke a rule, so they are loaded again",
          partition,
          bug);
      ApiException error = Errors.COORDINATOR_NOT_AVAILABLE.exception();
      refuse.accept(error);
      step.replies.forEach(reply -> reply.to().completeExceptionally(error));
      reload(Errors.COORDINATOR_NOT_AVAILABLE, step.nowMs + RELOAD_DELAY_MS);
    }
  }

  private void load(OffsetsLog.Reader from, Step step) {
    OffsetsLog.Progress progress;
    try {
      progress =
          from.read(
              encoded -> {
                GroupRecord record = GroupRecordFormat.decode(encoded);
                if (record != null) {
                  shard.replay(record);
                }
              });
    } catch (RuntimeException e) {
      // Serving what could be read would silently rewind consumers.
      LOG.error(
          "Could not load partition {} of the offsets topic, so its groups are unavailable",
          partition,
          e);
      reload(Errors.COORDINATOR_NOT_AVAILABLE, step.nowMs + UNREADABLE_RETRY_MS);
      return;
    }
    if (progress == OffsetsLog.Progress.WAITING) {
      readAtMs = step.nowMs + retryMs;
      retryMs = Math.min(2 * retryMs, MAX_RETRY_MS);
    } else if (progress == OffsetsLog.Progress.DONE) {
      reader = null;
      run(step, GroupShard::start);
    }
  }

  private void reload(Errors error, long atMs) {
    stop(error);
    shard = newShard.get();
    writer = newWriter.get();
    reader = log.newReader();
    readAtMs = atMs;
    retryMs = MIN_RETRY_MS;
  }
}
