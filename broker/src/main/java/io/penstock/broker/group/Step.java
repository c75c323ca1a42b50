package io.penstock.broker.group;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * One event's passage through the state machine: the time going in, records and replies coming out.
 * The replies are held back until these records and all earlier ones are replicated.
 */
final class Step {
  /** An answer that is decided but not yet given. */
  record Reply(CompletableFuture<?> to, Runnable send) {}

  /** Monotonic time, for deadlines. */
  final long nowMs;

  /** Epoch time, for what is stored. */
  final long wallMs;

  final List<GroupRecord> records = new ArrayList<>();
  final List<Reply> replies = new ArrayList<>();

  Step(long nowMs, long wallMs) {
    this.nowMs = nowMs;
    this.wallMs = wallMs;
  }

  void write(GroupRecord record) {
    records.add(record);
  }

  <T> void reply(CompletableFuture<T> to, T value) {
    replies.add(new Reply(to, () -> to.complete(value)));
  }

  /** Replies with nothing but success. */
  void acknowledge(CompletableFuture<Void> to) {
    replies.add(new Reply(to, () -> to.complete(null)));
  }
}
