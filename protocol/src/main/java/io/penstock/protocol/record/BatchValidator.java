package io.penstock.protocol.record;

import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.errors.InvalidTimestampException;
import org.apache.kafka.common.errors.RecordTooLargeException;

/** Checks a produced batch as Kafka's broker does. Allocates only for compressed batches. */
public final class BatchValidator {
  private static final int PRODUCERS_ATTRIBUTES = Batch.CODEC_MASK | Batch.TRANSACTIONAL;

  private final CRC32C crc = new CRC32C();
  private final RecordCursor cursor = new RecordCursor(256);

  /**
   * Checks that the range holds exactly one acceptable batch, and settles its max timestamp and
   * timestamp type in place. The sender must no longer be able to change the bytes.
   *
   * @throws CorruptRecordException if the length or the CRC is wrong
   * @throws RecordTooLargeException if the batch is too large, as sent or once decompressed
   * @throws InvalidRecordException if its records are malformed or break a rule
   * @throws InvalidTimestampException if a timestamp is out of the topic's bounds. This and the
   *     last have a {@link RecordRules.Breach} as their cause if single records are to blame.
   */
  public void validate(ByteBuffer buffer, int position, int length, BatchRules rules, long nowMs) {
    checkEnvelope(buffer, position, length, rules);
    checkHeader(buffer, position, rules);
    int attributes = Batch.attributes(buffer, position);
    if (Batch.hasLogAppendTime(buffer, position)) {
      // The type is the topic's to say, and while it is set the records' own times are hidden.
      buffer.putShort(position + Batch.ATTRIBUTES, (short) (attributes & PRODUCERS_ATTRIBUTES));
    }
    boolean compressed = Batch.compression(buffer, position) != Compression.NONE;
    long maxTimestamp;
    try {
      maxTimestamp =
          compressed
              ? checkCompressed(buffer, position, rules, nowMs)
              : checkPlain(buffer, position, rules, nowMs);
    } catch (CorruptRecordException e) {
      // The CRC was right, so sending the batch again cannot help: the error must not be retriable.
      throw new InvalidRecordException(e.getMessage(), e);
    }
    int settled = attributes & PRODUCERS_ATTRIBUTES;
    if (rules.logAppendTime()) {
      settled |= Batch.LOG_APPEND_TIME;
      maxTimestamp = nowMs;
    }
    if (settled != attributes || maxTimestamp != Batch.maxTimestamp(buffer, position)) {
      buffer.putShort(position + Batch.ATTRIBUTES, (short) settled);
      buffer.putLong(position + Batch.MAX_TIMESTAMP, maxTimestamp);
      Batch.renewCrc(buffer, position, crc);
    }
  }

  private void checkEnvelope(ByteBuffer buffer, int position, int length, BatchRules rules) {
    if (length <= Batch.MAGIC_AT) {
      throw new InvalidRecordException("A produce needs one whole record batch for each partition");
    }
    if (Batch.magic(buffer, position) != Batch.MAGIC) {
      throw new InvalidRecordException(
          "Only batches of magic 2 are accepted: use a client for Kafka 0.11 or later");
    }
    int sizeBytes = Batch.sizeBytes(buffer, position);
    if (sizeBytes < Batch.HEADER_BYTES || sizeBytes > length) {
      throw new CorruptRecordException(
          "The batch claims " + sizeBytes + " bytes, but " + length + " were sent");
    }
    if (sizeBytes < length) {
      throw new InvalidRecordException("A produce may hold only one batch for each partition");
    }
    if (sizeBytes > rules.maxBatchBytes()) {
      throw new RecordTooLargeException(
          "The batch has "
              + sizeBytes
              + " bytes, but max.message.bytes is "
              + rules.maxBatchBytes());
    }
    if (!Batch.isIntact(buffer, position, length, crc)) {
      throw new CorruptRecordException("The batch's CRC does not match its contents");
    }
  }

