package io.penstock.link;

import java.util.List;
import org.apache.kafka.common.TopicIdPartition;

/**
 * A worker's answer for records of one partition, which the broker applies whole or not at all.
 *
 * @param runs at least one, ascending, and without overlap
 */
public record Acknowledgement(TopicIdPartition partition, List<Run> runs) {
  /** The offset has no record. This and the types below have Kafka's numbers. */
  public static final byte GAP = 0;

  public static final byte ACCEPT = 1;
  public static final byte RELEASE = 2;
  public static final byte REJECT = 3;
  public static final byte RENEW = 4;

  /** Offsets from the first to the last, both included, that get the same answer. */
  public record Run(long firstOffset, long lastOffset, byte type) {}

  public boolean renews() {
    return runs.stream().anyMatch(run -> run.type() == RENEW);
  }
}
