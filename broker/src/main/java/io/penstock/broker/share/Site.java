package io.penstock.broker.share;

import io.penstock.broker.share.state.ShareRules;
import io.penstock.broker.share.state.ShareState;
import java.util.List;
import java.util.function.Consumer;
import org.apache.kafka.common.errors.ApiException;

/**
 * All that a {@link SharePartition} knows of the world: one term of its partition, the store and
 * the time. Every callback comes on the caller's thread, after the call has returned.
 */
interface Site {
  ShareRules rules();

  long nowNs();

  /** Whether this broker may hand out the partition's records. */
  boolean isServing();

  long logStartOffset();

  /** The watermark, or the last stable offset. */
  long limitOffset(boolean readCommitted);

  long generation();

  void read(Consumer<ShareState> then, Consumer<ApiException> otherwise);

  void write(ShareState progress, Runnable then, Consumer<ApiException> otherwise);

  /** Finds where {@code share.auto.offset.reset} has a group begin. */
  void findStart(Consumer<Long> then, Consumer<ApiException> otherwise);

  /**
   * Lists the first batches from an offset below the limit on, at least one. A hole that reaches
   * the limit is a batch that is passed over.
   */
  void scan(
      long fromOffset,
      boolean readCommitted,
      Consumer<List<StoredBatch>> then,
      Consumer<ApiException> otherwise);

  /** Writes dead letters for the first of these records, and gives the offset after the last. */
  void writeLetters(List<DeadRecords> dead, Consumer<Long> then, Consumer<ApiException> otherwise);

  /** Hears how much of the log a worker was dealt. Only metrics care. */
  default void onDealt(int sizeBytes) {}

  /** Runs a task once the work in hand is done. */
  void later(Runnable task);

  /** Has {@link SharePartition#onTick} called once, at the next tick. */
  void remind();

  /** The share-partition has ended, and a later worker needs a new one. */
  void onEnded();
}
