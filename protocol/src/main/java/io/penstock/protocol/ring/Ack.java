package io.penstock.protocol.ring;

import io.penstock.protocol.Words;
import io.penstock.protocol.record.RecordRules;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The broker's answer to one batch, and a reusable private copy of it.
 *
 * <pre>
 *  0  checksum of the batch's number and the words below, written last
 *  8  Kafka error code, sign-extended
 * 16  base offset
 * 24  log append time, or -1
 * </pre>
 *
 * <p>A refusal for which single records are to blame carries the {@link RecordRules} instead. Above
 * the code's 16 bits is 1, or 3 if keys are required, and the other words are the earliest and the
 * latest timestamp. A writer that reads only the code loses nothing else.
 *
 * <p>The end of a transaction is numbered among the batches. Its answer has the producer's next id
 * and epoch in the last two words.
 *
 * <p>As the checksum covers the number, an entry left from the previous lap is as invalid as a torn
 * one, and no count of acknowledgements has to be published.
 */
public final class Ack {
  public static final int BYTES = 32;

  private static final long RULES = 1 << 16;
  private static final long REQUIRE_KEYS = 1 << 17;

  private long errorCode;
  private long baseOffset;
  private long appendTimeMs;

  /** Publishes the answer to a batch at {@code position}. */
  public static void publish(
      ByteBuffer memory,
      int position,
      long batchNumber,
      short errorCode,
      long baseOffset,
      long appendTimeMs) {
    put(memory, position, batchNumber, errorCode, baseOffset, appendTimeMs);
  }

  /** Publishes that some of a batch's records broke these rules. */
  public static void publish(
      ByteBuffer memory, int position, long batchNumber, short errorCode, RecordRules rules) {
    long code = errorCode | RULES | (rules.requireKeys() ? REQUIRE_KEYS : 0);
    put(memory, position, batchNumber, code, rules.earliestMs(), rules.latestMs());
  }

  private static void put(
      ByteBuffer memory,
      int position,
      long batchNumber,
      long errorCode,
      long baseOffset,
      long appendTimeMs) {
    Words.put(memory, position + 8, errorCode);
    Words.put(memory, position + 16, baseOffset);
    Words.put(memory, position + 24, appendTimeMs);
    Words.putRelease(memory, position, checksum(batchNumber, errorCode, baseOffset, appendTimeMs));
  }

  /** Copies the entry at {@code position}, and says whether it is a whole answer to that batch. */
  public boolean readFrom(ByteBuffer memory, int position, long batchNumber) {
    long stated = Words.getAcquire(memory, position);
    errorCode = Words.get(memory, position + 8);
    baseOffset = Words.get(memory, position + 16);
    appendTimeMs = Words.get(memory, position + 24);
    return stated == checksum(batchNumber, errorCode, baseOffset, appendTimeMs);
  }

  public short errorCode() {
    return (short) errorCode;
  }

  /** The rules that some of the batch's records broke, if that is why it was refused. */
  public @Nullable RecordRules brokenRules() {
    return errorCode < RULES
        ? null
        : new RecordRules((errorCode & REQUIRE_KEYS) != 0, baseOffset, appendTimeMs);
  }

  public long baseOffset() {
    return baseOffset;
  }

  public long appendTimeMs() {
    return appendTimeMs;
  }

  private static long checksum(long number, long errorCode, long baseOffset, long appendTimeMs) {
    long checksum = Words.mix(Words.mix(Words.SEED, number), errorCode);
    return Words.mix(Words.mix(checksum, baseOffset), appendTimeMs);
  }
}
