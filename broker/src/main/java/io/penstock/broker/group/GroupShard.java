package io.penstock.broker.group;

import io.penstock.broker.group.GroupRecord.StoredGeneration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.DescribeGroupsResponseData.DescribedGroup;
import org.apache.kafka.common.message.DescribeGroupsResponseData.DescribedGroupMember;
import org.apache.kafka.common.message.ListGroupsResponseData.ListedGroup;
import org.apache.kafka.common.protocol.Errors;

/**
 * The state machine of one partition of the offsets topic. It has no thread, clock or I/O: each
 * event is a {@link Step}, whose records the caller must {@link #replay} before the next.
 */
final class GroupShard {
  final Timers timers = new Timers();
  final Joins joins;
  final MemberCalls members;
  final Offsets offsets;

  private final GroupLimits limits;
  private final Groups groups;
  private final CommitSources sources;
  private final Rebalances rebalances;
  private final Timers.Timer expiry = timers.newTimer();
  private final Map<String, StoredGeneration> generations = new HashMap<>();

  GroupShard(
      GroupLimits limits,
      Predicate<Uuid> topicExists,
      BooleanSupplier hasRoomForGroup,
      Supplier<UUID> memberIds) {
    this.limits = limits;
    groups = new Groups(timers, hasRoomForGroup);
    sources = new CommitSources(topicExists);
    rebalances = new Rebalances(limits, sources);
    joins = new Joins(limits, groups, rebalances, timers, memberIds);
    members = new MemberCalls(groups, rebalances);
    offsets = new Offsets(limits, groups, rebalances, topicExists);
  }

  void replay(GroupRecord record) {
    switch (record) {
      case GroupRecord.Offset offset -> offsets.replay(offset);
      case GroupRecord.Generation generation -> {
        if (generation.value() == null) {
          generations.remove(record.groupId());
          groups.remove(record.groupId());
        } else {
          generations.put(record.groupId(), generation.value());
        }
      }
    }
  }

  /** Brings the replayed groups to life. Each member gets a whole session to find us. */
  void start(Step step) {
    offsets.groupIds().forEach(groupId -> groups.put(new Group(groupId, timers)));
    generations.forEach(
        (groupId, stored) -> {
          Group group = Group.restore(groupId, stored, timers);
          groups.put(group);
          group.members().forEach(member -> rebalances.keepAlive(step, group, member));
          if (group.members().size() > limits.maxMembers()) {
            rebalances.membershipChanged(step, group);
          }
        });
    offsets.deleteThoseOfDeletedTopics(step);
    expiry.set(step, limits.retentionCheckIntervalMs(), this::expire);
  }

  /** Sends everyone who waits for this shard to look for the coordinator again. */
  void stop() {
    for (Group group : groups.all()) {
      sources.abandon(group, Errors.NOT_COORDINATOR);
      for (Member member : group.members()) {
        if (member.awaitingJoin != null) {
          member.awaitingJoin.completeExceptionally(Errors.NOT_COORDINATOR.exception());
        }
        if (member.awaitingSync != null) {
          member.awaitingSync.completeExceptionally(Errors.NOT_COORDINATOR.exception());
        }
      }
    }
  }

  int groupCount() {
    return groups.all().size();
  }

  void attach(Step step, MemberIdentity member, MemberCommits.Source source) {
    sources.attach(step, offsets.admitCommit(step, member), member.memberId(), source);
  }

  void commit(Step step, MemberIdentity member, List<PartitionOffset> commits) {
    sources.write(step, offsets.admitCommit(step, member), commits);
  }

  void detach(Step step, MemberIdentity member, MemberCommits.Source source) {
    Group group = groups.find(member.groupId());
    if (group != null) {
      sources.detach(step, group, member.memberId(), source);
    }
  }

  List<ListedGroup> list() {
    return groups.all().stream()
        .map(
            group ->
                new ListedGroup()
                    .setGroupId(group.id)
                    .setProtocolType(group.protocolType)
                    .setGroupState(group.state.toString())
                    .setGroupType(GroupType.CLASSIC.toString().toLowerCase(Locale.ROOT)))
        .toList();
  }

  DescribedGroup describe(String groupId) {
    Group group = groups.get(groupId, Errors.GROUP_ID_NOT_FOUND);
    // In a rebalance, subscriptions and assignments belong to no one generation.
    String protocol = group.state == GroupState.STABLE ? group.protocol : null;
    DescribedGroup described =
        new DescribedGroup()
            .setGroupId(groupId)
            .setGroupState(group.state.toString())
            .setProtocolType(group.protocolType)
            .setProtocolData(protocol == null ? "" : protocol);
    for (Member member : group.members()) {
      described
          .members()
          .add(
              new DescribedGroupMember()
                  .setMemberId(member.id)
                  .setGroupInstanceId(member.instanceId)
                  .setClientId(member.origin.clientId())
                  .setClientHost(member.origin.host())
                  .setMemberMetadata(
                      protocol == null ? Member.NO_BYTES : member.subscription(protocol))
                  .setMemberAssignment(protocol == null ? Member.NO_BYTES : member.assignment));
    }
    return described;
  }

  void delete(Step step, String groupId) {
    Group group = groups.get(groupId, Errors.GROUP_ID_NOT_FOUND);
    if (group.state != GroupState.EMPTY) {
      throw Errors.NON_EMPTY_GROUP.exception();
    }
    sources.abandon(group, Errors.UNKNOWN_MEMBER_ID);
    offsets.deleteAll(step, groupId);
    step.write(new GroupRecord.Generation(groupId, null));
  }

  private void expire(Step step) {
    for (Group group : groups.all()) {
      boolean noOffsetsLeft = offsets.expire(step, group);
      if (noOffsetsLeft
          && group.state == GroupState.EMPTY
          && group.promisedIds.isEmpty()
          && group.sources.isEmpty()) {
        step.write(new GroupRecord.Generation(group.id, null));
      }
    }
    expiry.set(step, limits.retentionCheckIntervalMs(), this::expire);
  }
}
