package io.penstock.broker.controller;

import static java.util.Objects.requireNonNull;

import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.TopicInfo;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.kafka.common.errors.InvalidReplicaAssignmentException;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;

/**
 * Chooses brokers for one topic's replicas. Active brokers come first, then racks that the
 * partition lacks, then brokers with the least of this topic, then those with the least in all.
 */
final class Placement {
  private static final class Load {
    final BrokerInfo broker;
    int leaders;
    int replicas;
    int topicLeaders;
    int topicReplicas;

    Load(BrokerInfo broker) {
      this.broker = broker;
    }

    boolean inactive() {
      return broker.state() != BrokerInfo.State.ACTIVE;
    }
  }

  private final SortedMap<Integer, Load> loads = new TreeMap<>();
  private int turn;

  Placement(ClusterImage image, String topicName) {
    image.brokers().forEach(broker -> loads.put(broker.id(), new Load(broker)));
    for (TopicInfo topic : image.topics()) {
      for (PartitionInfo partition : topic.partitions()) {
        for (int replica : partition.replicas()) {
          count(
              replica, replica == partition.replicas().getFirst(), topic.name().equals(topicName));
        }
      }
    }
  }

  /** Refuses a list of replicas that is empty, repeats a broker or names an unknown one. */
  static void checkReplicas(ClusterImage image, List<Integer> replicas) {
    if (replicas.isEmpty() || Set.copyOf(replicas).size() != replicas.size()) {
      throw new InvalidReplicaAssignmentException(
          "A partition needs one or more replicas, each on a different broker");
    }
    for (int replica : replicas) {
      if (image.broker(replica) == null) {
        throw new InvalidReplicaAssignmentException("Broker " + replica + " is not registered");
      }
    }
  }

  /** The replicas of one more partition, with the preferred leader first. */
  List<Integer> place(int replicationFactor) {
    if (replicationFactor > loads.size()) {
      throw new InvalidReplicationFactorException(
          "Replication factor "
              + replicationFactor
              + " needs that many brokers, but the cluster has "
              + loads.size());
    }
    Load leader =
        Collections.min(
            loads.values(),
            Comparator.comparing(Load::inactive)
                .thenComparingInt(load -> load.topicLeaders)
                .thenComparingInt(load -> load.topicReplicas)
                .thenComparingInt(load -> load.leaders));
    if (leader.inactive()) {
      throw new InvalidReplicationFactorException("No broker is serving");
    }
    count(leader.broker.id(), true, true);
    List<Integer> replicas = extend(List.of(leader.broker.id()), replicationFactor);
    // So that a broker's partitions don't all fail over to the same one.
    Collections.rotate(replicas.subList(1, replicas.size()), turn++ / loads.size());
    return replicas;
  }

  /** The given replicas followed by new ones. */
  List<Integer> extend(List<Integer> existing, int replicationFactor) {
    List<Integer> replicas = new ArrayList<>(existing);
    int leader = existing.getFirst();
    while (replicas.size() < replicationFactor) {
      Load next =
          loads.values().stream()
              .filter(load -> !replicas.contains(load.broker.id()))
              .min(
                  Comparator.comparing(Load::inactive)
                      .thenComparingLong(load -> sharingRack(load, replicas))
                      // A broker that is behind in leaders is about to get a replica for that
                      // reason.
                      .thenComparingInt(load -> load.topicReplicas - load.topicLeaders)
                      .thenComparingInt(load -> load.replicas - load.leaders)
                      .thenComparing(load -> load.broker.id() < leader))
              .orElseThrow();
      replicas.add(next.broker.id());
      count(next.broker.id(), false, true);
    }
    return replicas;
  }

  private long sharingRack(Load candidate, List<Integer> replicas) {
    String rack = candidate.broker.rack();
    return replicas.stream()
        .filter(id -> rack != null && rack.equals(load(id).broker.rack()))
        .count();
  }

  private void count(int brokerId, boolean leads, boolean thisTopic) {
    Load load = load(brokerId);
    load.replicas++;
    load.leaders += leads ? 1 : 0;
    load.topicReplicas += thisTopic ? 1 : 0;
    load.topicLeaders += thisTopic && leads ? 1 : 0;
  }

  private Load load(int brokerId) {
    return requireNonNull(loads.get(brokerId), "every replica is on a registered broker");
  }
}
