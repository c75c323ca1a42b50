package io.penstock.broker.controller;

import io.penstock.broker.config.Settings;
import io.penstock.broker.metadata.ClusterSettings;
import java.time.Duration;
import org.apache.kafka.common.config.ConfigException;

/**
 * The settings that decisions depend on.
 *
 * @param rebalanceIntervalNs how often leadership returns to preferred replicas; zero for never
 */
public record ControllerConfig(
    long heartbeatIntervalNs,
    long sessionTimeoutNs,
    long rebalanceIntervalNs,
    int defaultPartitions,
    Replication replication,
    int maxPartitions) {

  public static ControllerConfig from(Settings settings) {
    int heartbeatMs = settings.get(ClusterSettings.HEARTBEAT_INTERVAL_MS);
    int sessionMs = settings.get(ClusterSettings.SESSION_TIMEOUT_MS);
    if (sessionMs < 3 * heartbeatMs) {
      throw new ConfigException(
          ClusterSettings.SESSION_TIMEOUT_MS
              + " must be at least three times "
              + ClusterSettings.HEARTBEAT_INTERVAL_MS);
    }
    int rebalanceSeconds =
        settings.get(ClusterSettings.AUTO_LEADER_REBALANCE)
            ? settings.get(ClusterSettings.LEADER_REBALANCE_SECONDS)
            : 0;
    return new ControllerConfig(
        Duration.ofMillis(heartbeatMs).toNanos(),
        Duration.ofMillis(sessionMs).toNanos(),
        Duration.ofSeconds(rebalanceSeconds).toNanos(),
        settings.get(ClusterSettings.NUM_PARTITIONS),
        Replication.from(settings),
        settings.get(ClusterSettings.MAX_PARTITIONS));
  }

  /** How often to call {@link Controller#tick}. A much longer gap counts as a pause. */
  public long tickIntervalNs() {
    return heartbeatIntervalNs / 4;
  }
}
