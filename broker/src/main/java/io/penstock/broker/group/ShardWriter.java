package io.penstock.broker.group;

import io.penstock.broker.group.GroupRecordFormat.Encoded;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * Writes a shard's records and releases its replies, both in order.
 *
 * <p>One batch is in flight, and what arrives meanwhile shares the next. So commits get cheaper as
 * they get more frequent, and nothing is ever written after a batch that failed.
 */
final class ShardWriter {
  private static final int BATCH_BYTES = 512 << 10;
  private static final int MAX_BACKLOG_BYTES = 32 << 20;

  private record Held(Step.Reply reply, long afterRecords) {}

  private final OffsetsLog log;
  private final int timeoutMs;
  private final Runnable wake;
  private final ArrayDeque<Encoded> backlog = new ArrayDeque<>();
  private final ArrayDeque<Held> held = new ArrayDeque<>();

  private long backlogBytes;
  private long addedRecords;
  private long storedRecords;
  private @Nullable CompletableFuture<?> inFlight;
  private int inFlightRecords;
  private long deadlineMs = Long.MAX_VALUE;

  /** Calls {@code wake}, on any thread, when {@link #poll} has something to do. */
  ShardWriter(OffsetsLog log, int timeoutMs, Runnable wake) {
    this.log = log;
    this.timeoutMs = timeoutMs;
    this.wake = wake;
  }

  boolean isFull() {
    return backlogBytes >= MAX_BACKLOG_BYTES;
  }

  long deadlineMs() {
    return deadlineMs;
  }

  void add(Step step) {
    for (GroupRecord record : step.records) {
      Encoded encoded = GroupRecordFormat.encode(record);
      backlog.add(encoded);
      backlogBytes += encoded.sizeBytes();
      addedRecords++;
    }
    step.replies.forEach(reply -> held.add(new Held(reply, addedRecords)));
  }

  /** Makes progress, and returns why a write failed, after which this writer is of no more use. */
  @Nullable Throwable poll(long nowMs, long wallMs) {
    if (inFlight != null && inFlight.isDone()) {
      if (inFlight.isCompletedExceptionally()) {
        return inFlight.exceptionNow();
      }
      storedRecords += inFlightRecords;
      inFlight = null;
      deadlineMs = Long.MAX_VALUE;
    } else if (nowMs >= deadlineMs) {
      return new TimeoutException("the replicas did not answer within " + timeoutMs + " ms");
    }
    if (inFlight == null && !backlog.isEmpty()) {
      appendBatch(nowMs, wallMs);
    }
    while (!held.isEmpty() && held.getFirst().afterRecords() <= storedRecords) {
      held.removeFirst().reply().send().run();
    }
    return null;
  }

  void failReplies(Errors error) {
    held.forEach(each -> each.reply().to().completeExceptionally(error.exception()));
    held.clear();
  }

  private void appendBatch(long nowMs, long wallMs) {
    List<Encoded> batch = new ArrayList<>();
    int bytes = 0;
    while (!backlog.isEmpty() && bytes < BATCH_BYTES) {
      batch.add(backlog.removeFirst());
      bytes += batch.getLast().sizeBytes();
    }
    backlogBytes -= bytes;
    inFlightRecords = batch.size();
    deadlineMs = nowMs + timeoutMs;
    inFlight = log.append(batch, wallMs);
    // The outcome is read by poll.
    var _ = inFlight.whenComplete((_, _) -> wake.run());
  }
}
