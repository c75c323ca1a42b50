package io.penstock.broker.follower;

import io.penstock.broker.config.HostPort;
import io.penstock.broker.config.Settings;
import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.MetadataService;
import io.penstock.broker.partition.FollowedLog;
import io.penstock.broker.partition.PartitionSettings;
import io.penstock.client.cluster.Brokers;
import io.penstock.client.link.FeedRequest;
import io.penstock.client.link.Links;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.Node;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** All the copying that this broker does from others. Safe for any thread. */
public final class Followers implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Followers.class);

  private final MetadataService metadata;
  private final String listenerName;
  private final Links links;
  private final Brokers brokers;
  private final long spinNs;
  private final Map<Integer, LeaderCopier> byLeader = new HashMap<>();
  private boolean closed;

  /** Reaches each leader on its listener of the given name. */
  public Followers(
      Settings settings,
      MetadataService metadata,
      String listenerName,
      Links links,
      Brokers brokers) {
    this.metadata = metadata;
    this.listenerName = listenerName;
    this.links = links;
    this.brokers = brokers;
    spinNs = TimeUnit.MICROSECONDS.toNanos(settings.get(PartitionSettings.AGENT_SPIN_US));
  }

  /** Copies into a log from its leader until the log is revoked. Returns at once. */
  public synchronized void follow(FollowedLog log) {
    if (closed) {
      return;
    }
    BrokerInfo broker = metadata.image().broker(log.leaderId());
    HostPort address = broker == null ? null : broker.endpoints().get(listenerName);
    if (address == null) {
      LOG.error(
          "Cannot replicate {}: broker {} has no listener named {}. Give every broker the same inter.broker.listener.name",
          log.partition(),
          log.leaderId(),
          listenerName);
      return;
    }
    // An address changes only with a restart, which gives each of the leader's logs a new epoch.
    Node leader = new Node(log.leaderId(), address.host(), address.port());
    LeaderCopier copier = byLeader.get(leader.id());
    if (copier == null || !copier.leader().equals(leader)) {
      if (copier != null) {
        var _ = copier.stop();
      }
      var self = new FeedRequest.Follower(metadata.brokerId(), metadata.brokerEpoch());
      copier = LeaderCopier.start(leader, self, links, brokers, spinNs);
      byLeader.put(leader.id(), copier);
    }
    copier.add(log);
  }

  /** Every partition that this broker follows, with its transport and lag. */
  public synchronized List<FollowerStatus> status() {
    return byLeader.values().stream().flatMap(copier -> copier.status().stream()).toList();
  }

  /** Stops copying, and closes the links. */
  @Override
  public synchronized void close() {
    closed = true;
    byLeader.values().stream().map(LeaderCopier::stop).toList().forEach(CompletableFuture::join);
    byLeader.clear();
  }
}
