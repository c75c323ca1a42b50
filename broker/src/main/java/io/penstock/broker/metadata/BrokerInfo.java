package io.penstock.broker.metadata;

import io.penstock.broker.config.HostPort;
import java.util.Map;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * One run of a broker, as the cluster knows it.
 *
 * @param epoch grows each time the broker starts
 * @param folderId names the data folder, so that a wiped one is noticed; zero once a recovery has
 *     given that folder up
 * @param incarnation names the process, so that a repeated registration is harmless
 * @param endpoints the advertised address of each listener, by the listener's name
 * @param quorumAddress the metadata port; null on a broker that stands alone
 */
public record BrokerInfo(
    int id,
    long epoch,
    Uuid folderId,
    Uuid incarnation,
    Map<String, HostPort> endpoints,
    @Nullable String rack,
    @Nullable HostPort quorumAddress,
    State state) {

  /** Whether a broker may lead and replicate. */
  public enum State {
    /** Starting, stopped or silent. It leads nothing and is hidden from clients. */
    FENCED,
    /** Serving. */
    ACTIVE,
    /** Shutting down. It keeps only the partitions that no other broker can lead. */
    STOPPING
  }

  public BrokerInfo {
    endpoints = Map.copyOf(endpoints);
  }

  public boolean fenced() {
    return state == State.FENCED;
  }

  /** Whether its logs are gone for good, so that no election waits for them. */
  public boolean isGivenUp() {
    return folderId.equals(Uuid.ZERO_UUID);
  }

  public BrokerInfo givenUp() {
    return new BrokerInfo(
        id, epoch, Uuid.ZERO_UUID, incarnation, endpoints, rack, quorumAddress, State.FENCED);
  }

  public BrokerInfo withEpoch(long newEpoch) {
    return new BrokerInfo(
        id, newEpoch, folderId, incarnation, endpoints, rack, quorumAddress, state);
  }

  public BrokerInfo withState(State newState) {
    return new BrokerInfo(
        id, epoch, folderId, incarnation, endpoints, rack, quorumAddress, newState);
  }
}
