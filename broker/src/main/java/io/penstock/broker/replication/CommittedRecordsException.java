package io.penstock.broker.replication;

import org.apache.kafka.common.KafkaException;

/** The leader lacks committed records that this follower has, so following would destroy them. */
public final class CommittedRecordsException extends KafkaException {
  CommittedRecordsException(long firstOffset, long watermark) {
    super(
        "The leader lacks the committed offsets "
            + firstOffset
            + " to "
            + (watermark - 1)
            + ", which this replica holds and will not overwrite. To serve them again, stop the"
            + " brokers of the other replicas and elect this one, as docs/cluster.md describes");
  }
}
