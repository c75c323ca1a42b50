package io.penstock.operations;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListShareGroupOffsetsSpec;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/** Questions that several commands put to a cluster. */
public final class ClusterQueries {
  public static final Comparator<TopicPartition> PARTITION_ORDER =
      Comparator.comparing(TopicPartition::topic).thenComparingInt(TopicPartition::partition);

  private ClusterQueries() {}

  /** The live brokers by id, or only the one that is named. */
  public static List<Node> brokers(Admin admin, @Nullable Integer id)
      throws ExecutionException, InterruptedException {
    List<Node> brokers =
        admin.describeCluster().nodes().get().stream()
            .filter(node -> id == null || node.id() == id)
            .sorted(Comparator.comparingInt(Node::id))
            .toList();
    if (brokers.isEmpty()) {
      throw new CommandException(
          "no live broker has id " + id + "; 'penstock cluster status' shows the brokers");
    }
    return brokers;
  }

  /** Every topic, by name. One that is deleted meanwhile is left out. */
  public static List<TopicDescription> allTopics(Admin admin, boolean internal)
      throws ExecutionException, InterruptedException {
    var names = admin.listTopics(new ListTopicsOptions().listInternal(internal)).names().get();
    List<TopicDescription> topics = new ArrayList<>();
    for (var topic : new TreeMap<>(admin.describeTopics(names).topicNameValues()).values()) {
      try {
        topics.add(topic.get());
      } catch (ExecutionException e) {
        if (!(e.getCause() instanceof UnknownTopicOrPartitionException)) {
          throw e;
        }
      }
    }
    return topics;
  }

  public static TopicDescription topic(Admin admin, String name)
      throws ExecutionException, InterruptedException {
    try {
      return admin.describeTopics(List.of(name)).allTopicNames().get().values().iterator().next();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof UnknownTopicOrPartitionException) {
        throw noSuchTopic(name, e);
      }
      throw e;
    }
  }

  public static List<TopicPartition> partitions(TopicDescription topic) {
    return topic.partitions().stream()
        .map(partition -> new TopicPartition(topic.name(), partition.partition()))
        .toList();
  }

  /** The partitions with these numbers, in order, or all if no number is given. */
  public static List<TopicPartition> partitions(TopicDescription topic, List<Integer> numbers) {
    List<TopicPartition> all = partitions(topic);
    for (int number : numbers) {
      requirePartition(topic.name(), number, all.size());
    }
    return numbers.isEmpty() ? all : numbers.stream().distinct().sorted().map(all::get).toList();
  }

  public static void requirePartition(String topic, int number, int count) {
    if (number < 0 || number >= count) {
      throw new CommandException(
          "topic %s has no partition %d; give 0 to %d".formatted(topic, number, count - 1));
    }
  }

  public static CommandException noSuchTopic(String name, Throwable cause) {
    return new CommandException(
        "there is no topic '%s'; see 'penstock topics list', or create it".formatted(name), cause);
  }

  /** The partitions that have a leader: asking about any other would wait for the timeout. */
  public static List<TopicPartition> ledPartitions(TopicDescription topic) {
    return topic.partitions().stream()
        .filter(partition -> partition.leader() != null && !partition.leader().isEmpty())
        .map(partition -> new TopicPartition(topic.name(), partition.partition()))
        .toList();
  }

  /** An offset for each partition. A time after a partition's last record gives its end. */
  public static Map<TopicPartition, Long> offsets(
      Admin admin, Collection<TopicPartition> partitions, OffsetSpec spec)
      throws ExecutionException, InterruptedException {
    Map<TopicPartition, Long> offsets = new HashMap<>();
    if (spec instanceof OffsetSpec.TimestampSpec) {
      // The ends first, or a record that arrives between the two questions would be skipped.
      offsets.putAll(offsets(admin, partitions, OffsetSpec.latest()));
    }
    Map<TopicPartition, OffsetSpec> request = new HashMap<>();
    partitions.forEach(partition -> request.put(partition, spec));
    for (var answer : admin.listOffsets(request).all().get().entrySet()) {
      if (answer.getValue().offset() >= 0) {
        offsets.put(answer.getKey(), answer.getValue().offset());
      }
    }
    return offsets;
  }

  /** A share group's start offset in each partition where it has one. */
  public static Map<TopicPartition, Long> shareStarts(Admin admin, String group)
      throws ExecutionException, InterruptedException {
    Map<TopicPartition, Long> starts = new HashMap<>();
    var answers = admin.listShareGroupOffsets(Map.of(group, new ListShareGroupOffsetsSpec()));
    for (var entry : answers.partitionsToOffsetInfo(group).get().entrySet()) {
      if (entry.getValue() != null) {
        starts.put(entry.getKey(), entry.getValue().startOffset());
      }
    }
    return starts;
  }

  public static List<Integer> ids(List<Node> nodes) {
    return nodes.stream().map(Node::id).toList();
  }
}
