package io.penstock.client.write;

import static java.util.Objects.requireNonNull;

import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/**
 * A lane's sealed batches, oldest first. They are linked to each other, since with many lanes an
 * array for each would seldom be in the processor's cache.
 */
final class BatchQueue {
  private @Nullable PendingBatch first;
  private @Nullable PendingBatch last;
  private int size;

  int size() {
    return size;
  }

  @Nullable PendingBatch first() {
    return first;
  }

  void add(PendingBatch batch) {
    if (last == null) {
      first = batch;
    } else {
      last.next = batch;
    }
    last = batch;
    size++;
  }

  void removeFirst() {
    PendingBatch removed = requireNonNull(first);
    first = removed.next;
    last = first == null ? null : last;
    removed.next = null;
    size--;
  }

  void replace(PendingBatch whole, PendingBatch firstHalf, PendingBatch secondHalf) {
    firstHalf.next = secondHalf;
    secondHalf.next = whole.next;
    if (first == whole) {
      first = firstHalf;
    } else {
      PendingBatch before = requireNonNull(first);
      while (before.next != whole) {
        before = requireNonNull(before.next);
      }
      before.next = firstHalf;
    }
    last = last == whole ? secondHalf : last;
    size++;
  }

  /** The oldest of the first few that is neither in flight nor settled. */
  @Nullable PendingBatch firstUnsent(int amongFirst) {
    PendingBatch batch = first;
    for (int i = 0; i < amongFirst && batch != null; i++, batch = batch.next) {
      if (!batch.inFlight && !batch.settled) {
        return batch;
      }
    }
    return null;
  }

  void fail(Predicate<PendingBatch> chosen, KafkaException cause) {
    for (PendingBatch batch = first; batch != null; batch = batch.next) {
      if (chosen.test(batch)) {
        batch.fail(cause);
      }
    }
  }

  void forEach(Consumer<PendingBatch> action) {
    for (PendingBatch batch = first; batch != null; batch = batch.next) {
      action.accept(batch);
    }
  }
}
