package io.penstock.client.metrics;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.client.cluster.Metadata;
import io.penstock.link.Links;
import io.penstock.link.Transport;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.metrics.MetricConfig;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.metrics.Sensor;

/** One client's metrics and their reporters. Safe for any thread. */
public final class ClientMetrics implements AutoCloseable {
  private final String clientId;
  private final Metrics registry;
  private final Reporters reporters;
  private final AppInfo appInfo = new AppInfo();

  /** The namespace is the JMX domain, such as {@code kafka.producer}. */
  public ClientMetrics(AbstractConfig config, String namespace, Metadata metadata) {
    clientId = config.getString("client.id");
    registry =
        new Metrics(
            new MetricConfig()
                .tags(Map.of("client-id", clientId))
                .samples(config.getInt("metrics.num.samples"))
                .timeWindow(config.getLong("metrics.sample.window.ms"), MILLISECONDS)
                .recordLevel(
                    Sensor.RecordingLevel.forName(config.getString("metrics.recording.level"))));
    reporters = new Reporters(config, namespace);
    try {
      registry.addReporter(reporters);
    } catch (RuntimeException e) {
      reporters.close();
      throw e;
    }
    appInfo.publish(group("app-info"), namespace, clientId);
    metadata.addListener(() -> reporters.onCluster(metadata.view().clusterId()));
  }

  /** Tags are keys and values in turn. */
  public MetricGroup group(String name, String... tags) {
    Map<String, String> all = new LinkedHashMap<>();
    all.put("client-id", clientId);
    for (int i = 0; i < tags.length; i += 2) {
      all.put(tags[i], tags[i + 1]);
    }
    return new MetricGroup(registry, name, all, metric -> 0);
  }

  /** Adds the metrics that Kafka's clients lack: the transports in use, and fallbacks. */
  public void addTransports(String groupName, Links links) {
    MetricGroup group = group(groupName);
    group.gauge(
        "penstock-fallback-total",
        "The number of times that a faster transport was passed over or left",
        () -> (double) links.fallbacks().values().stream().mapToLong(Long::longValue).sum());
    group.value(
        "penstock-transport",
        "The transports in use",
        () ->
            links.transports().stream()
                .distinct()
                .sorted()
                .map(Transport::toString)
                .collect(Collectors.joining(",")));
    // Micrometer and Prometheus take only numbers.
    for (Transport transport : Transport.values()) {
      group(groupName, "transport", transport.toString())
          .gauge(
              "penstock-links",
              "The brokers that are reached by this transport",
              () -> Collections.frequency(links.transports(), transport));
    }
  }

  /** Ends the client's construction. The reporters then know of every metric so far. */
  public void start() {
    reporters.tell();
  }

  public Map<MetricName, ? extends Metric> all() {
    return Collections.unmodifiableMap(registry.metrics());
  }

  @Override
  public void close() {
    reporters.close();
    appInfo.close();
  }
}
