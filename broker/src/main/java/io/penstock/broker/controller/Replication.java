package io.penstock.broker.controller;

import io.penstock.broker.config.Settings;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.ClusterSettings;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.TopicDefaults;
import io.penstock.broker.metadata.TopicInfo;

/**
 * How many replicas a topic gets, and how many must be in sync, where the topic does not say.
 *
 * @param topicReplicas {@code default.replication.factor}, or {@link #UNSET}
 * @param offsetsReplicas {@code offsets.topic.replication.factor}, or {@link #UNSET}
 * @param minInSync that of the broker's file, or {@link PartitionInfo#DEFAULT_MINIMUM}
 * @param listedVoters how many {@code controller.quorum.voters} names
 */
public record Replication(int topicReplicas, int offsetsReplicas, int minInSync, int listedVoters) {
  public static final int UNSET = 0;
  public static final Replication DEFAULTS =
      new Replication(UNSET, UNSET, PartitionInfo.DEFAULT_MINIMUM, 0);

  private static final int MAX_DEFAULT_REPLICAS = 3;

  static Replication from(Settings settings) {
    return new Replication(
        settings.get(ClusterSettings.REPLICATION_FACTOR).orElse(UNSET),
        settings.get(ClusterSettings.OFFSETS_REPLICATION_FACTOR).orElse(UNSET),
        new TopicDefaults(settings).minInSync(),
        settings.get(ClusterSettings.VOTERS).size());
  }

  /** A new topic's replicas. Brokers that are down count, so that it is no weaker for good. */
  int ofTopic(ClusterImage image, int voters) {
    return topicReplicas == UNSET ? onePerVoter(image, voters) : topicReplicas;
  }

  /** What the offsets topic grows to, as brokers join. */
  int ofOffsets(ClusterImage image, int voters) {
    return offsetsReplicas == UNSET ? onePerVoter(image, voters) : offsetsReplicas;
  }

  /** What to pass to {@link PartitionInfo#minInSync}. */
  int minInSync(ClusterImage image, TopicInfo topic) {
    return TopicDefaults.minInSync(image, topic, minInSync);
  }

  /** The quorum is a voter short while one is being replaced, so those listed count too. */
  private int onePerVoter(ClusterImage image, int voters) {
    int listed = Math.min(listedVoters, image.brokers().size());
    return Math.clamp(Math.max(voters, listed), 1, MAX_DEFAULT_REPLICAS);
  }
}
