package io.penstock.client;

import java.time.Duration;
import java.util.Optional;
import org.apache.kafka.common.TopicPartition;

/**
 * Reads one partition in order, with no allocation per record, and follows its leader by itself.
 * One thread at a time may use it; only {@link #wakeup} is safe from others.
 *
 * <p>With {@code isolation.level=read_committed} it hands over no record of an aborted transaction,
 * and stops at the first open one. {@link #LATEST} and {@link #highWatermark} then stand for that
 * point, the last stable offset.
 *
 * <p>Polls throw Kafka's exceptions: the consumer's {@code OffsetOutOfRangeException} and {@code
 * LogTruncationException}, {@code UnknownTopicOrPartitionException} once the topic is deleted, and
 * {@code CorruptRecordException}. A seek clears the error.
 */
public interface PartitionReader extends AutoCloseable {
  /** Stands for the oldest offset that the partition still holds. */
  long EARLIEST = -2;

  /** Stands for the offset after the last committed record. */
  long LATEST = -1;

  TopicPartition partition();

  /** Hands over at most {@code limit} records without waiting, and returns how many. */
  int poll(RecordHandler handler, int limit);

  /**
   * Waits for records and hands over at most {@code limit}.
   *
   * @return how many, or 0 after the timeout or a {@link #wakeup}
   */
  int poll(RecordHandler handler, int limit, Duration timeout);

  /** Moves to an offset, {@link #EARLIEST} or {@link #LATEST}. The last two wait for the broker. */
  void seek(long offset);

  /** Moves to the first record at or after a time, or to the end if there is none. */
  void seekToTime(long timestampMs);

  /** The offset of the next record to be handed over. */
  long position();

  /** The offset after the last committed record as of the last poll, or -1 if not yet known. */
  long highWatermark();

  /** The transport in use; empty while the reader is not connected. */
  Optional<Transport> transport();

  /** Ends the current or next waiting poll early. */
  void wakeup();

  @Override
  void close();
}
