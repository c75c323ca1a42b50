package io.penstock.client.produce;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;

/** One record's share of a {@link Receipt}. It is all that a send allocates. */
final class RecordFuture implements Future<RecordMetadata> {
  private final Receipt receipt;
  private final int index;
  private final long timestampMs;
  private final int keyBytes;
  private final int valueBytes;

  RecordFuture(Receipt receipt, int index, long timestampMs, int keyBytes, int valueBytes) {
    this.receipt = receipt;
    this.index = index;
    this.timestampMs = timestampMs;
    this.keyBytes = keyBytes;
    this.valueBytes = valueBytes;
  }

  Receipt receipt() {
    return receipt;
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
