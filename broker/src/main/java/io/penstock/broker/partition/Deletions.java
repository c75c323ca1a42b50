package io.penstock.broker.partition;

import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.RecordDeletion;
import io.penstock.broker.metadata.ReplicaReports;
import io.penstock.storage.log.Log;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.apache.kafka.common.errors.OffsetOutOfRangeException;
import org.apache.kafka.common.errors.PolicyViolationException;

/** DeleteRecords: the agent moves the log's start, and a flusher then makes that last. */
final class Deletions {
  private Deletions() {}

  static CompletableFuture<Long> deleteBefore(Partition partition, Shared shared, long offset) {
    CompletableFuture<RecordDeletion> moved = new CompletableFuture<>();
    shared.onAgent(moved, () -> moved.complete(moveStart(partition, offset)));
    return moved.thenComposeAsync(
        deletion -> save(partition, shared.metadata(), deletion), shared.flushers());
  }

  private static RecordDeletion moveStart(Partition partition, long beforeOffset) {
    int leaderEpoch = partition.requireLeader(Partition.ANY_EPOCH).leaderEpoch();
    Log log = partition.log();
    if (partition.rules().log().compact() && !partition.rules().log().delete()) {
      throw new PolicyViolationException(
          "Records of " + partition + " cannot be deleted: its cleanup.policy is compact alone");
    }
    if (beforeOffset < -1 || beforeOffset > log.highWatermark()) {
      throw new OffsetOutOfRangeException(
          "Offset "
              + beforeOffset
              + " is not between 0 and the high watermark, "
              + log.highWatermark());
    }
    log.advanceStartOffset(beforeOffset == -1 ? log.highWatermark() : beforeOffset);
    partition.withTerm(Term::refresh);
    return new RecordDeletion(log.startOffset(), leaderEpoch);
  }

  private static CompletableFuture<Long> save(
      Partition partition, ReplicaReports metadata, RecordDeletion deletion) {
    if (!partition.inBackground(Log::checkpoint)) {
      throw new KafkaStorageException("The new start of " + partition + " could not be saved");
    }
    int index = partition.topicPartition().partition();
    PartitionInfo info = metadata.image().partition(partition.topicId(), index);
    if (info != null && info.replicas().size() == 1) {
      return CompletableFuture.completedFuture(deletion.beforeOffset());
    }
    return metadata
        .noteDeletion(partition.topicId(), index, deletion)
        .thenApply(_ -> deletion.beforeOffset());
  }
}
