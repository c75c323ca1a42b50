package io.penstock.client.produce;

import io.penstock.client.Transport;
import io.penstock.client.link.Links;
import io.penstock.client.write.WriteCounts;
import io.penstock.client.write.WriteEngine;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.DoubleSupplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.metrics.Gauge;
import org.apache.kafka.common.metrics.JmxReporter;
import org.apache.kafka.common.metrics.KafkaMetricsContext;
import org.apache.kafka.common.metrics.Measurable;
import org.apache.kafka.common.metrics.MetricConfig;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.metrics.MetricsReporter;

/**
 * Kafka's main producer metrics, under its names. They are worked out from the engine's totals when
 * they are read, so they cost a send nothing.
 */
public final class ProducerMetrics implements AutoCloseable {
  private static final String GROUP = "producer-metrics";

  private final Metrics metrics;
  private final Dispatcher dispatcher;
  private final long windowMs;
  private final LongAdder refused = new LongAdder();

  public ProducerMetrics(ProducerConfig config, Dispatcher dispatcher, Links links) {
    String clientId = config.getString("client.id");
    this.dispatcher = dispatcher;
    this.windowMs = config.getLong("metrics.sample.window.ms");
    this.metrics = new Metrics(new MetricConfig().tags(Map.of("client-id", clientId)));
    addReporters(config, clientId);

    DoubleSupplier batches = count(WriteCounts::batchesSent);
    DoubleSupplier records = count(WriteCounts::recordsSent);
    DoubleSupplier bytes = count(WriteCounts::bytesSent);
    DoubleSupplier failed = count(WriteCounts::recordsFailed);
    meter("record-send", "records sent", records);
    meter("record-retry", "records sent again", count(WriteCounts::recordsRetried));
    meter("record-error", "records that failed", () -> failed.getAsDouble() + refused.sum());
    meter("outgoing-byte", "bytes of batches sent", bytes);
    meter("request", "batches sent", batches);
    add("batch-size-avg", "The average bytes in a batch", new Ratio(bytes, batches));
    add("records-per-request-avg", "The average records in a batch", new Ratio(records, batches));
    add("record-size-avg", "The average bytes sent for a record", new Ratio(bytes, records));
    add(
        "request-latency-avg",
        "The average milliseconds from sending a batch to taking its answer",
        new Ratio(count(counts -> counts.latencyNs() / 1e6), count(WriteCounts::batchesAnswered)));
    add("buffer-total-bytes", "buffer.memory", (_, _) -> config.getLong("buffer.memory"));
    add(
        "buffer-available-bytes",
        "The part of buffer.memory that is free",
        (_, _) -> dispatcher.read(WriteEngine::availableBytes));
    add(
        "penstock-fallback-total",
        "The number of times that a faster transport was passed over or left",
        (_, _) -> links.fallbacks().values().stream().mapToLong(Long::longValue).sum());
    Gauge<String> transports = (_, _) -> transports();
    metrics.addMetric(
        metrics.metricName("penstock-transport", GROUP, "The transports in use"), transports);
  }

  private void addReporters(ProducerConfig config, String clientId) {
    Map<String, Object> overrides = Map.of("client.id", clientId);
    List<MetricsReporter> reporters =
        new ArrayList<>(
            config.getConfiguredInstances("metric.reporters", MetricsReporter.class, overrides));
    // In kafka-clients 3.9 JMX has a setting of its own; from 4.0 it is in the list by default.
    if (Boolean.TRUE.equals(config.values().get("auto.include.jmx.reporter"))
        && reporters.stream().noneMatch(JmxReporter.class::isInstance)) {
      JmxReporter jmx = new JmxReporter();
      jmx.configure(config.originals(overrides));
      reporters.add(jmx);
    }
    var context =
        new KafkaMetricsContext("kafka.producer", config.originalsWithPrefix("metrics.context."));
    for (MetricsReporter reporter : reporters) {
      reporter.contextChange(context);
      metrics.addReporter(reporter);
    }
  }

  private DoubleSupplier count(ToDoubleFunction<WriteCounts> field) {
    return () -> dispatcher.read(engine -> field.applyAsDouble(engine.counts()));
  }

  private void meter(String name, String what, DoubleSupplier total) {
    add(name + "-total", "The number of " + what, (_, _) -> total.getAsDouble());
    add(
        name + "-rate",
        "The " + what + " per second",
        new Ratio(total, () -> System.nanoTime() / 1e9));
  }

  private void add(String name, String description, Measurable value) {
    metrics.addMetric(metrics.metricName(name, GROUP, description), value);
  }

  private String transports() {
    return dispatcher.read(WriteEngine::transports).values().stream()
        .distinct()
        .sorted()
        .map(Transport::toString)
        .collect(Collectors.joining(","));
  }

  /** Counts a record that never reached a batch. */
  public void onRefused() {
    refused.increment();
  }

  public Map<MetricName, ? extends Metric> all() {
    return Collections.unmodifiableMap(metrics.metrics());
  }

  @Override
  public void close() {
    metrics.close();
  }

  /** The growth of one total over that of another, since a reading at least a window ago. */
  private final class Ratio implements Measurable {
    private record Reading(double top, double bottom, long timeMs) {}

    private final DoubleSupplier top;
    private final DoubleSupplier bottom;
    private Reading older;
    private Reading newer;

    Ratio(DoubleSupplier top, DoubleSupplier bottom) {
      this.top = top;
      this.bottom = bottom;
      this.older = new Reading(top.getAsDouble(), bottom.getAsDouble(), System.currentTimeMillis());
      this.newer = older;
    }

    @Override
    public synchronized double measure(MetricConfig config, long nowMs) {
      Reading now = new Reading(top.getAsDouble(), bottom.getAsDouble(), nowMs);
      if (nowMs - newer.timeMs() >= windowMs) {
        older = newer;
        newer = now;
      }
      return (now.top() - older.top()) / (now.bottom() - older.bottom());
    }
  }
}
