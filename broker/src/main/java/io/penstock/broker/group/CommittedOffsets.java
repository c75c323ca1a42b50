package io.penstock.broker.group;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicPartition;

/** A read-only view of committed offsets, for measuring lag. Any thread may call. */
public interface CommittedOffsets {
  /** A copy of the offsets of each group that this broker coordinates, by group id. */
  CompletableFuture<Map<String, Map<TopicPartition, Long>>> snapshot();
}
