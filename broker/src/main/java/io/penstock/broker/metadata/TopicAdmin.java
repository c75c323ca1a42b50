package io.penstock.broker.metadata;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.common.Uuid;

/** Changes topics. See {@link MetadataService} for what its futures mean. */
public interface TopicAdmin extends MetadataView {
  /**
   * Creates a topic, or with {@code validateOnly} says what it would be. The offsets topic, if its
   * replication factor is left to the default, gets a replica for each voter, up to three.
   */
  CompletableFuture<TopicInfo> createTopic(TopicSpec spec, boolean validateOnly);

  CompletableFuture<Void> deleteTopic(Uuid topicId);

  /**
   * Grows a topic to {@code count} partitions.
   *
   * @param assignments the replicas of each new partition, or empty to let the cluster choose
   */
  CompletableFuture<Void> addPartitions(
      String topic, int count, List<List<Integer>> assignments, boolean validateOnly);

  /** Changes some of a topic's configs, as IncrementalAlterConfigs does. */
  CompletableFuture<Void> alterConfigs(
      String topic, List<AlterConfigOp> changes, boolean validateOnly);

  /** Replaces all of a topic's configs, as AlterConfigs does. */
  CompletableFuture<Void> replaceConfigs(
      String topic, Map<String, String> configs, boolean validateOnly);
}
