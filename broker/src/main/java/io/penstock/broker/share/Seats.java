package io.penstock.broker.share;

import io.penstock.broker.partition.Partition;

/** The one way to a share group's records, for workers on every transport. */
public interface Seats {
  /**
   * The partition's agent: seats a worker, who has passed the ACLs, and has it wait for its turn.
   * The group's state loads meanwhile. The worker is not called before this returns.
   *
   * @throws org.apache.kafka.common.errors.ApiException if this broker does not lead the partition
   */
  Seat take(Partition partition, String groupId, Worker worker);
}
