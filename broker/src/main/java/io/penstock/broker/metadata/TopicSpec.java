package io.penstock.broker.metadata;

import java.util.List;
import java.util.Map;

/**
 * A topic to create.
 *
 * @param partitions {@link #DEFAULT} for {@code num.partitions}, or when assignments are given
 * @param replicationFactor {@link #DEFAULT} for {@code default.replication.factor}, likewise
 * @param assignments the replicas of each partition by index, or empty to let the cluster choose
 */
public record TopicSpec(
    String name,
    int partitions,
    int replicationFactor,
    Map<Integer, List<Integer>> assignments,
    Map<String, String> configs) {
  public static final int DEFAULT = -1;

  /** A topic with the broker's defaults. */
  public static TopicSpec of(String name) {
    return of(name, DEFAULT, DEFAULT, Map.of());
  }

  /** A topic whose replicas the cluster places. */
  public static TopicSpec of(
      String name, int partitions, int replicationFactor, Map<String, String> configs) {
    return new TopicSpec(name, partitions, replicationFactor, Map.of(), configs);
  }
}
