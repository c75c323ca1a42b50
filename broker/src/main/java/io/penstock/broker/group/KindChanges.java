package io.penstock.broker.group;

import java.util.function.Consumer;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRecord;
import org.apache.kafka.coordinator.group.Group.GroupType;
import org.apache.kafka.coordinator.group.GroupCoordinatorRecordHelpers;
import org.apache.kafka.coordinator.group.GroupMetadataManager;
import org.apache.kafka.coordinator.group.generated.ConsumerGroupCurrentMemberAssignmentKey;
import org.apache.kafka.coordinator.group.generated.ConsumerGroupMemberMetadataKey;
import org.apache.kafka.coordinator.group.generated.ConsumerGroupMetadataKey;
import org.apache.kafka.coordinator.group.generated.ConsumerGroupPartitionMetadataKey;
import org.apache.kafka.coordinator.group.generated.ConsumerGroupRegularExpressionKey;
import org.apache.kafka.coordinator.group.generated.ConsumerGroupTargetAssignmentMemberKey;
import org.apache.kafka.coordinator.group.generated.ConsumerGroupTargetAssignmentMetadataKey;
import org.apache.kafka.coordinator.group.generated.ShareGroupCurrentMemberAssignmentKey;
import org.apache.kafka.coordinator.group.generated.ShareGroupMemberMetadataKey;
import org.apache.kafka.coordinator.group.generated.ShareGroupMetadataKey;
import org.apache.kafka.coordinator.group.generated.ShareGroupStatePartitionMetadataKey;
import org.apache.kafka.coordinator.group.generated.ShareGroupTargetAssignmentMemberKey;
import org.apache.kafka.coordinator.group.generated.ShareGroupTargetAssignmentMetadataKey;
import org.apache.kafka.coordinator.group.generated.StreamsGroupCurrentMemberAssignmentKey;
import org.apache.kafka.coordinator.group.generated.StreamsGroupMemberMetadataKey;
import org.apache.kafka.coordinator.group.generated.StreamsGroupMetadataKey;
import org.apache.kafka.coordinator.group.generated.StreamsGroupTargetAssignmentMemberKey;
import org.apache.kafka.coordinator.group.generated.StreamsGroupTargetAssignmentMetadataKey;
import org.apache.kafka.coordinator.group.generated.StreamsGroupTopologyKey;
import org.jspecify.annotations.Nullable;

/**
 * Loads a group that changed its protocol, from a log that lacks the tombstone between the two.
 *
 * <p>Compaction drops that tombstone once the group has changed back, with the records before it.
 * But a load that had read those already, or a follower that had copied them, still has them.
 * Kafka's coordinator then refuses the whole log. Here the later record wins.
 */
final class KindChanges {
  private record Owner(String groupId, GroupType kind) {}

  private KindChanges() {}

  static void replay(
      GroupMetadataManager groups, CoordinatorRecord record, Consumer<CoordinatorRecord> replay) {
    Owner owner = ownerOf(record.key());
    if (owner == null || !isOfAnotherKind(groups, owner)) {
      replay.accept(record);
    } else if (record.value() != null) {
      // A classic group's tombstone removes a group of any kind, and leaves its offsets.
      replay.accept(GroupCoordinatorRecordHelpers.newGroupMetadataTombstoneRecord(owner.groupId()));
      replay.accept(record);
    }
  }

  private static boolean isOfAnotherKind(GroupMetadataManager groups, Owner owner) {
    try {
      return groups.group(owner.groupId()).type() != owner.kind();
    } catch (GroupIdNotFoundException _) {
      return false;
    }
  }

  /** Null for offsets, and for a classic group's record, which replaces whatever is there. */
  private static @Nullable Owner ownerOf(ApiMessage key) {
    return switch (key) {
      case ConsumerGroupMetadataKey k -> consumer(k.groupId());
      case ConsumerGroupPartitionMetadataKey k -> consumer(k.groupId());
      case ConsumerGroupMemberMetadataKey k -> consumer(k.groupId());
      case ConsumerGroupTargetAssignmentMetadataKey k -> consumer(k.groupId());
      case ConsumerGroupTargetAssignmentMemberKey k -> consumer(k.groupId());
      case ConsumerGroupCurrentMemberAssignmentKey k -> consumer(k.groupId());
      case ConsumerGroupRegularExpressionKey k -> consumer(k.groupId());
      case StreamsGroupMetadataKey k -> streams(k.groupId());
      case StreamsGroupTopologyKey k -> streams(k.groupId());
      case StreamsGroupMemberMetadataKey k -> streams(k.groupId());
      case StreamsGroupTargetAssignmentMetadataKey k -> streams(k.groupId());
      case StreamsGroupTargetAssignmentMemberKey k -> streams(k.groupId());
      case StreamsGroupCurrentMemberAssignmentKey k -> streams(k.groupId());
      case ShareGroupMetadataKey k -> share(k.groupId());
      case ShareGroupMemberMetadataKey k -> share(k.groupId());
      case ShareGroupTargetAssignmentMetadataKey k -> share(k.groupId());
      case ShareGroupTargetAssignmentMemberKey k -> share(k.groupId());
      case ShareGroupCurrentMemberAssignmentKey k -> share(k.groupId());
      case ShareGroupStatePartitionMetadataKey k -> share(k.groupId());
      default -> null;
    };
  }

  private static Owner consumer(String groupId) {
    return new Owner(groupId, GroupType.CONSUMER);
  }

  private static Owner share(String groupId) {
    return new Owner(groupId, GroupType.SHARE);
  }

  private static Owner streams(String groupId) {
    return new Owner(groupId, GroupType.STREAMS);
  }
}
