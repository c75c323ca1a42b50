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
 * @param eligibility who else may lead, or may have the most complete log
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
    RecordDeletion deletion,
    Eligibility eligibility) {
  public static final int NO_LEADER = -1;

  /** Stands for a {@code min.insync.replicas} that neither the topic nor the broker sets. */
  public static final int DEFAULT_MINIMUM = 0;

  public PartitionInfo {
    replicas = List.copyOf(replicas);
    isr = List.copyOf(isr);
    suspects = List.copyOf(suspects);
    adding = List.copyOf(adding);
    removing = List.copyOf(removing);
  }

  /** A partition of which no more than its in-sync set is known. */
  public PartitionInfo(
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
    this(
        index,
        replicas,
        isr,
        suspects,
        leader,
        leaderEpoch,
        partitionEpoch,
        adding,
        removing,
        deletion,
        Eligibility.NONE);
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

  /**
   * The smallest in-sync set that commits. As in Kafka, a setting above the number of replicas
   * means all of them. The default is 2 with three replicas or more, both before and after any
   * reassignment, so that a move stops no writes.
   *
   * @param configured {@code min.insync.replicas}, or {@link #DEFAULT_MINIMUM}
   */
  public int minInSync(int configured) {
    if (configured != DEFAULT_MINIMUM) {
      return Math.min(configured, replicas.size());
    }
    return replicas.size() - Math.max(adding.size(), removing.size()) >= 3 ? 2 : 1;
  }

  /** The replicas that have received every committed record, whether or not they still have it. */
  public List<Integer> candidates() {
    return replicas.stream()
        .filter(
            id ->
                isr.contains(id)
                    || eligibility.eligible().contains(id)
                    || eligibility.lastKnown().contains(id))
        .toList();
  }

  public boolean isReassigning() {
    return !adding.isEmpty() || !removing.isEmpty();
  }

  /** The replicas that remain once any reassignment is over. */
  public List<Integer> targetReplicas() {
    return replicas.stream().filter(replica -> !removing.contains(replica)).toList();
  }
}
