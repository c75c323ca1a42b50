package io.penstock.client.metrics;

import io.penstock.link.network.Daemons;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.common.ClusterResource;
import org.apache.kafka.common.ClusterResourceListener;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.metrics.JmxReporter;
import org.apache.kafka.common.metrics.KafkaMetric;
import org.apache.kafka.common.metrics.KafkaMetricsContext;
import org.apache.kafka.common.metrics.MetricsContext;
import org.apache.kafka.common.metrics.MetricsReporter;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Passes changes on to {@code metric.reporters}, on a thread that lasts while there are any.
 * Metrics come and go under the producer's lock, on the network thread and inside a poll. None of
 * those can wait for an application's code, or for JMX to take thousands of partitions.
 */
final class Reporters implements MetricsReporter {
  private static final Logger LOG = LoggerFactory.getLogger(Reporters.class);

  private final List<MetricsReporter> all;
  private final MetricsContext context;

  /** Held while reporters are called, so that they hear of one change at a time, in order. */
  private final Object telling = new Object();

  // Guarded by this object's lock. A metric that goes before it was told of is never told of, so
  // a reporter that hangs leaves no more here than the metrics that it knows and those that exist.
  private final Set<KafkaMetric> added = new LinkedHashSet<>();
  private final Queue<KafkaMetric> removed = new ArrayDeque<>();
  private String clusterId = "";
  private boolean clusterIsNews;

  /** Whether someone will tell of a change. At first that is the client's constructor. */
  private boolean attended = true;

  private boolean closed;

  Reporters(AbstractConfig config, String namespace) {
    context = new KafkaMetricsContext(namespace, config.originalsWithPrefix("metrics.context."));
    Map<String, Object> id = Map.of("client.id", config.getString("client.id"));
    all =
        new ArrayList<>(
            config.getConfiguredInstances("metric.reporters", MetricsReporter.class, id));
    // In kafka-clients 3.9 JMX has a setting of its own; from 4.0 it is in the list by default.
    if (Boolean.TRUE.equals(config.values().get("auto.include.jmx.reporter"))
        && all.stream().noneMatch(JmxReporter.class::isInstance)) {
      JmxReporter jmx = new JmxReporter();
      jmx.configure(config.originals(id));
      all.add(jmx);
    }
  }

  @Override
  public void configure(Map<String, ?> configs) {}

  /** A reporter that throws here fails the client's constructor. Later ones are only logged. */
  @Override
  public void init(List<KafkaMetric> metrics) {
    for (MetricsReporter reporter : all) {
      reporter.contextChange(context);
      reporter.init(metrics);
    }
  }

  @Override
  public synchronized void metricChange(KafkaMetric metric) {
    added.add(metric);
    tellSoon();
  }

  @Override
  public synchronized void metricRemoval(KafkaMetric metric) {
    if (!added.remove(metric)) {
      removed.add(metric);
      tellSoon();
    }
  }

  synchronized void onCluster(String id) {
    if (!id.equals(clusterId)) {
      clusterId = id;
      clusterIsNews = all.stream().anyMatch(ClusterResourceListener.class::isInstance);
      if (clusterIsNews) {
        tellSoon();
      }
    }
  }

  private void tellSoon() {
    if (!attended) {
      attended = true;
      Daemons.start("penstock-reporters", this::tell);
    }
  }

  /** Returns once the reporters have heard of every change so far. */
  void tell() {
    synchronized (telling) {
      for (Consumer<MetricsReporter> change; (change = nextChange()) != null; ) {
        tellEach(change);
      }
    }
  }

  /** Removals come first, since a new metric may have the name of an old one. */
  private synchronized @Nullable Consumer<MetricsReporter> nextChange() {
    if (closed) {
      return null;
    } else if (!removed.isEmpty()) {
      KafkaMetric metric = removed.remove();
      return reporter -> reporter.metricRemoval(metric);
    } else if (!added.isEmpty()) {
      Iterator<KafkaMetric> oldest = added.iterator();
      KafkaMetric metric = oldest.next();
      oldest.remove();
      return reporter -> reporter.metricChange(metric);
    } else if (clusterIsNews) {
      clusterIsNews = false;
      var cluster = new ClusterResource(clusterId);
      return reporter -> {
        if (reporter instanceof ClusterResourceListener listener) {
          listener.onUpdate(cluster);
        }
      };
    }
    attended = false;
    return null;
  }

  private void tellEach(Consumer<MetricsReporter> change) {
    for (MetricsReporter reporter : all) {
      try {
        change.accept(reporter);
      } catch (Exception | LinkageError e) {
        LOG.error("The metrics reporter {} failed", reporter.getClass().getName(), e);
      }
    }
  }

  @Override
  public void close() {
    synchronized (telling) {
      tell();
      synchronized (this) {
        closed = true;
        attended = true;
      }
      tellEach(MetricsReporter::close);
      all.clear();
    }
  }
}
