package io.penstock.operations.group;

import io.penstock.operations.ClusterQueries;
import io.penstock.operations.CommandException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** A consumer or streams group's offset, lag and consumer in each partition. */
public record GroupDetails(
    String group, String state, String type, int members, long lag, List<Partition> partitions) {

  public record Partition(
      String topic,
      int partition,
      @Nullable Long committed,
      @Nullable Long endOffset,
      @Nullable Long lag,
      @Nullable String clientId,
      @Nullable String host) {}

  @FunctionalInterface
  private interface Ends {
    Map<TopicPartition, Long> of(Set<TopicPartition> read)
        throws ExecutionException, InterruptedException;
  }

  /** Waits for the end of every partition that has a leader, or fails: the lag is their sum. */
  public static GroupDetails fetch(Admin admin, String group, GroupMembers members)
      throws ExecutionException, InterruptedException {
    return fetch(
        admin,
        group,
        members,
        read -> {
          Set<TopicPartition> led = new HashSet<>();
          ClusterQueries.allTopics(admin, true)
              .forEach(topic -> led.addAll(ClusterQueries.ledPartitions(topic)));
          led.retainAll(read);
          return ClusterQueries.offsets(admin, led, OffsetSpec.latest());
        });
  }

  /** An end that is not known within {@code wait} is left out, and so is its lag. */
  public static GroupDetails fetch(Admin admin, String group, GroupMembers members, Duration wait)
      throws ExecutionException, InterruptedException {
    return fetch(admin, group, members, read -> PartitionEnds.latest(admin, read, wait));
  }

  private static GroupDetails fetch(Admin admin, String group, GroupMembers members, Ends finder)
      throws ExecutionException, InterruptedException {
    if (members.state() == GroupState.DEAD) {
      throw new CommandException(
          "there is no group '%s'; 'penstock groups list' shows the groups".formatted(group));
    }
    Map<TopicPartition, Long> committed = committed(admin, group);
    Map<TopicPartition, GroupMembers.Member> owners = members.owners();
    Set<TopicPartition> all = new TreeSet<>(ClusterQueries.PARTITION_ORDER);
    all.addAll(committed.keySet());
    all.addAll(owners.keySet());
    Map<TopicPartition, Long> ends = finder.of(all);

    List<Partition> rows = new ArrayList<>();
    for (TopicPartition partition : all) {
      Long offset = committed.get(partition);
      Long end = ends.get(partition);
      GroupMembers.Member owner = owners.get(partition);
      rows.add(
          new Partition(
              partition.topic(),
              partition.partition(),
              offset,
              end,
              offset == null || end == null ? null : Math.max(0, end - offset),
              owner == null ? null : owner.clientId(),
              owner == null ? null : owner.host()));
    }
    long lag = rows.stream().mapToLong(row -> Objects.requireNonNullElse(row.lag(), 0L)).sum();
    return new GroupDetails(
        group,
        members.state().toString(),
        GroupMembers.nameOf(members.type()),
        members.count(),
        lag,
        rows);
  }

  static Map<TopicPartition, Long> committed(Admin admin, String group)
      throws ExecutionException, InterruptedException {
    Map<TopicPartition, Long> offsets = new HashMap<>();
    var answer = admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata().get();
    for (var entry : answer.entrySet()) {
      if (entry.getValue() != null) {
        offsets.put(entry.getKey(), entry.getValue().offset());
      }
    }
    return offsets;
  }
}
