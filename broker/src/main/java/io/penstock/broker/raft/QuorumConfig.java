package io.penstock.broker.raft;

import io.penstock.broker.config.HostPort;
import io.penstock.broker.config.NodeSettings;
import io.penstock.broker.config.Settings;
import io.penstock.broker.controller.ControllerConfig;
import io.penstock.broker.metadata.ClusterSettings;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/**
 * This broker's place in the quorum, as its settings give it.
 *
 * @param address the metadata port; null when the broker stands alone and opens none
 * @param seeds {@code controller.quorum.voters}
 */
record QuorumConfig(
    int nodeId,
    @Nullable HostPort address,
    Map<Integer, HostPort> seeds,
    long electionTimeoutNs,
    int snapshotEntries,
    ControllerConfig controller) {
  private static final long MIN_PATIENCE_NS = TimeUnit.SECONDS.toNanos(3);

  static QuorumConfig from(Settings settings) {
    int nodeId = settings.get(NodeSettings.NODE_ID);
    Map<Integer, HostPort> seeds = settings.get(ClusterSettings.VOTERS);
    Optional<HostPort> listener = settings.get(ClusterSettings.CONTROLLER_LISTENER);
    HostPort address = seeds.containsKey(nodeId) ? seeds.get(nodeId) : listener.orElse(null);
    if (seeds.isEmpty() && listener.isPresent()) {
      throw new ConfigException(
          ClusterSettings.CONTROLLER_LISTENER
              + " needs "
              + ClusterSettings.VOTERS
              + " to name the cluster");
    }
    if (!seeds.isEmpty() && address == null) {
      throw new ConfigException(
          "node.id "
              + nodeId
              + " is not in "
              + ClusterSettings.VOTERS
              + "; to join without a vote, set "
              + ClusterSettings.CONTROLLER_LISTENER
              + "=HOST:PORT");
    }
    if (listener.isPresent() && !listener.get().equals(address)) {
      throw new ConfigException(
          ClusterSettings.CONTROLLER_LISTENER
              + " differs from this broker's entry in "
              + ClusterSettings.VOTERS
              + "; leave it unset");
    }
    return new QuorumConfig(
        nodeId,
        address,
        seeds,
        TimeUnit.MILLISECONDS.toNanos(settings.get(ClusterSettings.ELECTION_TIMEOUT_MS)),
        settings.get(ClusterSettings.SNAPSHOT_ENTRIES),
        ControllerConfig.from(settings));
  }

  boolean standsAlone() {
    return address == null;
  }

  long heartbeatIntervalNs() {
    return controller.heartbeatIntervalNs();
  }

  long sessionTimeoutNs() {
    return controller.sessionTimeoutNs();
  }

  /** How long to wait for another broker where no failover is waiting too. */
  long patienceNs() {
    return Math.max(sessionTimeoutNs(), MIN_PATIENCE_NS);
  }

  /** How long a port may take to refuse a connection. */
  long probeTimeoutNs() {
    return 2 * heartbeatIntervalNs();
  }

  /** The wait before a failed call is tried again. */
  long retryNs() {
    return heartbeatIntervalNs() / 8;
  }
}
