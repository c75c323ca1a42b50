package io.penstock.operations.group;

import io.penstock.operations.ClusterQueries;
import io.penstock.operations.PartialAnswers;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsOptions;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsSpec;
import org.apache.kafka.clients.admin.ListShareGroupOffsetsOptions;
import org.apache.kafka.clients.admin.ListShareGroupOffsetsSpec;
import org.apache.kafka.clients.admin.SharePartitionOffsetInfo;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * How far partitions are written, and how far groups have read them, from three calls however many
 * there are. What is not answered in time is left out.
 *
 * @param committed for a share group, where it would stand if it finished its records in order
 */
public record GroupProgress(
    Map<TopicPartition, Long> ends, Map<String, Map<TopicPartition, Long>> committed) {

  /** Finds the ends, given the partitions that the groups read. */
  @FunctionalInterface
  private interface EndFinder {
    Map<TopicPartition, Long> find(Set<TopicPartition> read) throws InterruptedException;
  }

  /** With the end of every partition of these topics. */
  public static GroupProgress fetch(
      Admin admin, List<TopicDescription> topics, Collection<GroupListing> groups, Duration wait)
      throws InterruptedException {
    var led = topics.stream().map(ClusterQueries::ledPartitions).flatMap(List::stream).toList();
    return fetch(
        admin,
        groups,
        wait,
        _ -> PartitionEnds.ofLed(admin, led, IsolationLevel.READ_UNCOMMITTED, wait));
  }

  /** With the ends of only those partitions that the groups read. */
  public static GroupProgress fetch(Admin admin, Collection<GroupListing> groups, Duration wait)
      throws InterruptedException {
    return fetch(admin, groups, wait, read -> PartitionEnds.latest(admin, read, wait));
  }

  private static GroupProgress fetch(
      Admin admin, Collection<GroupListing> groups, Duration wait, EndFinder finder)
      throws InterruptedException {
    int waitMs = (int) wait.toMillis();
    Map<String, ListConsumerGroupOffsetsSpec> consumers = new HashMap<>();
    Map<String, ListShareGroupOffsetsSpec> shares = new HashMap<>();
    for (GroupListing group : groups) {
      if (group.type().equals(Optional.of(GroupType.SHARE))) {
        shares.put(group.groupId(), new ListShareGroupOffsetsSpec());
      } else {
        consumers.put(group.groupId(), new ListConsumerGroupOffsetsSpec());
      }
    }
    var answers =
        admin.listShareGroupOffsets(shares, new ListShareGroupOffsetsOptions().timeoutMs(waitMs));
    // Before the ends, so that no group seems to be ahead of its topic.
    var committed = committed(admin, consumers, waitMs);
    Map<String, Map<TopicPartition, SharePartitionOffsetInfo>> starts = new HashMap<>();
    for (String group : shares.keySet()) {
      starts.put(
          group, PartialAnswers.ifAny(answers.partitionsToOffsetInfo(group)).orElse(Map.of()));
    }
    Set<TopicPartition> read = new HashSet<>();
    committed.values().forEach(offsets -> read.addAll(offsets.keySet()));
    starts.values().forEach(offsets -> read.addAll(offsets.keySet()));
    var ends = finder.find(read);
    starts.forEach((group, offsets) -> committed.put(group, finished(offsets, ends)));
    return new GroupProgress(ends, committed);
  }

  /** Null if the group has no offsets, or if the end of one of its partitions is not known. */
  public @Nullable Long lag(String group) {
    Map<TopicPartition, Long> offsets = committed.getOrDefault(group, Map.of());
    long lag = 0;
    for (var offset : offsets.entrySet()) {
      Long end = ends.get(offset.getKey());
      if (end == null) {
        return null;
      }
      lag += Math.max(0, end - offset.getValue());
    }
    return offsets.isEmpty() ? null : lag;
  }

  private static Map<String, Map<TopicPartition, Long>> committed(
      Admin admin, Map<String, ListConsumerGroupOffsetsSpec> request, int waitMs)
      throws InterruptedException {
    var answers =
        admin.listConsumerGroupOffsets(
            request, new ListConsumerGroupOffsetsOptions().timeoutMs(waitMs));
    Map<String, Map<TopicPartition, Long>> groups = new HashMap<>();
    for (String group : request.keySet()) {
      Map<TopicPartition, Long> offsets = new HashMap<>();
      for (var entry :
          PartialAnswers.ifAny(answers.partitionsToOffsetAndMetadata(group))
              .orElse(Map.of())
              .entrySet()) {
        if (entry.getValue() != null) {
          offsets.put(entry.getKey(), entry.getValue().offset());
        }
      }
      groups.put(group, offsets);
    }
    return groups;
  }

  private static Map<TopicPartition, Long> finished(
      Map<TopicPartition, SharePartitionOffsetInfo> starts, Map<TopicPartition, Long> ends) {
    Map<TopicPartition, Long> offsets = new HashMap<>();
    for (var entry : starts.entrySet()) {
      SharePartitionOffsetInfo info = entry.getValue();
      if (info != null) {
        Long end = ends.get(entry.getKey());
        offsets.put(
            entry.getKey(),
            end == null
                ? info.startOffset()
                : info.lag().map(lag -> end - lag).orElse(info.startOffset()));
      }
    }
    return offsets;
  }
}
