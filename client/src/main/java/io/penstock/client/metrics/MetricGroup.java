package io.penstock.client.metrics;

import io.penstock.link.counts.Summary;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.metrics.Gauge;
import org.apache.kafka.common.metrics.Measurable;
import org.apache.kafka.common.metrics.MetricValueProvider;
import org.apache.kafka.common.metrics.Metrics;

/** Metrics with one group and one set of tags, which make one MBean and go away together. */
public final class MetricGroup {
  private final Metrics registry;
  private final String group;
  private final Map<String, String> tags;
  private final ToDoubleFunction<String> extra;
  private final List<MetricName> names = new ArrayList<>();

  MetricGroup(
      Metrics registry, String group, Map<String, String> tags, ToDoubleFunction<String> extra) {
    this.registry = registry;
    this.group = group;
    this.tags = tags;
    this.extra = extra;
  }

  /** A group like this one, whose numbers are each raised by what a function has for their name. */
  MetricGroup adding(ToDoubleFunction<String> more) {
    return new MetricGroup(registry, group, tags, more);
  }

  public void gauge(String name, String description, DoubleSupplier value) {
    DoubleSupplier whole = () -> value.getAsDouble() + extra.applyAsDouble(name);
    if (name.endsWith("-total")) {
      // Micrometer makes no counter of a Measurable, unless it is of one of Kafka's own classes.
      value(name, description, whole::getAsDouble);
    } else {
      add(name, description, (Measurable) (config, nowMs) -> whole.getAsDouble());
    }
  }

  /** Adds NAME-total and NAME-rate. */
  public void meter(String name, String what, Supplier<Summary> values) {
    gauge(name + "-total", "The number of " + what, () -> values.get().total());
    gauge(name + "-rate", "The " + what + " per second", () -> values.get().perSecond());
  }

  /** Adds NAME-avg. */
  public void mean(String name, String what, Supplier<Summary> values) {
    gauge(name + "-avg", "The average " + what, () -> values.get().mean());
  }

  /** Adds NAME-max. */
  public void max(String name, String what, Supplier<Summary> values) {
    gauge(name + "-max", "The most " + what, () -> values.get().max());
  }

  public void meanAndMax(String name, String what, Supplier<Summary> values) {
    mean(name, what, values);
    max(name, what, values);
  }

  <T> void value(String name, String description, Supplier<T> value) {
    add(name, description, (Gauge<T>) (config, nowMs) -> value.get());
  }

  private void add(String name, String description, MetricValueProvider<?> value) {
    var fullName = new MetricName(name, group, description, tags);
    if (registry.metric(fullName) == null) { // Topics a.b and a_b share a tag.
      registry.addMetric(fullName, value);
      names.add(fullName);
    }
  }

  public void remove() {
    names.forEach(registry::removeMetric);
    names.clear();
  }
}
