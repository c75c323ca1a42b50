package io.penstock.broker.group;

import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/** A record of the offsets topic. A null value is a tombstone. */
sealed interface GroupRecord {
  String groupId();

  /** The offset that a group has committed for a partition. */
  record Offset(String groupId, TopicPartition partition, @Nullable StoredOffset value)
      implements GroupRecord {}

  /** A group's members and their assignments, written once a rebalance has settled. */
  record Generation(String groupId, @Nullable StoredGeneration value) implements GroupRecord {}

  /**
   * A committed offset.
   *
   * @param topicId tells the topic from a later one of the same name
   * @param expiresAtMs set by old clients that choose their own retention, else {@link #NO_EXPIRY}
   */
  record StoredOffset(
      Uuid topicId,
      long offset,
      int leaderEpoch,
      String metadata,
      long committedAtMs,
      long expiresAtMs) {
    static final long NO_EXPIRY = -1;
  }

  record StoredGeneration(
      String protocolType,
      int generation,
      @Nullable String protocol,
      @Nullable String leaderId,
      long changedAtMs,
      List<StoredMember> members) {}

  record StoredMember(
      String id,
      @Nullable String instanceId,
      ClientOrigin origin,
      int rebalanceTimeoutMs,
      int sessionTimeoutMs,
      ByteBuffer subscription,
      ByteBuffer assignment) {}
}
