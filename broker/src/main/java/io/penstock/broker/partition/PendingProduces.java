package io.penstock.broker.partition;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.TimeoutException;

/** Appended batches whose producers wait for one kind of acknowledgement, oldest first. */
final class PendingProduces {
  private static final int MAX_PENDING = 65_536;

  private record Pending(Receipt receipt, CompletableFuture<Receipt> result, long deadlineNs) {}

  private final Term term;
  private final Acks acks;
  private final Queue<Pending> queue = new ArrayDeque<>();

  PendingProduces(Term term, Acks acks) {
    this.term = term;
    this.acks = acks;
  }

  void requireRoom() {
    if (queue.size() >= MAX_PENDING) {
      throw new TimeoutException(
          MAX_PENDING + " batches are waiting for replicas or the disk already");
    }
  }

  void add(Receipt receipt, CompletableFuture<Receipt> result, long deadlineNs) {
    queue.add(new Pending(receipt, result, deadlineNs));
    settle();
  }

  /** Completes those whose fate is known. */
  void settle() {
    for (Pending oldest; (oldest = queue.peek()) != null; ) {
      try {
        if (!term.isAcknowledged(oldest.receipt.endOffset, acks)) {
          return;
        }
        queue.remove().result.complete(oldest.receipt);
      } catch (ApiException e) {
        queue.remove().result.completeExceptionally(e);
      }
    }
  }

  void expire(long nowNs) {
    for (int left = queue.size(); left > 0; left--) {
      Pending pending = queue.remove();
      if (nowNs - pending.deadlineNs < 0) {
        queue.add(pending);
      } else {
        pending.result.completeExceptionally(
            new TimeoutException("The batch was appended, but not acknowledged in time"));
      }
    }
  }
}
