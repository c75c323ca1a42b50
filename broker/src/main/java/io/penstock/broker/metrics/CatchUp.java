package io.penstock.broker.metrics;

import io.penstock.broker.metadata.PartitionInfo;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Whether a broker has caught up since it started, so that the next may be stopped. Once it has,
 * that stands: a probe that followed every lagging replica could take all brokers out of service.
 */
final class CatchUp {
  private final int brokerId;
  private volatile boolean done;

  CatchUp(int brokerId) {
    this.brokerId = brokerId;
  }

  /** What is still missing, given all of the cluster's partitions. */
  Optional<String> obstacle(Stream<PartitionInfo> partitions) {
    long behind = done ? 0 : partitions.filter(this::isBehind).count();
    if (behind > 0) {
      return Optional.of("replicas that are not yet in sync: " + behind);
    }
    done = true;
    return Optional.empty();
  }

  /** With no leader there is nothing to copy, and nothing yet relies on a replica being added. */
  private boolean isBehind(PartitionInfo partition) {
    return partition.hasLeader()
        && partition.leader() != brokerId
        && partition.replicas().contains(brokerId)
        && !partition.adding().contains(brokerId)
        && (!partition.isr().contains(brokerId) || partition.suspects().contains(brokerId));
  }
}
