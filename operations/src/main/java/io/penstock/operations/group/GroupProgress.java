package io.penstock.operations.group;

import io.penstock.operations.ClusterQueries;
import io.penstock.operations.PartialAnswers;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsOptions;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsSpec;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListShareGroupOffsetsOptions;
import org.apache.kafka.clients.admin.ListShareGroupOffsetsSpec;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.SharePartitionOffsetInfo;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.GroupType;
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

  public static GroupProgress fetch(
      Admin admin, List<TopicDescription> topics, Collection<GroupListing> groups, Duration wait)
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
    // Before the ends, so that no group seems to be ahead of its topic.
    var committed = committed(admin, consumers, waitMs);
    var ends = ends(admin, topics, waitMs);
    var answers =
        admin.listShareGroupOffsets(shares, new ListShareGroupOffsetsOptions().timeoutMs(waitMs));
    for (String group : shares.keySet()) {
      var starts = PartialAnswers.ifAny(answers.partitionsToOffsetInfo(group)).orElse(Map.of());
      committed.put(group, finished(starts, ends));
    }
    return new GroupProgress(ends, committed);
  }

  /** Null if the group has no offsets, or if the end of one of its partitions is not known. */
  @Nullable Long lag(String group) {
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

  private static Map<TopicPartition, Long> ends(
      Admin admin, List<TopicDescription> topics, int waitMs) throws InterruptedException {
    Map<TopicPartition, OffsetSpec> request = new HashMap<>();
    for (TopicDescription topic : topics) {
      ClusterQueries.ledPartitions(topic).forEach(led -> request.put(led, OffsetSpec.latest()));
    }
    var answers = admin.listOffsets(request, new ListOffsetsOptions().timeoutMs(waitMs));
    Map<TopicPartition, Long> ends = new HashMap<>();
    for (TopicPartition partition : request.keySet()) {
      PartialAnswers.ifAny(answers.partitionResult(partition))
          .ifPresent(end -> ends.put(partition, end.offset()));
    }
    return ends;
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
