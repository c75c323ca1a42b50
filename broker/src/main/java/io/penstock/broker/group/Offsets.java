package io.penstock.broker.group;

import io.penstock.broker.group.GroupRecord.StoredOffset;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * Committed offsets: who may commit, and when an offset goes. Only {@link #replay} changes them.
 */
final class Offsets {
  /** One partition of an OffsetCommit request. */
  record Commit(PartitionOffset offset, String metadata) {}

  static final long DEFAULT_RETENTION = -1;

  private final Map<String, Map<TopicPartition, StoredOffset>> byGroup = new HashMap<>();
  private final GroupLimits limits;
  private final Groups groups;
  private final Rebalances rebalances;
  private final Predicate<Uuid> topicExists;

  Offsets(GroupLimits limits, Groups groups, Rebalances rebalances, Predicate<Uuid> topicExists) {
    this.limits = limits;
    this.groups = groups;
    this.rebalances = rebalances;
    this.topicExists = topicExists;
  }

  void replay(GroupRecord.Offset record) {
    if (record.value() != null) {
      byGroup
          .computeIfAbsent(record.groupId(), _ -> new HashMap<>())
          .put(record.partition(), record.value());
      return;
    }
    Map<TopicPartition, StoredOffset> offsets = byGroup.get(record.groupId());
    if (offsets != null && offsets.remove(record.partition()) != null && offsets.isEmpty()) {
      byGroup.remove(record.groupId());
    }
  }

  Set<String> groupIds() {
    return byGroup.keySet();
  }

  /** A copy of a group's offsets: all of them if {@code wanted} is null. */
  Map<TopicPartition, StoredOffset> fetch(
      String groupId, @Nullable Collection<TopicPartition> wanted) {
    Map<TopicPartition, StoredOffset> stored = of(groupId);
    Map<TopicPartition, StoredOffset> found = new HashMap<>();
    for (TopicPartition partition : wanted == null ? stored.keySet() : wanted) {
      StoredOffset offset = stored.get(partition);
      if (offset != null && topicExists.test(offset.topicId())) {
        found.put(partition, offset);
      }
    }
    return found;
  }

  Map<String, Map<TopicPartition, Long>> snapshot() {
    Map<String, Map<TopicPartition, Long>> copy = new HashMap<>();
    byGroup.forEach(
        (groupId, offsets) ->
            copy.put(
                groupId,
                offsets.entrySet().stream()
                    .collect(
                        Collectors.toMap(Map.Entry::getKey, entry -> entry.getValue().offset()))));
    return copy;
  }

  /** The generation check that every commit passes. It counts as a heartbeat. */
  Group admitCommit(Step step, MemberIdentity identity) {
    Group group =
        identity.generation() < 0
            ? groups.getOrCreate(step, identity.groupId())
            : groups.get(identity.groupId(), Errors.GROUP_ID_NOT_FOUND);
    if (identity.generation() < 0 && group.state == GroupState.EMPTY) {
      return group;
    }
    Member member = group.identifyCurrent(identity);
    // The member knows the new generation, but not yet which partitions are its own.
    if (group.state == GroupState.COMPLETING_REBALANCE) {
      throw Errors.REBALANCE_IN_PROGRESS.exception();
    }
    rebalances.keepAlive(step, group, member);
    return group;
  }

  /** Returns the outcome of each commit, in order. */
  List<Errors> commit(Step step, MemberIdentity identity, long retentionMs, List<Commit> commits) {
    Group group = admitCommit(step, identity);
    long expiresAtMs =
        retentionMs == DEFAULT_RETENTION
            ? StoredOffset.NO_EXPIRY
            : step.wallMs + Math.clamp(retentionMs, 0, Long.MAX_VALUE - step.wallMs);
    List<Errors> outcomes = new ArrayList<>();
    for (Commit commit : commits) {
      PartitionOffset offset = commit.offset();
      TopicIdPartition partition = offset.partition();
      if (commit.metadata().length() > limits.maxMetadataBytes()
          || !GroupRecordFormat.fits(commit.metadata())) {
        outcomes.add(Errors.OFFSET_METADATA_TOO_LARGE);
      } else if (!topicExists.test(partition.topicId())) {
        outcomes.add(Errors.UNKNOWN_TOPIC_OR_PARTITION);
      } else {
        step.write(
            new GroupRecord.Offset(
                group.id,
                partition.topicPartition(),
                new StoredOffset(
                    partition.topicId(),
                    offset.offset(),
                    offset.leaderEpoch(),
                    commit.metadata(),
                    step.wallMs,
                    expiresAtMs)));
        outcomes.add(Errors.NONE);
      }
    }
    return outcomes;
  }

  /** Returns the partitions that were refused. */
  Map<TopicPartition, Errors> delete(Step step, String groupId, Set<TopicPartition> partitions) {
    Group group = groups.get(groupId, Errors.GROUP_ID_NOT_FOUND);
    if (group.state != GroupState.EMPTY && !group.isOfConsumers()) {
      throw Errors.NON_EMPTY_GROUP.exception();
    }
    Predicate<String> subscribed = group.subscribedTopics();
    Map<TopicPartition, Errors> refused = new HashMap<>();
    for (TopicPartition partition : partitions) {
      if (subscribed.test(partition.topic())) {
        refused.put(partition, Errors.GROUP_SUBSCRIBED_TO_TOPIC);
      } else if (of(groupId).containsKey(partition)) {
        step.write(new GroupRecord.Offset(groupId, partition, null));
      }
    }
    return refused;
  }

  void deleteAll(Step step, String groupId) {
    deleteIf(step, groupId, (_, _) -> true);
  }

  void deleteThoseOfDeletedTopics(Step step) {
    groupIds()
        .forEach(
            groupId -> deleteIf(step, groupId, (_, offset) -> !topicExists.test(offset.topicId())));
  }

  /** Deletes offsets that no member has had a use for in a long time. True if none is left. */
  boolean expire(Step step, Group group) {
    if (group.state != GroupState.EMPTY && group.state != GroupState.STABLE) {
      return false;
    }
    Predicate<String> subscribed = group.subscribedTopics();
    long inUseUntilMs =
        group.state == GroupState.EMPTY && !group.protocolType.isEmpty() ? group.changedAtMs : 0;
    int deleted =
        deleteIf(
            step,
            group.id,
            (partition, offset) -> {
              if (subscribed.test(partition.topic())) {
                return false;
              }
              return offset.expiresAtMs() == StoredOffset.NO_EXPIRY
                  ? step.wallMs - Math.max(inUseUntilMs, offset.committedAtMs())
                      >= limits.retentionMs()
                  : step.wallMs >= offset.expiresAtMs();
            });
    return deleted == of(group.id).size();
  }

  private int deleteIf(
      Step step, String groupId, BiPredicate<TopicPartition, StoredOffset> condition) {
    int before = step.records.size();
    of(groupId)
        .forEach(
            (partition, offset) -> {
              if (condition.test(partition, offset)) {
                step.write(new GroupRecord.Offset(groupId, partition, null));
              }
            });
    return step.records.size() - before;
  }

  private Map<TopicPartition, StoredOffset> of(String groupId) {
    return byGroup.getOrDefault(groupId, Map.of());
  }
}
