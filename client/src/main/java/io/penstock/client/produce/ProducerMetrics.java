package io.penstock.client.produce;

import io.penstock.client.metrics.ClientMetrics;
import io.penstock.client.write.WriteCounts;
import io.penstock.client.write.WriteEngine;
import io.penstock.link.Links;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.DoubleSupplier;
import java.util.function.ToDoubleFunction;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.metrics.Measurable;

/**
 * Kafka's main producer metrics, under its names. They are worked out from the engine's totals when
 * they are read, so they cost a send nothing.
 */
public final class ProducerMetrics implements AutoCloseable {
  private static final String GROUP = "producer-metrics";

  private final ClientMetrics metrics;
  private final Dispatcher dispatcher;
  private final LongAdder refused = new LongAdder();

  public ProducerMetrics(ProducerConfig config, Dispatcher dispatcher, Links links) {
    this.dispatcher = dispatcher;
    this.metrics = new ClientMetrics(config, "kafka.producer");

    DoubleSupplier batches = count(WriteCounts::batchesSent);
    DoubleSupplier records = count(WriteCounts::recordsSent);
    DoubleSupplier bytes = count(WriteCounts::bytesSent);
    DoubleSupplier failed = count(WriteCounts::recordsFailed);
    meter("record-send", "records sent", records);
    meter("record-retry", "records sent again", count(WriteCounts::recordsRetried));
    meter("record-error", "records that failed", () -> failed.getAsDouble() + refused.sum());
    meter("outgoing-byte", "bytes of batches sent", bytes);
    meter("request", "batches sent", batches);
    add("batch-size-avg", "The average bytes in a batch", metrics.ratio(bytes, batches));
    add(
        "records-per-request-avg",
        "The average records in a batch",
        metrics.ratio(records, batches));
    add("record-size-avg", "The average bytes sent for a record", metrics.ratio(bytes, records));
    add(
        "request-latency-avg",
        "The average milliseconds from sending a batch to taking its answer",
        metrics.ratio(
            count(counts -> counts.latencyNs() / 1e6), count(WriteCounts::batchesAnswered)));
    add("buffer-total-bytes", "buffer.memory", (unused, nowMs) -> config.getLong("buffer.memory"));
    add(
        "buffer-available-bytes",
        "The part of buffer.memory that is free",
        (unused, nowMs) -> dispatcher.read(WriteEngine::availableBytes));
    metrics.addTransports(GROUP, links, () -> dispatcher.read(WriteEngine::transports).values());
  }

  private DoubleSupplier count(ToDoubleFunction<WriteCounts> field) {
    return () -> dispatcher.read(engine -> field.applyAsDouble(engine.counts()));
  }

  private void meter(String name, String what, DoubleSupplier total) {
    metrics.meter(GROUP, name, what, total);
  }

  private void add(String name, String description, Measurable value) {
    metrics.add(GROUP, name, description, value);
  }

  /** A total of the nanoseconds spent in one of the producer's methods, for it to add to. */
  LongAdder timer(String name, String method) {
    var spentNs = new LongAdder();
    add(
        name + "-time-ns-total",
        "The nanoseconds spent in " + method,
        (unused, nowMs) -> spentNs.sum());
    return spentNs;
  }

  /** Counts a record that never reached a batch. */
  public void onRefused() {
    refused.increment();
  }

  public Map<MetricName, ? extends Metric> all() {
    return metrics.all();
  }

  @Override
  public void close() {
    metrics.close();
  }
}
