package io.penstock.client.metrics;

import io.penstock.link.Links;
import io.penstock.link.Transport;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.metrics.Gauge;
import org.apache.kafka.common.metrics.JmxReporter;
import org.apache.kafka.common.metrics.KafkaMetricsContext;
import org.apache.kafka.common.metrics.Measurable;
import org.apache.kafka.common.metrics.MetricConfig;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.metrics.MetricsReporter;

/**
 * One client's metrics and their reporters. Each is worked out from totals when it is read, so it
 * costs the hot path nothing.
 */
public final class ClientMetrics implements AutoCloseable {
  private final Metrics metrics;
  private final long windowMs;

  /** The namespace is the JMX domain, such as {@code kafka.producer}. */
  public ClientMetrics(AbstractConfig config, String namespace) {
    String clientId = config.getString("client.id");
    windowMs = config.getLong("metrics.sample.window.ms");
    metrics = new Metrics(new MetricConfig().tags(Map.of("client-id", clientId)));
    var context =
        new KafkaMetricsContext(namespace, config.originalsWithPrefix("metrics.context."));
    for (MetricsReporter reporter : reporters(config, Map.of("client.id", clientId))) {
      reporter.contextChange(context);
      metrics.addReporter(reporter);
    }
  }

  private static List<MetricsReporter> reporters(
      AbstractConfig config, Map<String, Object> overrides) {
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
    return reporters;
  }

  /** Adds NAME-total and NAME-rate. */
  public void meter(String group, String name, String what, DoubleSupplier total) {
    add(group, name + "-total", "The number of " + what, (unused, nowMs) -> total.getAsDouble());
    add(
        group,
        name + "-rate",
        "The " + what + " per second",
        ratio(total, () -> System.nanoTime() / 1e9));
  }

  /** Tags are keys and values in turn. */
  public MetricName add(
      String group, String name, String description, Measurable value, String... tags) {
    MetricName fullName = metrics.metricName(name, group, description, tags);
    metrics.addMetric(fullName, value);
    return fullName;
  }

  public void remove(MetricName name) {
    metrics.removeMetric(name);
  }

  /** Adds the metrics that Kafka's clients lack: the transports in use, and fallbacks. */
  public void addTransports(String group, Links links, Supplier<Collection<Transport>> inUse) {
    add(
        group,
        "penstock-fallback-total",
        "The number of times that a faster transport was passed over or left",
        (unused, nowMs) -> links.fallbacks().values().stream().mapToLong(Long::longValue).sum());
    Gauge<String> names =
        (unused, nowMs) ->
            inUse.get().stream()
                .distinct()
                .sorted()
                .map(Transport::toString)
                .collect(Collectors.joining(","));
    metrics.addMetric(
        metrics.metricName("penstock-transport", group, "The transports in use"), names);
  }

  /** The growth of one total over that of another, since a reading at least a window ago. */
  public Measurable ratio(DoubleSupplier top, DoubleSupplier bottom) {
    return new Ratio(top, bottom);
  }

  public Map<MetricName, ? extends Metric> all() {
    return Collections.unmodifiableMap(metrics.metrics());
  }

  @Override
  public void close() {
    metrics.close();
  }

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
