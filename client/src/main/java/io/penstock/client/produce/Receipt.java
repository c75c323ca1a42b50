package io.penstock.client.produce;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.penstock.client.write.Outcome;
import java.util.ArrayList;
import java.util.List;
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
 * What became of one batch, shared by the futures of its records. The dispatcher's lock guards it
 * until every record is reported; after that it does not change.
 */
final class Receipt implements Outcome {
  private static final Logger LOG = LoggerFactory.getLogger(Receipt.class);

  /** The fate of the records from one index up to another. */
  private record Part(
      int from,
      int to,
      long baseOffset,
      long appendTimeMs,
      @Nullable IntFunction<KafkaException> failures) {}

  private final Dispatcher dispatcher;
  private final TopicPartition partition;
  private final CountDownLatch done = new CountDownLatch(1);
  private final List<Part> parts = new ArrayList<>(1);
  private final ArrayList<RecordFuture> withCallbacks = new ArrayList<>();
  private final int expectedRecords;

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
    var future = new RecordFuture(this, recordCount++, timestampMs, keyBytes, valueBytes, callback);
    if (callback != null) {
      if (withCallbacks.isEmpty()) {
        withCallbacks.ensureCapacity(expectedRecords);
      }
      withCallbacks.add(future);
    }
    return future;
  }

  @Override
  public void onStored(int count, long baseOffset, long appendTimeMs) {
    report(new Part(reportedCount, reportedCount + count, baseOffset, appendTimeMs, null));
  }

  @Override
  public void onFailed(int count, KafkaException cause, IntFunction<KafkaException> ofRecords) {
    report(new Part(reportedCount, reportedCount + count, -1, -1, ofRecords));
  }

  private void report(Part part) {
    parts.add(part);
    reportedCount = part.to();
    if (isReported()) {
      dispatcher.onReported(this);
      previous = null;
    }
  }

  boolean isReported() {
    return reportedCount == recordCount;
  }

  /** Whether callbacks must run first: its own, or those of the partition's earlier records. */
  boolean awaitsCallbacks() {
    return !withCallbacks.isEmpty() || (previous != null && !previous.isDone());
  }

  int callbackCount() {
    return withCallbacks.size();
  }

  /** Runs the callbacks and then completes the futures, which is Kafka's order. */
  void finish() {
    for (RecordFuture future : withCallbacks) {
      try {
        future.runCallback();
      } catch (Throwable e) { // Kotlin and Scala throw checked exceptions undeclared.
        LOG.error("A callback for {} failed", partition, e);
      }
    }
    // A future that is kept must not keep the batch's other callbacks alive.
    withCallbacks.clear();
    done.countDown();
  }

  boolean isDone() {
    return done.getCount() == 0;
  }

  boolean await(long timeoutNs) throws InterruptedException {
    return isDone() || dispatcher.await(this, timeoutNs);
  }

  boolean sleepUntilDone(long timeoutNs) throws InterruptedException {
    return done.await(timeoutNs, NANOSECONDS);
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
    int at = 0;
    while (parts.get(at).to() <= index) {
      at++;
    }
    return parts.get(at);
  }
}