  private static void checkHeader(ByteBuffer buffer, int position, BatchRules rules) {
    int count = Batch.recordCount(buffer, position);
    if (count <= 0 || Batch.lastOffsetDelta(buffer, position) != count - 1) {
      throw new InvalidRecordException(
          "The batch's record count, " + count + ", is not positive or does not match its offsets");
    }
    if (Batch.baseOffset(buffer, position) != 0) {
      throw new InvalidRecordException("A produced batch's base offset must be 0");
    }
    if (Batch.isControl(buffer, position)) {
      throw new InvalidRecordException("Clients may not write control records");
    }
    if (Batch.isTransactional(buffer, position) && Batch.producerId(buffer, position) < 0) {
      throw new InvalidRecordException("A transactional batch needs a producer id");
    }
    if (Batch.producerId(buffer, position) >= 0
        && (Batch.baseSequence(buffer, position) < 0
            || Batch.producerEpoch(buffer, position) < 0)) {
      throw new InvalidRecordException("A batch with a producer id needs an epoch and a sequence");
    }
    if (Batch.hasLogAppendTime(buffer, position) && rules.logAppendTime()) {
      throw new InvalidTimestampException("A producer may not set the type LogAppendTime");
    }
  }

  private long checkPlain(ByteBuffer buffer, int position, BatchRules rules, long nowMs) {
    RecordCursor records = cursor;
    records.wrap(buffer, position);
    long expected = 0;
    long min = Long.MAX_VALUE;
    long max = Long.MIN_VALUE;
    while (records.next()) {
      do {
        records.checkHeaders();
        checkOrder(records.offset() == expected++);
        if (records.keyLength() < 0 && rules.requireKeys()) {
          throw refusal(buffer, position, rules, nowMs);
        }
        long timestamp = records.timestamp();
        // Most records lie within the range that has passed already.
        if (timestamp < min || timestamp > max) {
          if (!allows(timestamp, rules, nowMs)) {
            throw refusal(buffer, position, rules, nowMs);
          }
          if (timestamp != Batch.NO_TIMESTAMP) {
            min = Math.min(min, timestamp);
            max = Math.max(max, timestamp);
          }
        }
      } while (records.nextOfRun());
    }
    checkEnd(records.hasTrailingBytes());
    return Math.max(max, Batch.NO_TIMESTAMP);
  }

  private static long checkCompressed(
      ByteBuffer buffer, int position, BatchRules rules, long nowMs) {
    try (RecordScanner records = new RecordScanner(buffer, position)) {
      long expected = 0;
      long max = Batch.NO_TIMESTAMP;
      while (records.next()) {
        checkOrder(records.offset() == expected++);
        if (records.recordBytes() > rules.maxDecompressedRecordBytes()) {
          throw new InvalidRecordException(
              "A record has %d bytes once decompressed, but max.decompressed.message.bytes is %d"
                  .formatted(records.recordBytes(), rules.maxDecompressedRecordBytes()));
        }
        if ((!records.hasKey() && rules.requireKeys())
            || !allows(records.timestamp(), rules, nowMs)) {
          throw refusal(buffer, position, rules, nowMs);
        }
        max = Math.max(max, records.timestamp());
      }
      checkEnd(records.hasTrailingBytes());
      return max;
    }
  }

  private static void checkOrder(boolean inOrder) {
    if (!inOrder) {
      throw new InvalidRecordException("The batch's offset deltas do not count up from zero");
    }
  }

  private static boolean allows(long timestamp, BatchRules rules, long nowMs) {
    return RecordRules.isWithin(timestamp, rules.earliestMs(nowMs), rules.latestMs(nowMs));
  }

  /** Reads the batch again for all its faults, so that a good one pays nothing for the list. */
  private static ApiException refusal(
      ByteBuffer buffer, int position, BatchRules rules, long nowMs) {
    return new RecordRules(rules.requireKeys(), rules.earliestMs(nowMs), rules.latestMs(nowMs))
        .refusalOf(buffer, position);
  }

  private static void checkEnd(boolean hasTrailingBytes) {
    if (hasTrailingBytes) {
      throw new InvalidRecordException("The batch has more records than it claims");
    }
  }
}
