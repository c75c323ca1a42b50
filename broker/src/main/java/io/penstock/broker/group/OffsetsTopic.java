package io.penstock.broker.group;

import io.penstock.broker.config.Settings;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.metadata.TopicSpec;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Where a group lives: its id picks a partition of the offsets topic, whose leader coordinates it.
 */
final class OffsetsTopic {
  static final String NAME = TopicInfo.OFFSETS_TOPIC;

  /** Room for the largest record after an otherwise full batch. */
  private static final int MAX_BATCH_BYTES = GroupLimits.MAX_GENERATION_BYTES + (2 << 20);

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

  /** The group's partition by Kafka's rule, or null while the topic does not exist. */
  static @Nullable PartitionInfo partitionOf(String groupId, ClusterImage image) {
    TopicInfo topic = image.topic(NAME);
    if (topic == null) {
      return null;
    }
    int hash = groupId.hashCode();
    return topic.partition(
        (hash == Integer.MIN_VALUE ? 0 : Math.abs(hash)) % topic.partitions().size());
  }

  /** The leader epoch of each partition that the broker leads. */
  static Map<Integer, Integer> epochsLedBy(int brokerId, ClusterImage image) {
    TopicInfo topic = image.topic(NAME);
    return topic == null
        ? Map.of()
        : topic.partitions().stream()
            .filter(partition -> partition.leader() == brokerId)
            .collect(Collectors.toMap(PartitionInfo::index, PartitionInfo::leaderEpoch));
  }
}
