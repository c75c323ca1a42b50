package io.penstock.broker.metadata;

import java.util.List;

/**
 * Where a partition lives and who leads it.
 *
 * @param replicas in order of preference; during a reassignment, the target and then those leaving
 * @param isr the in-sync set: each member has received every acknowledged record. Only the leader
 *     adds to it. A fenced or suspect member stays until a live leader is known, so that a set that
 *     fails together is remembered whole.
 * @param suspects members of the in-sync set that restarted uncleanly and may have lost their tail
 * @param leader a broker id, or {@link #NO_LEADER}
 * @param leaderEpoch grows whenever the leader changes, also to none
 * @param partitionEpoch grows with every change
 * @param adding replicas that a reassignment is adding
 * @param removing replicas that a reassignment will remove
 * @param deletion what each new leader must delete, if it has not already
 */
public record PartitionInfo(
    int index,
    List<Integer> replicas,
    List<Integer> isr,
    List<Integer> suspects,
    int leader,
    int leaderEpoch,
    int partitionEpoch,
    List<Integer> adding,
    List<Integer> removing,
    RecordDeletion deletion) {
  public static final int NO_LEADER = -1;

  public PartitionInfo {
    replicas = List.copyOf(replicas);
    isr = List.copyOf(isr);
    suspects = List.copyOf(suspects);
    adding = List.copyOf(adding);
    removing = List.copyOf(removing);
  }

  /** A new partition, led by the first member of its in-sync set. */
  public static PartitionInfo create(int index, List<Integer> replicas, List<Integer> isr) {
    return new PartitionInfo(
        index,
        replicas,
        isr,
        List.of(),
        isr.getFirst(),
        0,
        0,
        List.of(),
        List.of(),
        RecordDeletion.NONE);
  }

  public boolean hasLeader() {
    return leader != NO_LEADER;
  }

  public boolean isReassigning() {
    return !adding.isEmpty() || !removing.isEmpty();
  }

  /** The replicas that remain once any reassignment is over. */
  public List<Integer> targetReplicas() {
    return replicas.stream().filter(replica -> !removing.contains(replica)).toList();
  }
}
