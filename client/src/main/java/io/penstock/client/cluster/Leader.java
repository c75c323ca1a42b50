package io.penstock.client.cluster;

import org.apache.kafka.common.Node;
import org.apache.kafka.common.Uuid;

/**
 * Who leads a partition.
 *
 * @param replicated whether another broker could take over
 */
public record Leader(Node broker, Uuid topicId, int epoch, boolean replicated) {
  /** Whether a feed or batch meant for one is good for the other. */
  public boolean isSameTerm(Leader other) {
    return epoch == other.epoch && broker.equals(other.broker) && topicId.equals(other.topicId);
  }
}
