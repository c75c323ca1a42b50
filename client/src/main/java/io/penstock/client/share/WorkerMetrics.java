package io.penstock.client.share;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.penstock.client.metrics.ClientMetrics;
import io.penstock.link.Links;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;

/** Kafka's main share consumer metrics, under its names. The worker's thread writes the totals. */
final class WorkerMetrics implements AutoCloseable {
  private static final String CONSUMER = "consumer-share-metrics";
  private static final String FETCH = "consumer-share-fetch-manager-metrics";
  private static final String COORDINATOR = "consumer-share-coordinator-metrics";

  private final ClientMetrics metrics;
  private final AtomicLong records = new AtomicLong();
  private final AtomicLong bytes = new AtomicLong();
  private final AtomicLong asks = new AtomicLong();
  private final AtomicLong answered = new AtomicLong();
  private final AtomicLong failed = new AtomicLong();
  private final AtomicLong lastPollNs = new AtomicLong(System.nanoTime());

  WorkerMetrics(ConsumerConfig config, Links links, ShareEngine engine, Heartbeats heartbeats) {
    metrics = new ClientMetrics(config, "kafka.consumer");
    metrics.meter(FETCH, "records-consumed", "records returned", records::get);
    metrics.meter(FETCH, "bytes-consumed", "bytes of keys and values returned", bytes::get);
    metrics.meter(FETCH, "fetch", "asks for records, on any transport", asks::get);
    metrics.meter(FETCH, "acknowledgements-send", "offsets acknowledged", answered::get);
    metrics.meter(FETCH, "acknowledgements-error", "acknowledgements that failed", failed::get);
    metrics.add(
        FETCH,
        "records-per-request-avg",
        "The records for each ask",
        metrics.ratio(records::get, asks::get));
    metrics.add(
        FETCH, "fetch-size-avg", "The bytes for each ask", metrics.ratio(bytes::get, asks::get));
    metrics.meter(COORDINATOR, "heartbeat", "heartbeats", heartbeats::sent);
    metrics.add(
        CONSUMER,
        "last-poll-seconds-ago",
        "The seconds since poll last looked for records",
        (unused, nowMs) -> NANOSECONDS.toSeconds(System.nanoTime() - lastPollNs.get()));
    metrics.addTransports(CONSUMER, links, engine::transports);
  }

  void onPoll(long nowNs) {
    lastPollNs.lazySet(nowNs);
  }

  void onAsks(int count) {
    add(asks, count);
  }

  void onRecords(int count, long sizeBytes) {
    add(records, count);
    add(bytes, sizeBytes);
  }

  void onSent(Answer answer) {
    add(answered, answer.offsetCount());
  }

  void onFailed(Answer answer) {
    add(failed, answer.offsetCount());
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
