package io.penstock.client.runtime;

import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.ClusterResource;
import org.apache.kafka.common.ClusterResourceListener;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The application's objects that a producer or consumer takes on while it is being made. */
public final class OwnedPlugins implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(OwnedPlugins.class);

  private final List<AutoCloseable> all = new ArrayList<>();

  public <T extends AutoCloseable> T own(T plugin) {
    all.add(plugin);
    return plugin;
  }

  /** Tells those that listen for it which cluster this is. */
  public void announce(String clusterId) {
    for (AutoCloseable plugin : all) {
      if (plugin instanceof ClusterResourceListener listener) {
        listener.onUpdate(new ClusterResource(clusterId));
      }
    }
  }

  /** One that throws is logged, and the rest are still closed. */
  @Override
  public void close() {
    for (AutoCloseable plugin : all) {
      try {
        plugin.close();
      } catch (Exception e) {
        LOG.warn("Could not close {}", plugin.getClass().getName(), e);
      }
    }
    all.clear();
  }
}
