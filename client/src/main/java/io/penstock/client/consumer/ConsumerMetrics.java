package io.penstock.client.consumer;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.penstock.client.metrics.ClientMetrics;
import io.penstock.link.Links;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;

/** Kafka's main consumer metrics, under its names. The consumer's thread writes the totals. */
final class ConsumerMetrics implements AutoCloseable {
  private static final String CONSUMER = "consumer-metrics";
  private static final String FETCH = "consumer-fetch-manager-metrics";
  private static final String COORDINATOR = "consumer-coordinator-metrics";
  private static final long PUBLISH_INTERVAL_NS = MILLISECONDS.toNanos(100);

  private final ClientMetrics metrics;
  private final AtomicLong records = new AtomicLong();
  private final AtomicLong bytes = new AtomicLong();
  private final AtomicLong commits = new AtomicLong();
  private final AtomicLong slotCommits = new AtomicLong();
  private final AtomicLong lastPollNs = new AtomicLong(System.nanoTime());
  private final Map<AssignedPartition, MetricName> lags = new HashMap<>();
  private volatile List<AssignedPartition> partitions = List.of();

  /** The partitions whose published figures may be out of date. */
  private final List<AssignedPartition> stale = new ArrayList<>();

  private long publishedNs;

  ConsumerMetrics(ConsumerConfig config, Links links) {
    metrics = new ClientMetrics(config, "kafka.consumer");
    metrics.meter(FETCH, "records-consumed", "records returned", records::get);
    metrics.meter(FETCH, "bytes-consumed", "bytes of keys and values returned", bytes::get);
    metrics.add(
        FETCH, "records-lag-max", "The greatest lag of a partition", (unused, nowMs) -> maxLag());
    metrics.meter(COORDINATOR, "commit", "commits", commits::get);
    metrics.meter(COORDINATOR, "penstock-slot-commit", "commits through slots", slotCommits::get);
    metrics.add(
        COORDINATOR,
        "assigned-partitions",
        "The partitions assigned",
        (unused, nowMs) -> partitions.size());
    metrics.add(
        CONSUMER,
        "last-poll-seconds-ago",
        "The seconds since poll last looked for records",
        (unused, nowMs) -> NANOSECONDS.toSeconds(System.nanoTime() - lastPollNs.get()));
    metrics.addTransports(
        CONSUMER,
        links,
        () ->
            partitions.stream()
                .flatMap(partition -> Stream.ofNullable(partition.publishedTransport()))
                .toList());
  }

  private double maxLag() {
    return partitions.stream()
        .mapToDouble(AssignedPartition::publishedLag)
        .filter(lag -> lag >= 0)
        .max()
        .orElse(Double.NaN);
  }

  /** Shows the join, heartbeat and rebalance metrics of the consumer that holds the membership. */
  void adopt(Map<MetricName, ? extends Metric> ofMember) {
    ofMember.forEach(
        (name, metric) -> {
          if (name.group().equals(COORDINATOR)
              && !name.name().startsWith("commit")
              && !metrics.all().containsKey(name)
              && metric.metricValue() instanceof Number) {
            metrics.add(
                COORDINATOR,
                name.name(),
                name.description(),
                (unused, nowMs) -> ((Number) metric.metricValue()).doubleValue());
          }
        });
  }

  void onAssignment(List<AssignedPartition> assigned) {
    partitions = assigned;
    Set<AssignedPartition> gone = new HashSet<>(lags.keySet());
    assigned.forEach(gone::remove);
    gone.forEach(partition -> metrics.remove(requireNonNull(lags.remove(partition))));
    assigned.forEach(partition -> lags.computeIfAbsent(partition, this::addLag));
  }

  private MetricName addLag(AssignedPartition partition) {
    return metrics.add(
        FETCH,
        "records-lag",
        "The latest lag of the partition",
        (unused, nowMs) -> partition.publishedLag(),
        "topic",
        partition.name().topic(),
        "partition",
        Integer.toString(partition.name().partition()));
  }

  /** Refreshes the copies that other threads read, if they are old or the poll is about to idle. */
  void onPoll(long nowNs, boolean idle) {
    lastPollNs.lazySet(nowNs);
    if (idle || nowNs - publishedNs >= PUBLISH_INTERVAL_NS) {
      publishedNs = nowNs;
      stale.forEach(AssignedPartition::publish);
      stale.clear();
    }
  }

  void onTurn(AssignedPartition partition) {
    if (partition.markStale()) {
      stale.add(partition);
    }
  }

  void onRecords(int count, long sizeBytes) {
    add(records, count);
    add(bytes, sizeBytes);
  }

  void onCommit() {
    add(commits, 1);
  }

  void onSlotCommit() {
    add(slotCommits, 1);
  }

  /** With one writer, a total needs no atomic update. */
  private static void add(AtomicLong total, long amount) {
    total.lazySet(total.getPlain() + amount);
  }

  Map<MetricName, ? extends Metric> all() {
    return metrics.all();
  }

  @Override
  public void close() {
    metrics.close();
  }
}
