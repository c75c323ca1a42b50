package io.penstock.protocol.record;

/**
 * What a topic demands of a produced batch.
 *
 * @param maxBatchBytes {@code max.message.bytes}
 * @param maxDecompressedRecordBytes {@code max.decompressed.message.bytes}
 * @param requireKeys whether the topic is compacted
 * @param logAppendTime whether {@code message.timestamp.type} is LogAppendTime
 * @param timestampBeforeMaxMs {@code message.timestamp.before.max.ms}
 * @param timestampAfterMaxMs {@code message.timestamp.after.max.ms}
 */
public record BatchRules(
    int maxBatchBytes,
    int maxDecompressedRecordBytes,
    boolean requireKeys,
    boolean logAppendTime,
    long timestampBeforeMaxMs,
    long timestampAfterMaxMs) {
  /** Accepts every well-formed batch. */
  public static final BatchRules LENIENT =
      new BatchRules(
          Integer.MAX_VALUE, Integer.MAX_VALUE, false, false, Long.MAX_VALUE, Long.MAX_VALUE);

  long earliestMs(long nowMs) {
    return logAppendTime ? Long.MIN_VALUE : nowMs - timestampBeforeMaxMs;
  }

  long latestMs(long nowMs) {
    return logAppendTime || timestampAfterMaxMs > Long.MAX_VALUE - nowMs
        ? Long.MAX_VALUE
        : nowMs + timestampAfterMaxMs;
  }
}
