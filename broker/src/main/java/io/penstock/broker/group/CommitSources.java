package io.penstock.broker.group;

import io.penstock.broker.group.GroupRecord.StoredOffset;
import io.penstock.broker.group.MemberCommits.Source;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.Errors;

/** Collects the last commits of attached sources while their member still has the right to them. */
final class CommitSources {
  private final Predicate<Uuid> topicExists;

  CommitSources(Predicate<Uuid> topicExists) {
    this.topicExists = topicExists;
  }

  /**
   * Ends the member's earlier source first. The member may have given that up before the broker
   * noticed, and its last commits must not come after those of the new one. Consumers that assign
   * their own partitions all have the empty id, so there it says nothing about whose a source is.
   */
  void attach(Step step, Group group, String memberId, Source source) {
    if (!memberId.isEmpty()) {
      endMember(step, group, memberId, Errors.UNKNOWN_MEMBER_ID);
    }
    group.sources.computeIfAbsent(memberId, _ -> new LinkedHashSet<>()).add(source);
  }

  void detach(Step step, Group group, String memberId, Source source) {
    Set<Source> attached = group.sources.get(memberId);
    if (attached != null && attached.remove(source)) {
      if (attached.isEmpty()) {
        group.sources.remove(memberId);
      }
      end(step, group, source, Errors.UNKNOWN_MEMBER_ID);
    }
  }

  void endMember(Step step, Group group, String memberId, Errors reason) {
    Set<Source> attached = group.sources.remove(memberId);
    if (attached != null) {
      attached.forEach(source -> end(step, group, source, reason));
    }
  }

  void endGeneration(Step step, Group group, Errors reason) {
    List.copyOf(group.sources.keySet())
        .forEach(memberId -> endMember(step, group, memberId, reason));
  }

  /** Ends every source with no last chance, because there is nowhere to store its commits. */
  void abandon(Group group, Errors reason) {
    List<Source> attached = group.sources.values().stream().flatMap(Set::stream).toList();
    group.sources.clear();
    attached.forEach(
        source ->
            source.ended(CompletableFuture.failedFuture(reason.exception()), reason.exception()));
  }

  void write(Step step, Group group, List<PartitionOffset> offsets) {
    for (PartitionOffset offset : offsets) {
      Uuid topicId = offset.partition().topicId();
      if (topicExists.test(topicId)) {
        step.write(
            new GroupRecord.Offset(
                group.id,
                offset.partition().topicPartition(),
                new StoredOffset(
                    topicId,
                    offset.offset(),
                    offset.leaderEpoch(),
                    "",
                    step.wallMs,
                    StoredOffset.NO_EXPIRY)));
      }
    }
  }

  private void end(Step step, Group group, Source source, Errors reason) {
    CompletableFuture<Void> stored = new CompletableFuture<>();
    write(step, group, source.lastCommits());
    step.acknowledge(stored);
    source.ended(stored, reason.exception());
  }
}
