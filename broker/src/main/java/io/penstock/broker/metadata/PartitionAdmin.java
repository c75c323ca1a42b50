package io.penstock.broker.metadata;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.TopicPartition;

/** Moves leaders and replicas. See {@link MetadataService} for what its futures mean. */
public interface PartitionAdmin extends MetadataView {
  /**
   * Moves leadership to the preferred replica. An unclean election, which may lose acknowledged
   * records, instead gives a partition that has no leader to the best log among its live replicas.
   */
  CompletableFuture<Void> electLeader(TopicPartition partition, ElectionType type);

  /** Starts moving a partition to the given replicas. */
  CompletableFuture<Void> reassign(TopicPartition partition, List<Integer> replicas);

  CompletableFuture<Void> cancelReassignment(TopicPartition partition);
}
