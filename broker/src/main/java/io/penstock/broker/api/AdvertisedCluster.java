package io.penstock.broker.api;

import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.network.Connection;
import io.penstock.broker.network.Request;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.protocol.Errors;

/**
 * The cluster as the clients of one listener see it.
 *
 * <p>A broker without its lease may have been fenced and replaced, and would never hear of it. So
 * it describes itself as fenced, which sends clients to other brokers for their next answer.
 *
 * @param outOfTouchId this broker's id if it has no lease, or else -1
 */
record AdvertisedCluster(ClusterImage image, String listenerName, int outOfTouchId) {
  static AdvertisedCluster of(MetadataView metadata, Request<?> request) {
    return of(metadata, request.connection());
  }

  static AdvertisedCluster of(MetadataView metadata, Connection connection) {
    int outOfTouchId = metadata.holdsLease(System.nanoTime()) ? -1 : metadata.brokerId();
    return new AdvertisedCluster(metadata.image(), connection.listenerName(), outOfTouchId);
  }

  /** The brokers that have this listener, fenced ones included. */
  List<Node> registeredNodes() {
    return image.brokers().stream().map(this::nodeOf).flatMap(Optional::stream).toList();
  }

  List<Node> liveNodes() {
    return registeredNodes().stream().filter(node -> !node.isFenced()).toList();
  }

  Optional<Node> liveNode(int brokerId) {
    return Optional.ofNullable(image.broker(brokerId))
        .flatMap(this::nodeOf)
        .filter(node -> !node.isFenced());
  }

  /** Where admin clients should send changes. Any broker takes them, so this one if it can. */
  int controllerId(int localBrokerId) {
    return liveNode(localBrokerId)
        .or(() -> liveNodes().stream().findFirst())
        .map(Node::id)
        .orElse(-1);
  }

  /** The partition's leader, or -1 if these clients cannot reach one. */
  int leaderOf(PartitionInfo partition) {
    return liveNode(partition.leader()).isPresent() ? partition.leader() : PartitionInfo.NO_LEADER;
  }

  Errors leaderError(PartitionInfo partition) {
    return liveNode(partition.leader()).isPresent() ? Errors.NONE : Errors.LEADER_NOT_AVAILABLE;
  }

  List<Integer> reachable(List<Integer> replicas) {
    return replicas.stream().filter(replica -> liveNode(replica).isPresent()).toList();
  }

  List<Integer> offlineReplicas(PartitionInfo partition) {
    return partition.replicas().stream().filter(replica -> liveNode(replica).isEmpty()).toList();
  }

  private Optional<Node> nodeOf(BrokerInfo broker) {
    boolean fenced = broker.fenced() || broker.id() == outOfTouchId;
    return Optional.ofNullable(broker.endpoints().get(listenerName))
        .map(at -> new Node(broker.id(), at.host(), at.port(), broker.rack(), fenced));
  }
}
