package io.penstock.broker.partition;

import io.penstock.broker.metadata.TopicConfig;
import io.penstock.broker.metadata.TopicSetting;
import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.BatchRecoder;
import io.penstock.protocol.record.BatchRules;
import io.penstock.protocol.record.Compression;
import io.penstock.storage.LogConfig;
import java.nio.ByteBuffer;
import java.util.function.ToIntFunction;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.record.TimestampType;
import org.jspecify.annotations.Nullable;

/** A topic's config, in the forms in which the write path reads it. */
record TopicRules(
    BatchRules batch,
    LogConfig log,
    int minInSync,
    long flushMessages,
    long flushMs,
    @Nullable BatchRecoder recoder) {
  static TopicRules of(TopicConfig config, int minInSync, long producerIdExpirationMs) {
    return new TopicRules(
        new BatchRules(
            config.maxMessageBytes(),
            config.maxDecompressedMessageBytes(),
            config.compacts(),
            config.timestampType() == TimestampType.LOG_APPEND_TIME,
            config.timestampBeforeMaxMs(),
            config.timestampAfterMaxMs()),
        new LogConfig(
            config.segmentBytes(),
            config.segmentMs(),
            config.deletes(),
            config.retentionMs(),
            config.retentionBytes(),
            config.compacts(),
            config.deleteRetentionMs(),
            config.minCompactionLagMs(),
            config.maxCompactionLagMs(),
            config.minCleanableDirtyRatio(),
            producerIdExpirationMs),
        minInSync,
        config.flushMessages(),
        config.flushMs(),
        recoderOf(config));
  }

  /** The validated batch at {@code position} in the topic's codec, or null if it is already. */
  @Nullable ByteBuffer recode(ByteBuffer buffer, int position) {
    return recoder != null && recoder.mustRecode(buffer, position)
        ? recoder.recode(buffer, position, batch.maxBatchBytes())
        : null;
  }

  /**
   * Whether a batch can be validated and stored without running a codec. Only its header is read.
   */
  boolean isQuickToCheck(ByteBuffer buffer, int position, int lengthBytes) {
    if (lengthBytes < Batch.HEADER_BYTES || Batch.magic(buffer, position) != Batch.MAGIC) {
      return true; // It will be refused at once.
    }
    Compression codec;
    try {
      codec = Batch.compression(buffer, position);
    } catch (CorruptRecordException _) {
      return true;
    }
    return codec == Compression.NONE && (recoder == null || !recoder.mustRecode(buffer, position));
  }

  private static @Nullable BatchRecoder recoderOf(TopicConfig config) {
    ToIntFunction<TopicSetting> level = setting -> Integer.parseInt(config.text(setting));
    return switch (config.text(TopicSetting.COMPRESSION_TYPE)) {
      case "uncompressed" -> new BatchRecoder(Compression.NONE, Compression.DEFAULT_LEVEL);
      case "snappy" -> new BatchRecoder(Compression.SNAPPY, Compression.DEFAULT_LEVEL);
      case "gzip" -> new BatchRecoder(Compression.GZIP, level.applyAsInt(TopicSetting.GZIP_LEVEL));
      case "lz4" -> new BatchRecoder(Compression.LZ4, level.applyAsInt(TopicSetting.LZ4_LEVEL));
      case "zstd" -> new BatchRecoder(Compression.ZSTD, level.applyAsInt(TopicSetting.ZSTD_LEVEL));
      default -> null;
    };
  }

  /** Whether a replica has a record only once it is on disk. */
  boolean waitsForDisk() {
    return flushMessages == 1;
  }
}
