package io.penstock.operations.group;

import io.penstock.operations.ClusterQueries;
import io.penstock.operations.PartialAnswers;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;

/** Where partitions end. One that has no leader, or no answer in time, is left out. */
public final class PartitionEnds {
  private PartitionEnds() {}

  static Map<TopicPartition, Long> latest(
      Admin admin, Collection<TopicPartition> partitions, Duration wait)
      throws InterruptedException {
    return ofLed(admin, led(admin, partitions, wait), IsolationLevel.READ_UNCOMMITTED, wait);
  }

  /**
   * For each partition with an open transaction, how many offsets a {@code read_committed} reader
   * can't reach yet.
   */
  public static Map<TopicPartition, Long> heldBack(
      Admin admin, Collection<TopicPartition> partitions, Duration wait)
      throws InterruptedException {
    // The ends first, or what is written between the two questions would seem to be held.
    return heldBack(admin, latest(admin, partitions, wait), wait);
  }

  /** The same, for ends that are known already. */
  public static Map<TopicPartition, Long> heldBack(
      Admin admin, Map<TopicPartition, Long> ends, Duration wait) throws InterruptedException {
    Map<TopicPartition, Long> held = new HashMap<>();
    ofLed(admin, ends.keySet(), IsolationLevel.READ_COMMITTED, wait)
        .forEach(
            (partition, stable) -> held.put(partition, ends.getOrDefault(partition, 0L) - stable));
    held.values().removeIf(offsets -> offsets <= 0);
    return held;
  }

  /** For partitions that are known to have a leader. */
  public static Map<TopicPartition, Long> ofLed(
      Admin admin, Collection<TopicPartition> led, IsolationLevel isolation, Duration wait)
      throws InterruptedException {
    Map<TopicPartition, OffsetSpec> request = new HashMap<>();
    led.forEach(partition -> request.put(partition, OffsetSpec.latest()));
    var answers =
        admin.listOffsets(
            request, new ListOffsetsOptions(isolation).timeoutMs((int) wait.toMillis()));
    Map<TopicPartition, Long> ends = new HashMap<>();
    for (TopicPartition partition : request.keySet()) {
      PartialAnswers.ifAny(answers.partitionResult(partition))
          .ifPresent(end -> ends.put(partition, end.offset()));
    }
    return ends;
  }

  private static Set<TopicPartition> led(
      Admin admin, Collection<TopicPartition> partitions, Duration wait)
      throws InterruptedException {
    List<String> names = partitions.stream().map(TopicPartition::topic).distinct().toList();
    var options = new DescribeTopicsOptions().timeoutMs((int) wait.toMillis());
    Set<TopicPartition> led = new HashSet<>();
    for (var topic : admin.describeTopics(names, options).topicNameValues().values()) {
      PartialAnswers.ifAny(topic).map(ClusterQueries::ledPartitions).ifPresent(led::addAll);
    }
    led.retainAll(new HashSet<>(partitions));
    return led;
  }
}
