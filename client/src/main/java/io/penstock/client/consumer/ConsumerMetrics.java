package io.penstock.client.consumer;

import io.penstock.client.cluster.Metadata;
import io.penstock.client.metrics.ClientMetrics;
import io.penstock.client.metrics.MetricGroup;
import io.penstock.client.metrics.NetworkMetrics;
import io.penstock.client.metrics.PollMetrics;
import io.penstock.link.Links;
import io.penstock.link.counts.Tally;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;

/** Kafka's consumer metrics, under its names. The consumer's thread counts. */
final class ConsumerMetrics implements AutoCloseable {
  private static final String CONSUMER = "consumer-metrics";
  private static final String COORDINATOR = "consumer-coordinator-metrics";

  /**
   * What the stock consumer that holds the membership measures. It is made by the first
   * subscription, but Micrometer looks for metrics before that, and then only once a minute.
   */
  private static final List<String> OF_MEMBER =
      List.of(
          "heartbeat-total",
          "heartbeat-rate",
          "heartbeat-response-time-max",
          "last-heartbeat-seconds-ago",
          "rebalance-total",
          "rebalance-rate-per-hour",
          "rebalance-latency-avg",
          "rebalance-latency-max",
          "rebalance-latency-total",
          "last-rebalance-seconds-ago",
          "failed-rebalance-total",
          "failed-rebalance-rate-per-hour",
          "partition-assigned-latency-avg",
          "partition-assigned-latency-max",
          "partition-revoked-latency-avg",
          "partition-revoked-latency-max",
          "partition-lost-latency-avg",
          "partition-lost-latency-max");

  private static final List<String> OF_CLASSIC_MEMBER =
      List.of(
          "join-total",
          "join-rate",
          "join-time-avg",
          "join-time-max",
          "sync-total",
          "sync-rate",
          "sync-time-avg",
          "sync-time-max");

  final PollMetrics polls;
  final FetchMetrics fetches;
  final Tally commits;
  final Tally slotCommits;
  final Tally commitNs;
  final Tally commitSyncNs;
  final Tally committedNs;

  private final ClientMetrics metrics;
  private volatile Map<String, Metric> member = Map.of();

  ConsumerMetrics(ConsumerConfig config, Metadata metadata, Links links, NetworkMetrics network) {
    commits = new Tally(links.sampling());
    slotCommits = new Tally(links.sampling());
    commitNs = new Tally(links.sampling());
    commitSyncNs = new Tally(links.sampling());
    committedNs = new Tally(links.sampling());
    metrics = new ClientMetrics(config, "kafka.consumer", metadata);
    MetricGroup group = metrics.group(CONSUMER);
    polls = new PollMetrics(group, links.sampling());
    fetches = new FetchMetrics(metrics, network, links.sampling());

    metrics.addTransports(CONSUMER, links);
    network.publish(metrics, "consumer", polls.waitNs(), this::ofMember);
    group.gauge(
        "commit-sync-time-ns-total",
        "The nanoseconds spent in commitSync",
        () -> commitSyncNs.read().total());
    group.gauge(
        "committed-time-ns-total",
        "The nanoseconds spent in committed",
        () -> committedNs.read().total());
    addGroup(metrics.group(COORDINATOR), config);
    metrics.start();
  }

  private void addGroup(MetricGroup group, ConsumerConfig config) {
    group.gauge("assigned-partitions", "The partitions assigned", fetches::partitionCount);
    group.meter("commit", "commits", commits::read);
    group.meter("penstock-slot-commit", "commits through slots", slotCommits::read);
    group.meanAndMax(
        "commit-latency",
        "milliseconds from a commit to its answer",
        () -> commitNs.read().inMillis());
    if (config.getString("group.id") != null) {
      addOfMember(group, OF_MEMBER);
      addOfMember(group, Membership.isServerAssigned(config) ? List.of() : OF_CLASSIC_MEMBER);
    }
  }

  private void addOfMember(MetricGroup group, List<String> names) {
    for (String name : names) {
      group.gauge(name, "The group member's " + name.replace('-', ' '), () -> ofMember(name));
    }
  }

  /** Before there is a member, what a new one would say. */
  private double ofMember(String name) {
    Metric metric = member.get(name);
    if (metric != null && metric.metricValue() instanceof Number value) {
      return value.doubleValue();
    } else if (name.endsWith("-avg") || name.endsWith("-max")) {
      return Double.NaN;
    }
    return name.endsWith("-ago") ? -1 : 0;
  }

  /** Takes the metrics of the consumer that holds the membership, and those of its connections. */
  void adopt(Map<MetricName, ? extends Metric> ofMember) {
    Map<String, Metric> byName = new HashMap<>();
    ofMember.forEach(
        (name, metric) -> {
          if (name.group().equals(COORDINATOR) || name.group().equals(CONSUMER)) {
            byName.put(name.name(), metric);
          }
        });
    member = byName;
  }

  Map<MetricName, ? extends Metric> all() {
    return metrics.all();
  }

  @Override
  public void close() {
    metrics.close();
  }
}
