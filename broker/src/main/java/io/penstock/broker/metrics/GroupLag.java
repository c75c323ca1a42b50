package io.penstock.broker.metrics;

import io.micrometer.core.instrument.Tags;
import io.penstock.broker.config.HostPort;
import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.partition.Partition;
import io.penstock.link.config.ClientSettings;
import io.penstock.link.network.Brokers;
import io.penstock.link.network.ConnectionPool;
import io.penstock.link.network.Network;
import io.penstock.link.wire.OffsetApis;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.LeaderNotAvailableException;
import org.apache.kafka.common.requests.ListOffsetsRequest;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The lag of the groups that this broker coordinates. Offsets that members commit by atomics reach
 * the coordinator too. Other leaders are asked for their watermarks, so that a group's lag is whole
 * on one broker.
 */
final class GroupLag implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(GroupLag.class);

  /** Well within Prometheus's default timeout: a frozen leader must not cost the other series. */
  private static final long PATIENCE_NS = TimeUnit.SECONDS.toNanos(3);

  private final Sources broker;

  /** Opened on first use, which a broker that stands alone never makes. */
  private @Nullable Network network;

  private @Nullable Brokers peers;
  private boolean closed;

  GroupLag(Sources broker) {
    this.broker = broker;
  }

  void addTo(Scrape scrape) {
    long deadlineNs = System.nanoTime() + PATIENCE_NS;
    var groups = await(broker.offsets().snapshot(), deadlineNs).orElse(Map.of());
    Map<TopicPartition, CompletableFuture<Long>> asked = new HashMap<>();
    groups
        .values()
        .forEach(
            offsets -> offsets.keySet().forEach(p -> asked.computeIfAbsent(p, this::watermark)));
    Map<TopicPartition, Long> ends = new HashMap<>();
    asked.forEach(
        (partition, answer) ->
            await(answer, deadlineNs).ifPresent(end -> ends.put(partition, end)));

    groups.forEach(
        (group, offsets) -> {
          Tags name = Scrape.label("group", group);
          offsets.forEach(
              (partition, offset) -> {
                Long end = ends.get(partition);
                if (end != null) {
                  add(scrape, name.and(Scrape.labels(partition)), Math.max(0, end - offset));
                }
              });
        });
  }

  static void add(Scrape scrape, Tags labels, long records) {
    scrape.gauge("group_lag_records", "Records that a group has yet to finish", labels, records);
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (network != null) {
      network.close();
    }
  }

  private CompletableFuture<Long> watermark(TopicPartition partition) {
    ClusterImage image = broker.metadata().image();
    PartitionInfo info = image.partition(partition);
    BrokerInfo leader = info == null ? null : image.broker(info.leader());
    try {
      if (info == null || leader == null) {
        throw new LeaderNotAvailableException(partition + " has no leader");
      }
      if (leader.id() == broker.metadata().brokerId()) {
        Partition local = broker.partitions().get(partition);
        return CompletableFuture.completedFuture(
            local.requireLeader(info.leaderEpoch()).highWatermark());
      }
      return ask(leader, partition, info.leaderEpoch());
    } catch (KafkaException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  private synchronized CompletableFuture<Long> ask(
      BrokerInfo leader, TopicPartition partition, int leaderEpoch) {
    HostPort address = leader.endpoints().get(broker.server().listeners().interBrokerName());
    if (closed || address == null) {
      throw new LeaderNotAvailableException("Broker " + leader.id() + " is out of reach");
    }
    if (peers == null) {
      Map<String, Object> settings = new HashMap<>(broker.peerSecurity());
      settings.put("bootstrap.servers", address.toString());
      settings.put("client.id", "broker-" + broker.metadata().brokerId() + "-metrics");
      network = new Network(new ClientSettings(settings));
      peers = new ConnectionPool(network);
    }
    var latest =
        OffsetApis.listOffset(partition, leaderEpoch, ListOffsetsRequest.LATEST_TIMESTAMP, false);
    return peers
        .call(new Node(leader.id(), address.host(), address.port()), latest)
        .thenApply(found -> found.offset());
  }

  /** A lag that is not known is left out, never guessed. */
  private static <T> Optional<T> await(CompletableFuture<T> answer, long deadlineNs) {
    try {
      return Optional.of(answer.get(deadlineNs - System.nanoTime(), TimeUnit.NANOSECONDS));
    } catch (ExecutionException | TimeoutException e) {
      LOG.debug("A group's lag is left out of this scrape: {}", e.toString());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return Optional.empty();
  }
}
