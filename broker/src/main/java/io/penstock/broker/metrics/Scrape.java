package io.penstock.broker.metrics;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Tags;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.HexFormat;
import java.util.Locale;
import java.util.regex.Pattern;
import org.apache.kafka.common.TopicPartition;

/**
 * The values of one scrape. Each has a registry of its own, so a series goes with its topic or its
 * group, and nothing has to remember to remove it.
 */
final class Scrape {
  static final String PREFIX = "penstock_";

  /** What could steer a terminal or end a line, and a backslash that would pass for its escape. */
  private static final Pattern UNPRINTABLE =
      Pattern.compile("[\\p{Cc}\\x{2028}-\\x{202e}\\x{2066}-\\x{2069}]|\\\\(?=u)");

  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

  void gauge(String name, String help, long value) {
    gauge(name, help, Tags.empty(), value);
  }

  void gauge(String name, String help, Tags labels, long value) {
    Gauge.builder(PREFIX + name, () -> value).description(help).tags(labels).register(registry);
  }

  /** Prometheus sees the name with {@code _total} after it. */
  void counter(String name, String help, Tags labels, long value) {
    fractionalCounter(name, help, labels, (double) value);
  }

  void fractionalCounter(String name, String help, Tags labels, double value) {
    FunctionCounter.builder(PREFIX + name, registry, _ -> value)
        .description(help)
        .tags(labels)
        .register(registry);
  }

  String text() {
    return registry.scrape();
  }

  static Tags labels(TopicPartition partition) {
    return Tags.of(
        "topic", partition.topic(), "partition", Integer.toString(partition.partition()));
  }

  static Tags label(String name, Enum<?> value) {
    return Tags.of(name, value.name().toLowerCase(Locale.ROOT));
  }

  /** A label for text that a client chose. Different texts stay different. */
  static Tags label(String name, String text) {
    return Tags.of(
        name,
        UNPRINTABLE
            .matcher(text)
            .replaceAll(found -> "\\\\u" + HexFormat.of().toHexDigits(found.group().charAt(0))));
  }
}
