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
    if (!settings.isSet(ClusterSettings.SESSION_TIMEOUT_MS)) {
      // A lease has to outlast an election.
      int electionMs = settings.get(ClusterSettings.ELECTION_TIMEOUT_MS);
      sessionMs = Math.max(sessionMs, Math.max(3 * heartbeatMs, 3 * electionMs / 2));
    }
    if (sessionMs < 3 * heartbeatMs) {
      throw new ConfigException(
          ClusterSettings.SESSION_TIMEOUT_MS
              + " must be at least three times "
              + ClusterSettings.HEARTBEAT_INTERVAL_MS);
    }
    if (settings.get(ClusterSettings.VOTERS).isEmpty()
        && !settings.isSet(ClusterSettings.HEARTBEAT_INTERVAL_MS)
        && !settings.isSet(ClusterSettings.SESSION_TIMEOUT_MS)) {
      // Nobody could take over from a broker that stands alone, so it need not hurry.
      heartbeatMs *= 2;
      sessionMs *= 2;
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
