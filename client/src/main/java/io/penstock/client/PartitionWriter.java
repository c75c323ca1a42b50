package io.penstock.client;

import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * Appends to one partition, with no allocation per record. One thread at a time may use it.
 *
 * <p>A writer has no thread of its own. A batch leaves when it is full, on {@link #flush}, or on an
 * append or {@link #poll} after {@code linger.ms}; acknowledgements and retries are handled in the
 * same calls. So call {@code flush}, {@code poll} or {@link #sync} when there is nothing to append.
 *
 * <p>When a batch fails for good, the call that learns of it throws Kafka's exception for the
 * cause, and so does every later call: the writer never goes on past a hole.
 *
 * <p>With a {@code transactional.id} it appends only within transactions, which have the states and
 * exceptions of {@code KafkaProducer}'s. A failure then lasts until {@link #abortTransaction}.
 */
public interface PartitionWriter extends AutoCloseable {
  /** Hears of each stored batch, in order, inside a call to the writer, which it must not call. */
  @FunctionalInterface
  interface Listener {
    /** The base offset is -1 with {@code acks=0}. */
    void onAcknowledged(long baseOffset, int recordCount);
  }

  TopicPartition partition();

  /**
   * Appends a record with no key, stamped with the current time. In a burst the clock is read once
   * per 64 records.
   *
   * @return false if {@code buffer.memory} is full; nothing was appended
   */
  boolean tryAppend(byte[] value, int offset, int length);

  /** As {@link #tryAppend(byte[], int, int)}, for the buffers' remaining bytes, which stay put. */
  boolean tryAppend(@Nullable ByteBuffer key, @Nullable ByteBuffer value);

  /** As {@link #tryAppend(byte[], int, int)}, with every part of the record given. */
  boolean tryAppend(
      long timestampMs, byte @Nullable [] key, byte @Nullable [] value, Header... headers);

  /** As {@link #tryAppend(byte[], int, int)}, but waits up to {@code max.block.ms} for room. */
  void append(byte[] value, int offset, int length);

  /** As {@link #tryAppend(ByteBuffer, ByteBuffer)}, but waits for room. */
  void append(@Nullable ByteBuffer key, @Nullable ByteBuffer value);

  /** As {@link #tryAppend(long, byte[], byte[], Header...)}, but waits for room. */
  void append(long timestampMs, byte @Nullable [] key, byte @Nullable [] value, Header... headers);

  default void append(byte[] value) {
    append(value, 0, value.length);
  }

  /** Sends the open batch now, or queues it if five are in flight. Never waits. */
  void flush();

  /**
   * Takes acknowledgements, retries, and sends what has lingered long enough. Never waits.
   *
   * @return how many records are still unacknowledged
   */
  long poll();

  /** Flushes, and waits until every record is acknowledged or {@code delivery.timeout.ms} ends. */
  void sync();

  /**
   * Fences earlier writers of the same {@code transactional.id}, and ends their transaction. Like
   * the other transactional calls it waits up to {@code max.block.ms}, and after a {@code
   * TimeoutException} it may be called again.
   */
  void initTransactions();

  void beginTransaction();

  /** Makes a group's offsets part of the transaction, so that they are committed only with it. */
  void sendOffsetsToTransaction(
      Map<TopicPartition, OffsetAndMetadata> offsets, ConsumerGroupMetadata group);

  /** Sends the transaction's records, waits until all are acknowledged, and commits them. */
  void commitTransaction();

  /** Drops the records that have not left, and hides the others from {@code read_committed}. */
  void abortTransaction();

  /** How many records the broker has acknowledged. */
  long acknowledgedCount();

  /** The offset of the last acknowledged record, or -1. */
  long acknowledgedOffset();

  void setListener(Listener listener);

  /** The transport in use; empty while the writer is not connected. */
  Optional<Transport> transport();

  /**
   * Does a {@link #sync} unless the writer has failed, then releases everything. A transaction that
   * is still open is aborted instead.
   */
  @Override
  void close();
}
