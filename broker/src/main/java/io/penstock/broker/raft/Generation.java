package io.penstock.broker.raft;

import java.time.Instant;
import java.util.ArrayList;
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
 * @param ancestors the groups whose metadata it took over, oldest first
 */
record Generation(int number, long recoveredAtMs, Uuid groupId, List<Ancestor> ancestors) {
  /** An earlier group, and the brokers that the recovery from it gave up. */
  record Ancestor(Uuid groupId, List<Integer> lost) {}

  static final Generation FIRST = new Generation(0, 0, Uuid.ZERO_UUID, List.of());

  /** Producer ids keep up with the clock in microseconds, which fits below this until 2112. */
  private static final int PRODUCER_ID_BITS = 52;

  Uuid groupIn(Uuid clusterId) {
    return number == 0 ? clusterId : groupId;
  }

  Generation next(Uuid clusterId, List<Integer> givenUp, Instant now) {
    long atMs = Math.max(now.toEpochMilli(), recoveredAtMs + 1);
    List<Ancestor> line = new ArrayList<>(ancestors);
    line.add(new Ancestor(groupIn(clusterId), givenUp));
    return new Generation(number + 1, atMs, Uuid.randomUuid(), List.copyOf(line));
  }

  /** The brokers that the last recovery gave up. */
  List<Integer> lost() {
    return ancestors.isEmpty() ? List.of() : ancestors.getLast().lost();
  }

  /** Whether a broker of an earlier group was a survivor in every recovery since. */
  boolean countsOn(int brokerId, Uuid formerGroupId) {
    List<Ancestor> since =
        ancestors.stream().dropWhile(each -> !each.groupId().equals(formerGroupId)).toList();
    return !since.isEmpty() && since.stream().noneMatch(each -> each.lost().contains(brokerId));
  }

  boolean supersedes(Generation other) {
    return recoveredAtMs > other.recoveredAtMs;
  }

  /** Above every id of an earlier generation, whatever the clocks of its brokers said. */
  long firstProducerId() {
    return Math.multiplyExact(1L << PRODUCER_ID_BITS, number);
  }
}
