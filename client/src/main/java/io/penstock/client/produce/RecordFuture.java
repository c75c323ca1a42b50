package io.penstock.client.produce;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** One record's share of a {@link Receipt}. It is all that a send allocates. */
final class RecordFuture implements Future<RecordMetadata> {
  private final Receipt receipt;
  private final int index;
  private final long timestampMs;
  private final int keyBytes;
  private final int valueBytes;
  private final @Nullable Callback callback;

  RecordFuture(
      Receipt receipt,
      int index,
      long timestampMs,
      int keyBytes,
      int valueBytes,
      @Nullable Callback callback) {
    this.receipt = receipt;
    this.index = index;
    this.timestampMs = timestampMs;
    this.keyBytes = keyBytes;
    this.valueBytes = valueBytes;
    this.callback = callback;
  }

  Receipt receipt() {
    return receipt;
  }

  void runCallback() {
    requireNonNull(callback).onCompletion(metadata(), receipt.failure(index));
  }

  @Override
  public RecordMetadata get() throws InterruptedException, ExecutionException {
    receipt.await(Long.MAX_VALUE);
    return result();
  }

  @Override
  public RecordMetadata get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    if (!receipt.await(unit.toNanos(timeout))) {
      throw new TimeoutException("No answer after " + unit.toMillis(timeout) + " ms");
    }
    return result();
  }

  private RecordMetadata result() throws ExecutionException {
    KafkaException failure = receipt.failure(index);
    if (failure != null) {
      throw new ExecutionException(failure);
    }
    return metadata();
  }

  private RecordMetadata metadata() {
    return receipt.metadata(index, timestampMs, keyBytes, valueBytes);
  }

  @Override
  public boolean isDone() {
    return receipt.isDone();
  }

  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    return false;
  }

  @Override
  public boolean isCancelled() {
    return false;
  }
}
