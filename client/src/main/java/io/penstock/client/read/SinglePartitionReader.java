package io.penstock.client.read;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.penstock.client.PartitionReader;
import io.penstock.client.RecordHandler;
import io.penstock.client.Transport;
import io.penstock.client.runtime.PublicTypes;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;

/** An engine with one cursor. */
public final class SinglePartitionReader implements PartitionReader {
  private final ReadEngine engine;
  private final PartitionCursor cursor;
  private final long apiTimeoutMs;
  private final Consumer<PartitionReader> onClose;
  private final AtomicBoolean woken = new AtomicBoolean();
  private boolean closed;

  /** The reader owns the engine. It reads nothing until a seek. */
  public SinglePartitionReader(
      ReadEngine engine,
      TopicPartition partition,
      long apiTimeoutMs,
      Consumer<PartitionReader> onClose) {
    this.engine = engine;
    this.cursor = engine.assign(partition);
    this.apiTimeoutMs = apiTimeoutMs;
    this.onClose = onClose;
  }

  @Override
  public TopicPartition partition() {
    return cursor.partition();
  }

  @Override
  public int poll(RecordHandler handler, int limit) {
    checkOpen();
    if (limit < 1) {
      throw new IllegalArgumentException("The limit must be at least 1, not " + limit);
    }
    if (!cursor.stayedInBatch()) {
      engine.service();
    }
    return cursor.poll(handler, limit);
  }

  @Override
  public int poll(RecordHandler handler, int limit, Duration timeout) {
    int count = poll(handler, limit);
    if (count > 0) {
      return count;
    }
    long timeoutNs = NANOSECONDS.convert(timeout);
    long startNs = System.nanoTime();
    long leftNs = timeoutNs;
    while (count == 0 && leftNs > 0 && !(woken.get() && woken.getAndSet(false))) {
      engine.await(leftNs);
      count = poll(handler, limit);
      leftNs = timeoutNs - (engine.nowNs() - startNs);
    }
    return count;
  }

  @Override
  public void seek(long offset) {
    checkOpen();
    if (offset == EARLIEST || offset == LATEST) {
      resolve(offset);
    } else {
      cursor.seek(offset, -1);
    }
  }

  @Override
  public void seekToTime(long timestampMs) {
    checkOpen();
    if (timestampMs < 0) {
      throw new IllegalArgumentException("The timestamp " + timestampMs + " is negative");
    }
    resolve(timestampMs);
  }

  private void resolve(long timestampMs) {
    cursor.seekToTime(timestampMs);
    long deadlineNs = System.nanoTime() + MILLISECONDS.toNanos(apiTimeoutMs);
    for (engine.service(); cursor.position() < 0; engine.service()) {
      KafkaException failure = cursor.failure();
      long leftNs = deadlineNs - System.nanoTime();
      if (failure != null) {
        throw failure;
      } else if (leftNs <= 0) {
        throw new TimeoutException(
            "No leader of %s gave an offset within %d ms.%s"
                .formatted(partition(), apiTimeoutMs, cursor.diagnosis()));
      }
      engine.await(leftNs);
    }
  }

  @Override
  public long position() {
    return cursor.position();
  }

  @Override
  public long highWatermark() {
    return cursor.highWatermark();
  }

  @Override
  public Optional<Transport> transport() {
    return cursor.transport().map(PublicTypes::transport);
  }

  @Override
  public void wakeup() {
    woken.set(true);
    engine.wakeup();
  }

  private void checkOpen() {
    if (closed) {
      throw new IllegalStateException("The reader is closed");
    }
  }

  @Override
  public void close() {
    if (!closed) {
      closed = true;
      engine.close();
      onClose.accept(this);
    }
  }
}
