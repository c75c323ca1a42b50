package io.penstock.client.consumer;

import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** One call to commit, from when it is made until it is answered. */
final class Commit {
  /** The identity that the commit was made under. It never borrows a later generation's. */
  final ConsumerGroupMetadata member;

  final Map<TopicPartition, OffsetAndMetadata> offsets;
  final @Nullable OffsetCommitCallback callback;

  /** Whether a caller is blocked on it. Such a commit is retried, and its failure is thrown. */
  boolean awaited;

  /** Whether it changed a slot. If not, only live slots can vouch that its member is current. */
  boolean moved;

  /** Its place among the consumer's commits, from 1. */
  long number;

  long madeNs;
  boolean answered;
  @Nullable KafkaException failure;

  /** Takes the map for its own. */
  Commit(
      ConsumerGroupMetadata member,
      Map<TopicPartition, OffsetAndMetadata> offsets,
      @Nullable OffsetCommitCallback callback) {
    this.member = member;
    this.offsets = offsets;
    this.callback = callback;
  }

  /** Whether the two can share one fate. Metadata that is too long must fail only its own. */
  boolean canJoin(Commit other) {
    return isPlain() && other.isPlain() && member.equals(other.member);
  }

  private boolean isPlain() {
    for (OffsetAndMetadata offset : offsets.values()) {
      if (!offset.metadata().isEmpty()) {
        return false;
      }
    }
    return !awaited;
  }
}
