package io.penstock.broker.group;

import io.penstock.broker.group.MemberCommits.Source;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRecord;
import org.apache.kafka.coordinator.common.runtime.CoordinatorResult;
import org.apache.kafka.coordinator.group.CommitPartitionValidator;
import org.apache.kafka.coordinator.group.Group;
import org.apache.kafka.coordinator.group.GroupCoordinatorRecordHelpers;
import org.apache.kafka.coordinator.group.GroupMetadataManager;
import org.apache.kafka.coordinator.group.OffsetAndMetadata;
import org.jspecify.annotations.Nullable;

/**
 * The offset slots of one shard's groups. Each method is one of the shard's write operations.
 *
 * <p>A source is attached only while OffsetCommit would accept all its partitions. Whatever may end
 * that is followed at once by a {@link #review}, which stores the last commits of those who have
 * lost the right. No successor can have fetched an offset in between.
 */
final class CommitSources {
  /** The first version of OffsetCommit that every kind of member may use. */
  private static final int COMMIT_VERSION = 9;

  private record Attached(MemberIdentity member, Source source) {}

  /** Records, and who waits for them. */
  private static final class Write {
    final List<CoordinatorRecord> records = new ArrayList<>();
    final CompletableFuture<Void> stored = new CompletableFuture<>();

    CoordinatorResult<Void, CoordinatorRecord> result() {
      return new CoordinatorResult<>(records, stored, true);
    }
  }

  private final GroupMetadataManager groups;

  /** By group, then by member. Consumers that assign their own partitions share the empty id. */
  private final Map<String, Map<String, List<Attached>>> attached = new HashMap<>();

  CommitSources(GroupMetadataManager groups) {
    this.groups = groups;
  }

  Set<String> groupIds() {
    return attached.keySet();
  }

  /**
   * Ends the member's earlier source first. The member may have given that up before the broker
   * noticed, and its last commits must not come after those of the new one.
   */
  CoordinatorResult<Void, CoordinatorRecord> attach(MemberIdentity member, Source source) {
    requireRight(member, source);
    var earlier =
        end(
            member.groupId(),
            member.memberId(),
            _ -> member.memberId().isEmpty() ? null : Errors.UNKNOWN_MEMBER_ID.exception());
    attached
        .computeIfAbsent(member.groupId(), _ -> new HashMap<>())
        .computeIfAbsent(member.memberId(), _ -> new ArrayList<>(1))
        .add(new Attached(member, source));
    return earlier;
  }

  CoordinatorResult<Void, CoordinatorRecord> commit(
      MemberIdentity member, Source source, List<PartitionOffset> offsets) {
    requireRight(member, source);
    if (!of(member.groupId(), member.memberId()).contains(new Attached(member, source))) {
      // Its last commits are stored, and these may be older.
      throw Errors.UNKNOWN_MEMBER_ID.exception();
    }
    Write write = new Write();
    add(write, member.groupId(), offsets);
    return write.result();
  }

  CoordinatorResult<Void, CoordinatorRecord> detach(MemberIdentity member, Source source) {
    return end(
        member.groupId(),
        member.memberId(),
        each -> each.source().equals(source) ? Errors.UNKNOWN_MEMBER_ID.exception() : null);
  }

  /** Ends the sources that have lost their right: one member's, or with null the whole group's. */
  CoordinatorResult<Void, CoordinatorRecord> review(String groupId, @Nullable String memberId) {
    return end(groupId, memberId, this::refusal);
  }

  /**
   * Ends a member's sources of earlier epochs, ahead of its commit by request. In the consumer
   * protocol they keep their right, and a late sweep would undo that commit. With null, every
   * member's.
   */
  CoordinatorResult<Void, CoordinatorRecord> supersede(
      String groupId, @Nullable String memberId, int epoch) {
    return end(
        groupId,
        memberId,
        each -> each.member().generation() < epoch ? Errors.ILLEGAL_GENERATION.exception() : null);
  }

  /** Ends a source with no last chance, because its commits cannot be stored now. */
  void abandon(MemberIdentity member, Source source, ApiException reason) {
    if (remove(new Attached(member, source))) {
      source.ended(CompletableFuture.failedFuture(reason), reason);
    }
  }

  void abandonAll(ApiException reason) {
    for (String groupId : List.copyOf(attached.keySet())) {
      of(groupId, null).forEach(each -> abandon(each.member(), each.source(), reason));
    }
  }

  private CoordinatorResult<Void, CoordinatorRecord> end(
      String groupId,
      @Nullable String memberId,
      Function<Attached, @Nullable ApiException> reasons) {
    Write write = new Write();
    for (Attached each : of(groupId, memberId)) {
      ApiException reason = reasons.apply(each);
      if (reason != null) {
        remove(each);
        add(write, groupId, each.source().lastCommits());
        each.source().ended(write.stored, reason);
      }
    }
    return write.result();
  }

  private List<Attached> of(String groupId, @Nullable String memberId) {
    Map<String, List<Attached>> members = attached.getOrDefault(groupId, Map.of());
    return memberId == null
        ? members.values().stream().flatMap(List::stream).toList()
        : List.copyOf(members.getOrDefault(memberId, List.of()));
  }

  private boolean remove(Attached ended) {
    MemberIdentity member = ended.member();
    Map<String, List<Attached>> members = attached.get(member.groupId());
    List<Attached> sources = members == null ? null : members.get(member.memberId());
    if (members == null || sources == null || !sources.remove(ended)) {
      return false;
    }
    members.remove(member.memberId(), List.of());
    attached.remove(member.groupId(), Map.of());
    return true;
  }

  private @Nullable ApiException refusal(Attached each) {
    try {
      requireRight(each.member(), each.source());
      return null;
    } catch (ApiException e) {
      return e;
    }
  }

  /** The check that OffsetCommit makes. */
  private void requireRight(MemberIdentity member, Source source) {
    Group group = groups.maybeGroup(member.groupId(), Long.MAX_VALUE);
    if (group == null) {
      if (member.generation() >= 0) {
        throw Errors.GROUP_ID_NOT_FOUND.exception();
      }
      return;
    }
    CommitPartitionValidator validator =
        group.validateOffsetCommit(
            member.memberId(), member.instanceId(), member.generation(), false, COMMIT_VERSION);
    for (TopicIdPartition partition : source.partitions()) {
      validator.validate(partition.topic(), partition.topicId(), partition.partition());
    }
  }

  private void add(Write write, String groupId, List<PartitionOffset> offsets) {
    long nowMs = System.currentTimeMillis();
    for (PartitionOffset offset : offsets) {
      TopicIdPartition partition = offset.partition();
      if (groups.image().topicMetadata(partition.topicId()).isPresent()) {
        var value =
            new OffsetAndMetadata(
                offset.offset(),
                offset.leaderEpoch() < 0
                    ? OptionalInt.empty()
                    : OptionalInt.of(offset.leaderEpoch()),
                OffsetAndMetadata.NO_METADATA,
                nowMs,
                OptionalLong.empty(),
                partition.topicId());
        write.records.add(
            GroupCoordinatorRecordHelpers.newOffsetCommitRecord(
                groupId, partition.topic(), partition.partition(), value));
      }
    }
  }
}
