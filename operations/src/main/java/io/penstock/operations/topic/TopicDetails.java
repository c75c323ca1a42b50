package io.penstock.operations.topic;

import static java.util.Objects.requireNonNullElse;

import io.penstock.operations.ClusterQueries;
import io.penstock.operations.config.Configs;
import io.penstock.operations.text.ByteSize;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.config.ConfigResource;
import org.jspecify.annotations.Nullable;

/** A topic's settings and partitions. */
public record TopicDetails(
    String topic, String id, Map<String, String> configs, List<Partition> partitions) {

  public record Partition(
      int partition,
      @Nullable Integer leader,
      List<Integer> replicas,
      List<Integer> inSync,
      @Nullable Long startOffset,
      @Nullable Long endOffset,
      List<Integer> eligible,
      List<Integer> lastKnown,
      @Nullable ByteSize sizeBytes) {}

  public static TopicDetails fetch(Admin admin, String name, boolean allConfigs, Duration sizesWait)
      throws ExecutionException, InterruptedException {
    TopicDescription topic = ClusterQueries.topic(admin, name);
    List<TopicPartition> led = ClusterQueries.ledPartitions(topic);
    Map<TopicPartition, Long> starts = ClusterQueries.offsets(admin, led, OffsetSpec.earliest());
    Map<TopicPartition, Long> ends = ClusterQueries.offsets(admin, led, OffsetSpec.latest());
    Sizes sizes = Sizes.fetch(admin, sizesWait);
    List<Partition> partitions = new ArrayList<>();
    for (TopicPartitionInfo info : topic.partitions()) {
      TopicPartition key = new TopicPartition(name, info.partition());
      partitions.add(
          new Partition(
              info.partition(),
              ends.containsKey(key) ? info.leader().id() : null,
              ClusterQueries.ids(info.replicas()),
              ClusterQueries.ids(info.isr()),
              starts.get(key),
              ends.get(key),
              ClusterQueries.ids(requireNonNullElse(info.elr(), List.of())),
              ClusterQueries.ids(requireNonNullElse(info.lastKnownElr(), List.of())),
              sizes.ofPartition(name, info)));
    }
    Map<String, String> configs = new TreeMap<>();
    var resource = new ConfigResource(ConfigResource.Type.TOPIC, name);
    for (ConfigEntry entry : Configs.entries(admin, resource)) {
      if (allConfigs || entry.source() == ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG) {
        configs.put(entry.name(), entry.value());
      }
    }
    return new TopicDetails(name, topic.topicId().toString(), configs, partitions);
  }
}
