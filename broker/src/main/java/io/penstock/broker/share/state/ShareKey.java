package io.penstock.broker.share.state;

import org.apache.kafka.common.Uuid;

/** Names a share-partition: one partition, as one share group sees it. */
public record ShareKey(String groupId, Uuid topicId, int partition) {
  /** The key that FindCoordinator takes. */
  @Override
  public String toString() {
    return groupId + ":" + topicId + ":" + partition;
  }
}
