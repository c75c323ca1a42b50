package io.penstock.broker.follower;

import io.penstock.broker.config.HostPort;
import io.penstock.broker.config.Settings;
import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.onesided.OneSidedSettings;
import io.penstock.broker.partition.Donors;
import io.penstock.broker.partition.FollowedLog;
import io.penstock.broker.partition.PartitionSettings;
import io.penstock.link.Fallback;
import io.penstock.link.FeedRequest;
import io.penstock.link.Transport;
import io.penstock.link.config.ClientSettings;
import io.penstock.link.wire.FetchApi;
import io.penstock.rdma.RdmaSettings;
import io.penstock.storage.Donor;
import io.penstock.storage.Excerpt;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** All the copying that this broker does from others. Safe for any thread. */
public final class Followers implements Donors, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Followers.class);

  private final MetadataView metadata;
  private final String listenerName;
  private final Map<String, Object> clientSettings;
  private final List<Transport> transports;
  private final long spinNs;
  private final ReplicationThrottles throttles;
  private final Map<Integer, LeaderCopier> byLeader = new HashMap<>();
  private boolean closed;

  /** Opened on first use, which a broker that stands alone never makes. */
  private @Nullable Peers peers;

  /**
   * Reaches each leader on its listener of the given name, by the fastest transport that works.
   *
   * @param security Kafka's client settings for TLS and SASL on that listener
   */
  public Followers(
      Settings settings,
      MetadataView metadata,
      String listenerName,
      Map<String, ?> security,
      List<Transport> transports) {
    this.metadata = metadata;
    this.listenerName = listenerName;
    clientSettings = new HashMap<>(security);
    for (RdmaSettings.Key key : RdmaSettings.Key.values()) {
      clientSettings.put(RdmaSettings.CLIENT_PREFIX + key, OneSidedSettings.text(settings, key));
    }
    settings
        .get(OneSidedSettings.SHM_SOCKET_DIR)
        .ifPresent(folder -> clientSettings.put(ClientSettings.SHM_SOCKET_DIR, folder.toString()));
    this.transports = transports;
    spinNs = TimeUnit.MICROSECONDS.toNanos(settings.get(PartitionSettings.AGENT_SPIN_US));
    throttles = new ReplicationThrottles(metadata.brokerId(), settings);
    metadata.addListener(throttles);
  }

  /** Copies into a log from its leader until the log is revoked. Returns at once. */
  public synchronized void follow(FollowedLog log) {
    if (closed) {
      return;
    }
    Node leader = nodeOf(log.leaderId());
    if (leader == null) {
      LOG.error(
          "Cannot replicate {}: broker {} has no listener named {}. Give every broker the same inter.broker.listener.name",
          log.partition(),
          log.leaderId(),
          listenerName);
      return;
    }
    // An address changes only with a restart, which gives each of the leader's logs a new epoch.
    LeaderCopier copier = byLeader.get(leader.id());
    if (copier == null || !copier.leader().equals(leader)) {
      if (copier != null) {
        var _ = copier.stop();
      }
      var self = new FeedRequest.Follower(metadata.brokerId(), metadata.brokerEpoch());
      copier = LeaderCopier.start(leader, self, peersWith(leader), throttles, spinNs);
      byLeader.put(leader.id(), copier);
    }
    copier.add(log);
  }

  @Override
  public synchronized Donor on(int brokerId, Uuid topicId, int partition) {
    Node node = closed ? null : nodeOf(brokerId);
    return node == null
        ? _ -> Excerpt.NONE
        : new RemoteDonor(peersWith(node).brokers(), node, new FetchApi.Key(topicId, partition));
  }

  /** Every partition that this broker follows, with its transport and lag. */
  public synchronized List<FollowerStatus> status() {
    return byLeader.values().stream().flatMap(copier -> copier.status().stream()).toList();
  }

  /** How often replication used a slower transport, by the one passed over and the reason. */
  public synchronized Map<Fallback, Long> fallbacks() {
    return peers == null ? Map.of() : peers.links().fallbacks();
  }

  /** Stops copying, and closes the links. */
  @Override
  public synchronized void close() {
    closed = true;
    byLeader.values().stream().map(LeaderCopier::stop).toList().forEach(CompletableFuture::join);
    byLeader.clear();
    if (peers != null) {
      peers.close();
    }
  }

  private @Nullable Node nodeOf(int brokerId) {
    BrokerInfo broker = metadata.image().broker(brokerId);
    HostPort address = broker == null ? null : broker.endpoints().get(listenerName);
    return address == null ? null : new Node(brokerId, address.host(), address.port());
  }

  private Peers peersWith(Node anyPeer) {
    if (peers == null) {
      peers = Peers.open(metadata.brokerId(), anyPeer, clientSettings, transports);
    }
    return peers;
  }
}
