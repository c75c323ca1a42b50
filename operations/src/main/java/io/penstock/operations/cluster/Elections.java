package io.penstock.operations.cluster;

import io.penstock.operations.ClusterQueries;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.errors.ElectionNotNeededException;
import org.jspecify.annotations.Nullable;

/** Elects the leaders of partitions. */
public final class Elections {
  private Elections() {}

  /** A partition's leader, if it has one, and its preferred leader. */
  public record Handover(String topic, int partition, @Nullable Integer from, int to) {
    public TopicPartition topicPartition() {
      return new TopicPartition(topic, partition);
    }
  }

  /** The partitions that their first replica doesn't lead. No {@code numbers} means any. */
  public static List<Handover> due(TopicDescription topic, List<Integer> numbers) {
    List<Handover> due = new ArrayList<>();
    for (TopicPartition partition : ClusterQueries.partitions(topic, numbers)) {
      TopicPartitionInfo info = topic.partitions().get(partition.partition());
      Node leader = info.leader();
      Integer from = leader == null || leader.isEmpty() ? null : leader.id();
      int to = info.replicas().getFirst().id();
      if (from == null || from != to) {
        due.add(new Handover(topic.name(), partition.partition(), from, to));
      }
    }
    return due;
  }

  /** Returns the refusals, in order. A partition that needed no election is not among them. */
  public static Map<TopicPartition, Throwable> hold(
      Admin admin, ElectionType type, Collection<TopicPartition> partitions)
      throws ExecutionException, InterruptedException {
    Map<TopicPartition, Throwable> refusals = new TreeMap<>(ClusterQueries.PARTITION_ORDER);
    admin
        .electLeaders(type, Set.copyOf(partitions))
        .partitions()
        .get()
        .forEach(
            (partition, outcome) ->
                outcome
                    .filter(refusal -> !(refusal instanceof ElectionNotNeededException))
                    .ifPresent(refusal -> refusals.put(partition, refusal)));
    return refusals;
  }
}
