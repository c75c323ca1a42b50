package io.penstock.client.consumer;

import io.penstock.link.network.Futures;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.NoOffsetForPartitionException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/** Starts each new partition at the group's commit, or else where the reset policy says. */
final class Starts {
  private final Assignment assignment;
  private final ResetPolicy policy;
  private final @Nullable Committer committer;
  private final long backoffNs;
  private List<AssignedPartition> asked = List.of();
  private @Nullable CompletableFuture<Map<TopicPartition, @Nullable OffsetAndMetadata>> answer;
  private long retryAtNs = System.nanoTime();

  Starts(Assignment assignment, ResetPolicy policy, @Nullable Committer committer, long backoffNs) {
    this.assignment = assignment;
    this.policy = policy;
    this.committer = committer;
    this.backoffNs = backoffNs;
  }

  /** Takes the next step without waiting, and returns how long there is no other to take. */
  long service(long nowNs) {
    List<AssignedPartition> unstarted = assignment.unstarted();
    if (unstarted.isEmpty()) {
      asked = List.of();
      answer = null;
      return Long.MAX_VALUE;
    } else if (committer == null) {
      start(unstarted, Map.of());
      return 0;
    } else if (answer == null) {
      if (nowNs - retryAtNs < 0) {
        return retryAtNs - nowNs;
      }
      if (asked.isEmpty()) {
        asked = List.copyOf(unstarted);
        committer.mark();
      }
      // The question must not overtake a commit from when a partition was last assigned.
      if (committer.hasMarkedUnanswered()) {
        return Long.MAX_VALUE;
      }
      answer = committer.askCommitted(asked.stream().map(AssignedPartition::name).toList());
    }
    var done = answer;
    if (!done.isDone()) {
      return Long.MAX_VALUE;
    }
    List<AssignedPartition> answered = asked;
    asked = List.of();
    answer = null;
    if (done.isCompletedExceptionally()) {
      retryAtNs = nowNs + backoffNs;
      KafkaException failure = Futures.failureNow(done);
      if (!(failure instanceof RetriableException)) {
        throw failure;
      }
    } else {
      // A partition that went and came back is another object, for which the answer is too old.
      Set<AssignedPartition> waiting = Set.copyOf(unstarted);
      start(answered.stream().filter(waiting::contains).toList(), Futures.resultNow(done));
    }
    return 0;
  }

  private void start(
      List<AssignedPartition> partitions,
      Map<TopicPartition, @Nullable OffsetAndMetadata> committed) {
    List<TopicPartition> stranded = new ArrayList<>();
    for (AssignedPartition partition : partitions) {
      OffsetAndMetadata offset = committed.get(partition.name());
      if (offset != null) {
        partition.seek(offset);
      } else if (policy.isNone()) {
        stranded.add(partition.name());
      } else {
        partition.seekToTime(policy.targetMs());
      }
    }
    if (!stranded.isEmpty()) {
      throw new NoOffsetForPartitionException(stranded);
    }
  }
}
