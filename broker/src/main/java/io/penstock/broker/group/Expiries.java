package io.penstock.broker.group;

import io.penstock.broker.audit.ChangeLog;
import java.util.List;
import java.util.Set;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRecord;
import org.apache.kafka.coordinator.common.runtime.CoordinatorResult;
import org.apache.kafka.coordinator.common.runtime.CoordinatorTimer.TimeoutOperation;
import org.apache.kafka.coordinator.group.GroupMetadataManager;
import org.apache.kafka.coordinator.group.classic.ClassicGroup;
import org.apache.kafka.coordinator.group.generated.ConsumerGroupMemberMetadataKey;
import org.apache.kafka.coordinator.group.generated.ConsumerGroupMetadataKey;
import org.apache.kafka.coordinator.group.generated.GroupMetadataKey;
import org.apache.kafka.coordinator.group.generated.ShareGroupMemberMetadataKey;
import org.apache.kafka.coordinator.group.generated.ShareGroupMetadataKey;
import org.apache.kafka.coordinator.group.generated.StreamsGroupMemberMetadataKey;
import org.apache.kafka.coordinator.group.generated.StreamsGroupMetadataKey;
import org.jspecify.annotations.Nullable;

/** Tells the change log of the members and groups that the coordinator's timers remove. */
final class Expiries {
  /** Longer than a classic member's id, which begins with its client's or its instance's. */
  private static final int MAX_MEMBER_ID_CHARS = 2048;

  private Expiries() {}

  /** Runs a timer whose key is "KIND-GROUP" or "KIND-GROUP-MEMBER". */
  static CoordinatorResult<Void, CoordinatorRecord> run(
      String key, TimeoutOperation<CoordinatorRecord> work, GroupMetadataManager groups) {
    // A classic group loses its members in memory, and with no record of which.
    ClassicGroup classic = classicGroupOf(key, groups);
    Set<String> before = classic == null ? Set.of() : Set.copyOf(classic.allMemberIds());
    CoordinatorResult<Void, CoordinatorRecord> result = work.generateRecords();
    if (classic != null) {
      before.stream()
          .filter(memberId -> !classic.hasMember(memberId))
          .forEach(memberId -> ChangeLog.memberTimedOut(classic.groupId(), memberId));
    }
    for (CoordinatorRecord record : result.records()) {
      if (record.value() == null) {
        switch (record.key()) {
          case ConsumerGroupMemberMetadataKey gone -> onGone(key, gone.groupId(), gone.memberId());
          case ShareGroupMemberMetadataKey gone -> onGone(key, gone.groupId(), gone.memberId());
          case StreamsGroupMemberMetadataKey gone -> onGone(key, gone.groupId(), gone.memberId());
          default -> {}
        }
      }
    }
    return result;
  }

  /** Takes the tombstones of a round of retention, and returns them. */
  static List<CoordinatorRecord> ofRetention(List<CoordinatorRecord> tombstones) {
    for (CoordinatorRecord record : tombstones) {
      switch (record.key()) {
        case GroupMetadataKey gone -> ChangeLog.groupExpired(gone.group());
        case ConsumerGroupMetadataKey gone -> ChangeLog.groupExpired(gone.groupId());
        case ShareGroupMetadataKey gone -> ChangeLog.groupExpired(gone.groupId());
        case StreamsGroupMetadataKey gone -> ChangeLog.groupExpired(gone.groupId());
        default -> {}
      }
    }
    return tombstones;
  }

  /** A group that turns classic as a member goes has tombstones for those who stay, too. */
  private static void onGone(String key, String groupId, String memberId) {
    if (key.endsWith(groupId + "-" + memberId)) {
      ChangeLog.memberTimedOut(groupId, memberId);
    }
  }

  /** Both ids may contain dashes, so each is tried as the end of the group's. */
  private static @Nullable ClassicGroup classicGroupOf(String key, GroupMetadataManager groups) {
    int start = key.indexOf('-') + 1;
    int least = Math.max(start, key.length() - MAX_MEMBER_ID_CHARS);
    for (int end = key.length(); end > least; end = key.lastIndexOf('-', end - 1)) {
      if (groups.maybeGroup(key.substring(start, end), Long.MAX_VALUE) instanceof ClassicGroup group
          && (end == key.length() || group.hasMember(key.substring(end + 1)))) {
        return group;
      }
    }
    return null;
  }
}
