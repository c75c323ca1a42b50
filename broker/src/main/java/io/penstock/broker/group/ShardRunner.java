package io.penstock.broker.group;

import io.penstock.broker.thread.Runner;
import java.util.ArrayDeque;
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

  private record Waiting(Event event, Consumer<ApiException> refuse, long deadlineMs) {}

  /** Most loads are brief, and a client that is told of one backs off for much longer. */
  static final int LOAD_PATIENCE_MS = 2000;

  private static final int MAX_WAITING = 10_000;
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

  /** Events that arrived during a load, in order. */
  private final ArrayDeque<Waiting> waiting = new ArrayDeque<>();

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
    if (isLoaded()) {
      return Math.min(shard.timers.nextDeadlineMs(), writer.deadlineMs());
    }
    return waiting.isEmpty() ? readAtMs : Math.min(readAtMs, waiting.getFirst().deadlineMs());
  }

  /** Runs a client's event, or fails its reply with the reason why not. */
  void submit(Step step, CompletableFuture<?> reply, Event event) {
    if (writer.isFull() || waiting.size() >= MAX_WAITING) {
      reply.completeExceptionally(Errors.COORDINATOR_NOT_AVAILABLE.exception());
    } else {
      run(step, event, reply::completeExceptionally);
    }
  }

  /** Runs an event of the broker's own, which no backlog holds up. */
  void run(Step step, Event event) {
    run(step, event, _ -> {});
  }

  void poll(long nowMs, long wallMs) {
    if (reader != null && nowMs >= readAtMs) {
      load(reader, new Step(nowMs, wallMs));
    }
    while (!waiting.isEmpty() && waiting.getFirst().deadlineMs() <= nowMs) {
      waiting.removeFirst().refuse().accept(Errors.COORDINATOR_LOAD_IN_PROGRESS.exception());
    }
    for (int i = 0;
        i < MAX_TIMERS_PER_POLL && isLoaded() && shard.timers.nextDeadlineMs() <= nowMs;
        i++) {
      run(new Step(nowMs, wallMs), (live, step) -> live.timers.expireNext(step));
    }
    Throwable failure = write(nowMs, wallMs);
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
    while (!waiting.isEmpty()) {
      waiting.removeFirst().refuse().accept(error.exception());
    }
  }

  private void run(Step step, Event event, Consumer<ApiException> refuse) {
    if (!isLoaded()) {
      waiting.add(new Waiting(event, refuse, step.nowMs + LOAD_PATIENCE_MS));
      return;
    }
    Runner.attempt(() -> apply(step, event, refuse), bug -> onBug(bug, step, refuse));
  }

  private void apply(Step step, Event event, Consumer<ApiException> refuse) {
    try {
      event.run(shard, step);
    } catch (ApiException refusal) {
      refuse.accept(refusal);
    }
    writer.add(step);
    step.records.forEach(shard::replay);
  }

  private void onBug(Throwable bug, Step step, Consumer<ApiException> refuse) {
    LOG.error(
        "The groups of partition {} of the offsets topic broke a rule, so they are loaded again",
        partition,
        bug);
    ApiException error = Errors.COORDINATOR_NOT_AVAILABLE.exception();
    refuse.accept(error);
    step.replies.forEach(reply -> reply.to().completeExceptionally(error));
    reload(Errors.COORDINATOR_NOT_AVAILABLE, step.nowMs + RELOAD_DELAY_MS);
  }

  private @Nullable Throwable write(long nowMs, long wallMs) {
    // Whatever it throws fails the write: records may have left the backlog unwritten.
    return Runner.<@Nullable Throwable>attemptGet(
        () -> writer.poll(nowMs, wallMs), failure -> failure);
  }

  private void replay(GroupRecordFormat.Encoded encoded) {
    GroupRecord record = GroupRecordFormat.decode(encoded);
    if (record != null) {
      shard.replay(record);
    }
  }

  /** Serving what could be read would silently rewind consumers. */
  private OffsetsLog.@Nullable Progress onUnreadable(Throwable cause, Step step) {
    LOG.error(
        "Could not load partition {} of the offsets topic, so its groups are unavailable",
        partition,
        cause);
    reload(Errors.COORDINATOR_NOT_AVAILABLE, step.nowMs + UNREADABLE_RETRY_MS);
    return null;
  }

  private void load(OffsetsLog.Reader from, Step step) {
    var progress =
        Runner.<OffsetsLog.@Nullable Progress>attemptGet(
            () -> from.read(this::replay), cause -> onUnreadable(cause, step));
    if (progress == OffsetsLog.Progress.WAITING) {
      readAtMs = step.nowMs + retryMs;
      retryMs = Math.min(2 * retryMs, MAX_RETRY_MS);
    } else if (progress == OffsetsLog.Progress.DONE) {
      reader = null;
      run(step, GroupShard::start);
      while (isLoaded() && !waiting.isEmpty()) {
        Waiting next = waiting.removeFirst();
        run(new Step(step.nowMs, step.wallMs), next.event(), next.refuse());
      }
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
