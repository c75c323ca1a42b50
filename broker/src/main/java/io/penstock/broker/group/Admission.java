package io.penstock.broker.group;

import io.penstock.broker.config.Settings;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.errors.CoordinatorLoadInProgressException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData.JoinGroupRequestProtocol;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.coordinator.group.Group;
import org.apache.kafka.coordinator.group.GroupMetadataManager;
import org.apache.kafka.coordinator.group.classic.ClassicGroup;
import org.apache.kafka.coordinator.group.classic.ClassicGroupMember;
import org.jspecify.annotations.Nullable;

/**
 * What is refused before Kafka's coordinator sees it: whatever would grow without bound there, and
 * one request that it can't serve. On the coordinator's thread.
 */
final class Admission {
  /** A classic group's subscriptions are held in memory, and stored as one record. */
  private static final int MAX_SUBSCRIPTION_BYTES = 4 << 20;

  private final int maxGroups;
  private final int maxMembers;
  private final Collection<GroupMetadataManager> shards;

  /** How many classic joins of each group have been admitted, and have yet to run. */
  private final Map<String, Integer> joinsAhead = new HashMap<>();

  /** Takes a live view of the loaded shards. */
  Admission(Settings settings, Collection<GroupMetadataManager> shards) {
    maxGroups = settings.get(GroupSettings.MAX_GROUPS);
    maxMembers = settings.get(GroupSettings.MAX_MEMBERS);
    this.shards = shards;
  }

  /** Refuses a group that would be one too many for this broker. */
  void admitGroup(String groupId) {
    if (find(groupId) == null
        && shards.stream().mapToInt(shard -> shard.groupIds().size()).sum() >= maxGroups) {
      throw new PolicyViolationException(
          "This broker coordinates as many groups as group.max.count allows. Delete unused groups, or raise it.");
    }
  }

  /** Admits a classic join, which {@link #onJoinRan} must follow. */
  void admitJoin(JoinGroupRequestData join) {
    admitGroup(join.groupId());
    long bytes = sizeOf(join.protocols());
    int promisedIds = 0;
    if (find(join.groupId()) instanceof ClassicGroup group) {
      promisedIds = join.memberId().isEmpty() ? group.numPendingJoinMembers() : 0;
      for (ClassicGroupMember member : group.allMembers()) {
        boolean isReplaced =
            member.memberId().equals(join.memberId())
                || member
                    .groupInstanceId()
                    .filter(id -> id.equals(join.groupInstanceId()))
                    .isPresent();
        bytes += isReplaced ? 0 : sizeOf(member.supportedProtocols());
      }
    }
    if (bytes > MAX_SUBSCRIPTION_BYTES) {
      throw Errors.GROUP_MAX_SIZE_REACHED.exception();
    } else if (promisedIds >= maxMembers) {
      throw Errors.COORDINATOR_LOAD_IN_PROGRESS.exception(); // Until some are used, or expire.
    }
    joinsAhead.merge(join.groupId(), 1, Integer::sum);
  }

  void onJoinRan(String groupId) {
    joinsAhead.compute(groupId, (_, count) -> count == null || count == 1 ? null : count - 1);
  }

  /**
   * Has a consumer try again if its classic group may have a member with no subscription in the
   * chosen protocol, as in its first rebalance. Kafka's conversion would fail with an error that is
   * fatal to the consumer.
   */
  void admitConversion(String groupId) {
    Group group = find(groupId);
    boolean mayBeClassic = group == null || group.isEmpty() || group instanceof ClassicGroup;
    if ((mayBeClassic && joinsAhead.containsKey(groupId))
        || (group instanceof ClassicGroup classic && !allHaveItsProtocol(classic))) {
      throw new CoordinatorLoadInProgressException("The group's classic members are still joining");
    }
  }

  private static boolean allHaveItsProtocol(ClassicGroup group) {
    return group.allMembers().stream()
        .allMatch(
            member -> group.protocolName().map(member.supportedProtocols()::find).isPresent());
  }

  private static long sizeOf(Collection<JoinGroupRequestProtocol> protocols) {
    long bytes = 0;
    for (JoinGroupRequestProtocol protocol : protocols) {
      bytes += protocol.name().length() + protocol.metadata().length;
    }
    return bytes;
  }

  private @Nullable Group find(String groupId) {
    for (GroupMetadataManager shard : shards) {
      Group group = shard.maybeGroup(groupId, Long.MAX_VALUE);
      if (group != null) {
        return group;
      }
    }
    return null;
  }
}
