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
import java.util.function.Function;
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
      @Nullable ByteSize sizeBytes) {
    /** Its offsets, of which compaction and markers may have taken some. */
    public @Nullable Long records() {
      return startOffset == null || endOffset == null ? null : endOffset - startOffset;
    }
  }

  public @Nullable Long records() {
    return sum(Partition::records);
  }

  /** One copy of each partition. */
  public @Nullable ByteSize size() {
    return bytesBeyond(0);
  }

  /** What the partitions hold beyond so many bytes each. */
  public @Nullable ByteSize bytesBeyond(long bytes) {
    Long sum = sum(p -> p.sizeBytes() == null ? null : Math.max(0, p.sizeBytes().bytes() - bytes));
    return sum == null ? null : new ByteSize(sum);
  }

  /** Null if a part is not known: half of a sum would pass for the whole. */
  private @Nullable Long sum(Function<Partition, @Nullable Long> part) {
    long sum = 0;
    for (Partition partition : partitions) {
      Long amount = part.apply(partition);
      if (amount == null) {
        return null;
      }
      sum += amount;
    }
    return sum;
  }

  public static TopicDetails fetch(Admin admin, String name, boolean allConfigs, Duration sizesWait)
      throws ExecutionException, InterruptedException {
    TopicDetails topic = withoutConfigs(admin, name, sizesWait);
    Map<String, String> configs = new TreeMap<>();
    var resource = new ConfigResource(ConfigResource.Type.TOPIC, name);
    for (ConfigEntry entry : Configs.entries(admin, resource)) {
      if (allConfigs || entry.source() == ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG) {
        configs.put(entry.name(), entry.value());
      }
    }
    return new TopicDetails(name, topic.id(), configs, topic.partitions());
  }

  /** Needs no more than the right to describe the topic, which whoever reads or writes it has. */
  public static TopicDetails withoutConfigs(Admin admin, String name, Duration sizesWait)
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
    return new TopicDetails(name, topic.topicId().toString(), Map.of(), partitions);
  }
}
