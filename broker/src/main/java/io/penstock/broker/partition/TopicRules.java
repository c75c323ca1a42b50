package io.penstock.broker.partition;

import io.penstock.broker.metadata.TopicConfig;
import io.penstock.protocol.record.BatchRules;
import io.penstock.storage.LogConfig;
import org.apache.kafka.common.record.TimestampType;

/** A topic's config, in the forms in which the write path reads it. */
record TopicRules(
    BatchRules batch, LogConfig log, int minInSync, long flushMessages, long flushMs) {
  static TopicRules of(TopicConfig config, long producerIdExpirationMs) {
    return new TopicRules(
        new BatchRules(
            config.maxMessageBytes(),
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
        config.minInsyncReplicas(),
        config.flushMessages(),
        config.flushMs());
  }

  /** Whether a replica has a record only once it is on disk. */
  boolean waitsForDisk() {
    return flushMessages == 1;
  }
}
