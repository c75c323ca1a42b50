package io.penstock.broker.api;

import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.network.Connection;
import io.penstock.broker.network.Request;
import io.penstock.broker.partition.Partition;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import org.apache.kafka.common.message.FetchRequestData;

/** Sends a consumer to an in-sync follower in its own rack, as in KIP-392. Any event loop. */
final class RackSelector {
  static final int THE_LEADER = -1;

  private final MetadataView metadata;
  private final boolean enabled;

  /** The offset at which each connection was last sent away from each partition. */
  private final Map<Connection, Map<Partition, Long>> sentAway =
      Collections.synchronizedMap(new WeakHashMap<>());

  RackSelector(MetadataView metadata, boolean enabled) {
    this.metadata = metadata;
    this.enabled = enabled;
  }

  /** The follower that should serve a committed offset of a partition which this broker leads. */
  int select(Request<FetchRequestData> request, Partition partition, long offset) {
    if (!enabled || request.body().rackId().isEmpty()) {
      return THE_LEADER;
    }
    List<Integer> near = inSyncInRack(request, partition);
    if (near.isEmpty() || near.contains(metadata.brokerId())) {
      return THE_LEADER;
    }
    Long former =
        sentAway
            .computeIfAbsent(request.connection(), _ -> new WeakHashMap<>())
            .put(partition, offset);
    // The follower was of no use: it can't be reached, say, or its retention ran before ours.
    boolean cameBack = former != null && former == offset;
    return cameBack ? THE_LEADER : near.get(partition.topicPartition().partition() % near.size());
  }

  private List<Integer> inSyncInRack(Request<FetchRequestData> request, Partition partition) {
    var cluster = AdvertisedCluster.of(metadata, request);
    PartitionInfo info =
        cluster.image().partition(partition.topicId(), partition.topicPartition().partition());
    String rack = request.body().rackId();
    return info == null
        ? List.of()
        : info.isr().stream()
            .filter(id -> cluster.liveNode(id).filter(at -> rack.equals(at.rack())).isPresent())
            .toList();
  }
}
