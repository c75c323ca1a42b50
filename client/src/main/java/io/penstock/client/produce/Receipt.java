package io.penstock.client.produce;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.penstock.client.write.Outcome;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.function.IntFunction;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What became of one batch, shared by the futures of its records. The open batch's lock guards it
 * while records join, and the dispatcher's until every one is reported; after that it does not
 * change.
 */
final class Receipt implements Outcome, Awaited {
  private static final Logger LOG = LoggerFactory.getLogger(Receipt.class);

  private static final @Nullable Callback[] NO_CALLBACKS = {};
  private static final long[] NO_DETAILS = {};

  /** The fate of the records from one index up to another. A batch that was split has several. */
  private record Part(
      int from,
      int to,
      long baseOffset,
      long appendTimeMs,
      @Nullable IntFunction<KafkaException> failures,
      @Nullable Part earlier) {}

  private final Dispatcher dispatcher;
  private final TopicPartition partition;
  private final int expectedRecords;

  /** By the record's index. Empty while no record has a callback. */
  private @Nullable Callback[] callbacks = NO_CALLBACKS;

  /**
   * Two words for each callback: its record's timestamp, and the sizes of key and value. The
   * futures have them too, but with many partitions each lies on another page of the heap.
   */
  private long[] details = NO_DETAILS;

  private int callbackCount;
  private @Nullable Part lastPart;
  private volatile boolean done;

  /** Made by the first thread that sleeps for the batch, which few batches have. */
  private volatile @Nullable CountDownLatch sleepers;

  // Its neighbours among the unfinished receipts.
  @Nullable Receipt older;
  @Nullable Receipt newer;

  /**
   * The partition's batch before this one. Dropped once reported, or receipts would form a chain.
   */
  private @Nullable Receipt previous;

  private int recordCount;
  private int reportedCount;

  Receipt(Dispatcher dispatcher, TopicPartition partition, @Nullable Receipt previous) {
    this.expectedRecords = previous == null ? 0 : previous.recordCount;
    this.previous = previous;
    this.dispatcher = dispatcher;
    this.partition = partition;
  }

  /** Makes the future of the record that has just joined the batch. */
  RecordFuture add(long timestampMs, int keyBytes, int valueBytes, @Nullable Callback callback) {
    int index = recordCount++;
    if (callback != null) {
      if (index >= callbacks.length) {
        int length = Math.max(2 * index + 1, expectedRecords + expectedRecords / 4);
        callbacks = Arrays.copyOf(callbacks, length);
        details = Arrays.copyOf(details, 2 * length);
      }
      callbacks[index] = callback;
      details[2 * index] = timestampMs;
      details[2 * index + 1] = (long) keyBytes << Integer.SIZE | Integer.toUnsignedLong(valueBytes);
      callbackCount++;
    }
    return new RecordFuture(this, index, timestampMs, keyBytes, valueBytes);
  }

  @Override
  public void onStored(int count, long baseOffset, long appendTimeMs) {
    report(
        new Part(reportedCount, reportedCount + count, baseOffset, appendTimeMs, null, lastPart));
  }

  @Override
  public void onFailed(int count, KafkaException cause, IntFunction<KafkaException> ofRecords) {
    report(new Part(reportedCount, reportedCount + count, -1, -1, ofRecords, lastPart));
  }

  private void report(Part part) {
    lastPart = part;
    reportedCount = part.to();
    if (isReported()) {
      dispatcher.onReported(this);
      previous = null;
    }
  }

  @Override
  public boolean isReported() {
    return reportedCount == recordCount;
  }

  /** Whether callbacks must run first: its own, or those of the partition's earlier records. */
  boolean awaitsCallbacks() {
    return callbackCount > 0 || (previous != null && !previous.isDone());
  }

  int callbackCount() {
    return callbackCount;
  }

  /** Runs the callbacks and then completes the futures, which is Kafka's order. */
  void finish() {
    for (int i = 0; i < callbacks.length; i++) {
      Callback callback = callbacks[i];
      if (callback == null) {
        continue;
      }
      long sizes = details[2 * i + 1];
      try {
        callback.onCompletion(
            metadata(i, details[2 * i], (int) (sizes >> Integer.SIZE), (int) sizes), failure(i));
      } catch (Throwable e) { // Kotlin and Scala throw checked exceptions undeclared.
        LOG.error("A callback for {} failed", partition, e);
      }
    }
    // A future that is kept must not keep the batch's other callbacks alive.
    callbacks = NO_CALLBACKS;
    details = NO_DETAILS;
    // Each side writes its own field and then reads the other's, or a sleeper could be missed.
    done = true;
    CountDownLatch latch = sleepers;
    if (latch != null) {
      latch.countDown();
    }
  }

  @Override
  public boolean isDone() {
    return done;
  }

  boolean await(long timeoutNs) throws InterruptedException {
    return isDone() || dispatcher.await(this, timeoutNs);
  }

  @Override
  public boolean sleepUntilDone(long timeoutNs) throws InterruptedException {
    CountDownLatch latch = latch();
    return done || latch.await(timeoutNs, NANOSECONDS);
  }

  private synchronized CountDownLatch latch() {
    CountDownLatch latch = sleepers;
    if (latch == null) {
      latch = new CountDownLatch(1);
      sleepers = latch;
    }
    return latch;
  }

  @Nullable KafkaException failure(int index) {
    Part part = partOf(index);
    return part.failures() == null ? null : part.failures().apply(index - part.from());
  }

  RecordMetadata metadata(int index, long timestampMs, int keyBytes, int valueBytes) {
    Part part = partOf(index);
    if (part.failures() != null) {
      return withoutOffset(partition);
    }
    long storedMs = part.appendTimeMs() >= 0 ? part.appendTimeMs() : timestampMs;
    return new RecordMetadata(
        partition, part.baseOffset(), index - part.from(), storedMs, keyBytes, valueBytes);
  }

  /** What a callback is given for a record that failed. */
  static RecordMetadata withoutOffset(TopicPartition partition) {
    return new RecordMetadata(partition, -1, -1, -1, -1, -1);
  }

  private Part partOf(int index) {
    Part part = requireNonNull(lastPart);
    while (index < part.from()) {
      part = requireNonNull(part.earlier());
    }
    return part;
  }
}
