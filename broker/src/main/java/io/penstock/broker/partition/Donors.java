package io.penstock.broker.partition;

import io.penstock.storage.Donor;
import org.apache.kafka.common.Uuid;

/** The way to other brokers' replicas. */
@FunctionalInterface
public interface Donors {
  /** The replica id of a Fetch for a repair, which any replica answers in any state. */
  int REPLICA_ID = -32_000;

  /** A donor for one attempt at a repair. */
  Donor on(int brokerId, Uuid topicId, int partition);
}
