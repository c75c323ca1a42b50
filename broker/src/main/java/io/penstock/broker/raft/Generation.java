package io.penstock.broker.raft;

import java.time.Instant;
import java.util.List;
import org.apache.kafka.common.Uuid;

/**
 * Which of a cluster's quorums a broker belongs to. Each {@link QuorumRecovery} founds the next, as
 * a Raft group of its own, so no vote or entry of an earlier one counts in it.
 *
 * @param number how many recoveries led to it
 * @param recoveredAtMs when the last of them was made. Of two generations the later one goes on:
 *     their numbers can't say which that is, since a backup may be restored more than once.
 * @param groupId its Raft group; zero in the first, whose group has the cluster's id
 * @param parentGroupId the group whose metadata it took over
 * @param lost the brokers of that group that were given up
 */
record Generation(
    int number, long recoveredAtMs, Uuid groupId, Uuid parentGroupId, List<Integer> lost) {
  static final Generation FIRST = new Generation(0, 0, Uuid.ZERO_UUID, Uuid.ZERO_UUID, List.of());

  /** Producer ids keep up with the clock in microseconds, which fits below this until 2112. */
  private static final int PRODUCER_ID_BITS = 52;

  Uuid groupIn(Uuid clusterId) {
    return number == 0 ? clusterId : groupId;
  }

  Generation next(Uuid clusterId, List<Integer> givenUp, Instant now) {
    long atMs = Math.max(now.toEpochMilli(), recoveredAtMs + 1);
    return new Generation(number + 1, atMs, Uuid.randomUuid(), groupIn(clusterId), givenUp);
  }

  boolean supersedes(Generation other) {
    return recoveredAtMs > other.recoveredAtMs;
  }

  /** Above every id of an earlier generation, whatever the clocks of its brokers said. */
  long firstProducerId() {
    return Math.multiplyExact(1L << PRODUCER_ID_BITS, number);
  }
}
