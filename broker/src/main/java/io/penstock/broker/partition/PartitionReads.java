package io.penstock.broker.partition;

import io.penstock.storage.EpochEnd;
import io.penstock.storage.TimedOffset;
import io.penstock.storage.log.Log;
import java.util.Optional;

/**
 * Answers questions about a partition's log, on any thread. No lock keeps a term from ending during
 * a look, so each answer counts only if the same epoch is served before and after it. Epochs and
 * refusals are as in {@link Partition}.
 */
public final class PartitionReads {
  private final Partition partition;

  PartitionReads(Partition partition) {
    this.partition = partition;
  }

  /** Reads whole batches as {@link Log#read} does. Only the leader reads to the log end. */
  public Fetched read(
      int leaderEpoch, long offset, ReadLimit limit, int maxBytes, boolean atLeastOneBatch) {
    boolean orFollower = limit != ReadLimit.LOG_END;
    PartitionStatus status = partition.require(leaderEpoch, orFollower);
    Fetched fetched = null;
    try {
      fetched = Fetched.read(partition.log(), status, offset, limit, maxBytes, atLeastOneBatch);
      // If the term ended meanwhile, the log may have been cut and taken another course.
      partition.require(status.leaderEpoch(), orFollower);
      return fetched;
    } catch (RuntimeException e) {
      if (fetched != null) {
        fetched.records().close();
      }
      partition.require(status.leaderEpoch(), orFollower);
      throw e;
    }
  }

  /**
   * Answers ListOffsets for a time, or for one of its negative codes.
   *
   * @throws org.apache.kafka.common.errors.OffsetNotAvailableException if this leader is so new
   *     that its answer could be lower than its predecessor's
   */
  public Optional<TimedOffset> listOffset(int leaderEpoch, long timestamp, ReadLimit limit) {
    PartitionStatus status = partition.requireLeader(leaderEpoch);
    Optional<TimedOffset> found = OffsetLookup.find(partition.log(), status, timestamp, limit);
    partition.requireLeader(status.leaderEpoch());
    return found;
  }

  /** Answers OffsetForLeaderEpoch: where {@code epoch} ends in the leader's log. */
  public EpochEnd endOfEpoch(int leaderEpoch, int epoch) {
    PartitionStatus status = partition.requireLeader(leaderEpoch);
    EpochEnd end = partition.log().endOffsetFor(epoch);
    partition.requireLeader(status.leaderEpoch());
    return end;
  }
}
