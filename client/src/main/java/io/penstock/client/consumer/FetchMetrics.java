package io.penstock.client.consumer;

import static java.util.Objects.requireNonNull;

import io.penstock.client.metrics.ClientMetrics;
import io.penstock.client.metrics.Consumption;
import io.penstock.client.metrics.MetricGroup;
import io.penstock.client.metrics.NetworkMetrics;
import io.penstock.link.counts.Sampling;
import io.penstock.link.counts.Summary;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a consumer has read and how far it is: in all, by topic and by partition. */
final class FetchMetrics {
  private static final String GROUP = "consumer-fetch-manager-metrics";

  private record Topic(Consumption counts, List<MetricGroup> groups) {}

  private final ClientMetrics metrics;
  private final Sampling sampling;
  private final Consumption all;
  private final Map<String, Topic> topics = new HashMap<>();
  private final Map<AssignedPartition, List<MetricGroup>> byPartition = new HashMap<>();
  private volatile List<AssignedPartition> partitions = List.of();

  /** Those that have records in the current poll. */
  private final List<Consumption> served = new ArrayList<>();

  FetchMetrics(ClientMetrics metrics, NetworkMetrics network, Sampling sampling) {
    this.metrics = metrics;
    this.sampling = sampling;
    MetricGroup group = metrics.group(GROUP);
    all = new Consumption(sampling);
    all.publish(group);
    group.meter(
        "fetch",
        "Fetch requests, and batches read from memory",
        () ->
            network.sum(peer -> peer.exchanges).plus(network.sum(peer -> peer.readBytes)).events());
    network.addFetchTimes(group);
    group.max("records-lag", "lag of a partition", () -> ofAll(FetchMetrics::lag));
    group.gauge(
        "records-lead-min", "The least lead of a partition", () -> ofAll(FetchMetrics::lead).min());
  }

  private Summary ofAll(Function<AssignedPartition, Summary> part) {
    return partitions.stream().map(part).reduce(Summary.EMPTY, Summary::plus);
  }

  private static Summary lag(AssignedPartition partition) {
    return orLatest(partition.lags.read(), partition.latestLag);
  }

  private static Summary lead(AssignedPartition partition) {
    return orLatest(partition.leads.read(), partition.latestLead);
  }

  /** A quiet partition is not measured again, but is still as far from the ends of its log. */
  private static Summary orLatest(Summary recent, double latest) {
    return recent.count() > 0 || Double.isNaN(latest)
        ? recent
        : new Summary(1, latest, 1, latest, latest, latest, recent.seconds());
  }

  int partitionCount() {
    return partitions.size();
  }

  Sampling sampling() {
    return sampling;
  }

  /** Where a topic's records are counted. */
  Consumption topic(String name) {
    return topics.computeIfAbsent(name, this::addTopic).counts();
  }

  private Topic addTopic(String name) {
    var counts = new Consumption(sampling);
    List<MetricGroup> groups = tagsOf(name).map(tag -> metrics.group(GROUP, "topic", tag)).toList();
    groups.forEach(counts::publish);
    return new Topic(counts, groups);
  }

  /** Kafka 3.9 writes a topic's dots as underscores, and 4.4 has each metric in both spellings. */
  private static Stream<String> tagsOf(String topic) {
    return topic.contains(".") ? Stream.of(topic, topic.replace('.', '_')) : Stream.of(topic);
  }

  void onAssignment(List<AssignedPartition> assigned) {
    partitions = assigned;
    Set<AssignedPartition> gone = new HashSet<>(byPartition.keySet());
    assigned.forEach(gone::remove);
    gone.forEach(each -> requireNonNull(byPartition.remove(each)).forEach(MetricGroup::remove));
    assigned.forEach(partition -> byPartition.computeIfAbsent(partition, this::addPartition));
  }

  /** Not at each revocation, or the totals of a topic would start again at every rebalance. */
  void dropUnassignedTopics() {
    Set<String> assigned =
        partitions.stream().map(each -> each.name().topic()).collect(Collectors.toSet());
    for (String name : List.copyOf(topics.keySet())) {
      if (!assigned.contains(name)) {
        requireNonNull(topics.remove(name)).groups().forEach(MetricGroup::remove);
      }
    }
  }

  private List<MetricGroup> addPartition(AssignedPartition partition) {
    String index = Integer.toString(partition.name().partition());
    List<MetricGroup> groups =
        tagsOf(partition.name().topic())
            .map(tag -> metrics.group(GROUP, "topic", tag, "partition", index))
            .toList();
    // Names and descriptions are written out, so that thousands of partitions share them.
    for (MetricGroup group : groups) {
      group.gauge("records-lag", "The latest lag", () -> partition.latestLag);
      group.gauge("records-lag-avg", "The average lag", () -> lag(partition).mean());
      group.gauge("records-lag-max", "The greatest lag", () -> lag(partition).max());
      group.gauge(
          "records-lead", "The latest lead over the log's start", () -> partition.latestLead);
      group.gauge("records-lead-avg", "The average lead", () -> lead(partition).mean());
      group.gauge("records-lead-min", "The least lead", () -> lead(partition).min());
    }
    return groups;
  }

  /** Ends a partition's turn in a poll. */
  void onTurn(AssignedPartition partition, int records, long nowNs) {
    partition.measure(nowNs);
    long sizeBytes = partition.cursor().takeDeliveredBytes();
    if (records > 0) {
      count(all, records, sizeBytes);
      count(partition.topicCounts, records, sizeBytes);
    }
  }

  private void count(Consumption counts, int records, long sizeBytes) {
    if (counts.add(records, sizeBytes)) {
      served.add(counts);
    }
  }

  void onGathered(long nowNs) {
    for (int i = 0; i < served.size(); i++) {
      served.get(i).endPoll(nowNs);
    }
    served.clear();
  }
}
