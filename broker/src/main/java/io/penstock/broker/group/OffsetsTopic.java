package io.penstock.broker.group;

import io.penstock.broker.config.Settings;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.metadata.TopicSpec;
import java.util.Map;

/** The topic that holds groups and their offsets. */
final class OffsetsTopic {
  static final String NAME = TopicInfo.OFFSETS_TOPIC;

  /** A classic group's subscriptions and assignments are one record. */
  private static final int MAX_BATCH_BYTES = 6 << 20;

  private OffsetsTopic() {}

  static TopicSpec spec(Settings settings) {
    return TopicSpec.of(
        NAME,
        settings.get(GroupSettings.TOPIC_PARTITIONS),
        TopicSpec.DEFAULT,
        Map.of(
            "cleanup.policy",
            "compact",
            "compression.type",
            "producer",
            "segment.bytes",
            settings.get(GroupSettings.TOPIC_SEGMENT_BYTES).toString(),
            "max.message.bytes",
            Integer.toString(MAX_BATCH_BYTES)));
  }
}
