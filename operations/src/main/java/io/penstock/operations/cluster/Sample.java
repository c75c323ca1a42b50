package io.penstock.operations.cluster;

import io.penstock.protocol.control.ControlReply;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * A cluster at one moment.
 *
 * @param timeNs when {@code ends} were read
 * @param ends the watermark of each partition whose leader answered
 * @param committed each group's offsets
 */
public record Sample(
    long timeNs,
    List<Broker> brokers,
    List<TopicDescription> topics,
    Map<TopicPartition, Long> ends,
    Map<String, Map<TopicPartition, Long>> committed) {

  /** A broker has either a report of its sessions or a reason why not. */
  public record Broker(Node node, ControlReply.@Nullable Report report, @Nullable String problem) {}
}
