package io.penstock.client.cluster;

import org.apache.kafka.common.Node;
import org.apache.kafka.common.Uuid;

/**
 * Who leads a partition.
 *
 * @param replicated whether another broker could take over
 */
public record Leader(Node broker, Uuid topicId, int epoch, boolean replicated) {
  /** Whether this led the same topic before the other did. */
  public boolean precedes(Leader other) {
    return epoch < other.epoch && topicId.equals(other.topicId);
  }

  /** Whether a feed or batch meant for one is good for the other. */
  public boolean isSameTerm(Leader other) {
    return epoch == other.epoch && broker.equals(other.broker) && topicId.equals(other.topicId);
  }
}
