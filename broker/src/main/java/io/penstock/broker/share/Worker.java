package io.penstock.broker.share;

import org.apache.kafka.common.errors.ApiException;
import org.jspecify.annotations.Nullable;

/**
 * What a transport puts in a {@link Seat}. It is called on the partition's agent, often in the
 * middle of an append, and must not block. It may call its seat, except from {@link #room}.
 */
public interface Worker {
  /**
   * It is this worker's turn, and there are records: how many does it want? Any number above 0 is
   * followed at once by {@link #onDeal}, and the seat then waits for another turn. After 0 it gets
   * none until {@link Seat#ask}. So a worker with many seats keeps one budget, and needs to ask
   * again only where it has passed.
   */
  int room();

  /** Whether {@link #room} is exact, as in {@code record_limit}, or is rounded up to a batch. */
  boolean limitsRecords();

  /** The most bytes that a deal may span. Its first batch is dealt whatever its size. */
  int maxBytes();

  /** The most runs that a deal may have, at least 1. */
  default int maxRuns() {
    return Integer.MAX_VALUE;
  }

  /** Whether it would see a deal without being woken, which may earn it another's turn. */
  default boolean isAwake() {
    return false;
  }

  /** These records are now locked for this seat. The deal never changes, so it may be kept. */
  void onDeal(Deal deal);

  /**
   * The outcome of {@link Seat#answer}.
   *
   * @param error null once the answers are replicated. After {@code InvalidRecordStateException} or
   *     {@code InvalidRequestException} none was applied; after any other they may have been.
   */
  void onConfirmed(long ticket, @Nullable ApiException error);

  /**
   * The seat and its locks are gone, as after a change of leader or of the group's offsets. The
   * worker may take a new one, wherever the partition's leader now is.
   */
  void onEnded(ApiException cause);
}
