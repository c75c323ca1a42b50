package io.penstock.client.share;

import io.penstock.client.metrics.ClientMetrics;
import io.penstock.client.metrics.Consumption;
import io.penstock.client.metrics.MetricGroup;
import io.penstock.client.metrics.NetworkMetrics;
import io.penstock.client.metrics.PollMetrics;
import io.penstock.client.runtime.ClientRuntime;
import io.penstock.link.counts.Sampling;
import io.penstock.link.counts.Tally;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;

/** Kafka's share consumer metrics, under its names. The worker's thread counts. */
final class WorkerMetrics implements AutoCloseable {
  private static final String CONSUMER = "consumer-share-metrics";

  final PollMetrics polls;

  private final ClientMetrics metrics;
  private final Consumption consumed;
  private final Tally answered;
  private final Tally failed;

  WorkerMetrics(
      ConsumerConfig config, ClientRuntime runtime, ShareEngine engine, Heartbeats heartbeats) {
    Sampling sampling = runtime.links().sampling();
    consumed = new Consumption(sampling);
    answered = new Tally(sampling);
    failed = new Tally(sampling);
    metrics = new ClientMetrics(config, "kafka.consumer", runtime.metadata());
    polls = new PollMetrics(metrics.group(CONSUMER), sampling);

    var network = new NetworkMetrics(runtime.sockets(), engine.oneSided());
    network.publish(metrics, "consumer", polls.waitNs(), name -> 0);
    metrics.addTransports(CONSUMER, runtime.links());
    addFetches(metrics.group("consumer-share-fetch-manager-metrics"), network);
    addGroup(metrics.group("consumer-share-coordinator-metrics"), heartbeats);
    metrics.start();
  }

  private void addFetches(MetricGroup group, NetworkMetrics network) {
    consumed.publish(group);
    group.max("records-per-request", "records in a poll", consumed.records()::read);
    group.meter("fetch", "asks for records", () -> network.sum(peer -> peer.exchanges));
    network.addFetchTimes(group);
    group.meter("acknowledgements-send", "offsets acknowledged", answered::read);
    group.meter("acknowledgements-error", "acknowledgements that failed", failed::read);
  }

  private static void addGroup(MetricGroup group, Heartbeats heartbeats) {
    group.meter("heartbeat", "heartbeats", heartbeats.sent::read);
    group.max(
        "heartbeat-response-time",
        "milliseconds from a heartbeat to its answer",
        () -> heartbeats.responseNs.read().inMillis());
    group.gauge(
        "last-heartbeat-seconds-ago",
        "The seconds since the last heartbeat, or -1",
        heartbeats::secondsSinceLast);
    Tally changes = heartbeats.assignments;
    group.gauge("rebalance-total", "The number of new assignments", () -> changes.read().total());
    group.gauge(
        "rebalance-rate-per-hour",
        "The new assignments per hour",
        () -> changes.read().perSecond() * 3600);
  }

  void onRecords(int count, long sizeBytes, long nowNs) {
    consumed.add(count, sizeBytes);
    consumed.endPoll(nowNs);
  }

  void onSent(Answer answer, long nowNs) {
    answered.add(nowNs, (double) answer.offsetCount());
  }

  void onFailed(Answer answer) {
    failed.add(System.nanoTime(), (double) answer.offsetCount());
  }

  Map<MetricName, ? extends Metric> all() {
    return metrics.all();
  }

  @Override
  public void close() {
    metrics.close();
  }
}
