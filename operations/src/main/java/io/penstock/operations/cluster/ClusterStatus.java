package io.penstock.operations.cluster;

import io.penstock.operations.ClusterQueries;
import io.penstock.operations.text.ByteSize;
import io.penstock.operations.topic.Sizes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.clients.admin.DescribeClusterResult;
import org.apache.kafka.clients.admin.FinalizedVersionRange;
import org.apache.kafka.clients.admin.QuorumInfo;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.jspecify.annotations.Nullable;

/**
 * A cluster's brokers, and its partitions that need attention.
 *
 * @param metadataLevel null if the broker that was asked names none, as Kafka's don't
 */
public record ClusterStatus(
    String clusterId,
    @Nullable Integer metadataLevel,
    List<Broker> brokers,
    int partitions,
    List<Unhealthy> unhealthy) {

  public record Broker(
      int id,
      String state,
      @Nullable String address,
      @Nullable String rack,
      @Nullable String quorum,
      int replicas,
      int leaders,
      @Nullable ByteSize sizeBytes,
      @Nullable ByteSize diskFreeBytes) {}

  public record Unhealthy(
      String topic, int partition, String problem, List<Integer> replicas, List<Integer> inSync) {}

  public static ClusterStatus fetch(Admin admin, Duration sizesWait)
      throws ExecutionException, InterruptedException {
    Map<Integer, String> roles = quorumRoles(admin);
    return of(admin, ClusterQueries.allTopics(admin, true), roles, Sizes.fetch(admin, sizesWait));
  }

  /** For a caller that has these parts already, or can do without one. */
  public static ClusterStatus of(
      Admin admin, List<TopicDescription> topics, Map<Integer, String> roles, Sizes sizes)
      throws ExecutionException, InterruptedException {
    DescribeClusterResult cluster = admin.describeCluster();
    Map<Integer, Node> live = new HashMap<>();
    cluster.nodes().get().forEach(node -> live.put(node.id(), node));

    int partitions = 0;
    Map<Integer, Integer> replicas = new HashMap<>();
    Map<Integer, Integer> leaders = new HashMap<>();
    List<Unhealthy> unhealthy = new ArrayList<>();
    for (TopicDescription topic : topics) {
      for (TopicPartitionInfo info : topic.partitions()) {
        partitions++;
        info.replicas().forEach(node -> replicas.merge(node.id(), 1, Integer::sum));
        boolean led = info.leader() != null && !info.leader().isEmpty();
        if (led) {
          leaders.merge(info.leader().id(), 1, Integer::sum);
        }
        if (!led || info.isr().size() < info.replicas().size()) {
          unhealthy.add(
              new Unhealthy(
                  topic.name(),
                  info.partition(),
                  led ? "under-replicated" : "offline",
                  ClusterQueries.ids(info.replicas()),
                  ClusterQueries.ids(info.isr())));
        }
      }
    }

    Set<Integer> ids = new TreeSet<>(live.keySet());
    ids.addAll(registered(admin));
    ids.addAll(replicas.keySet());
    ids.addAll(roles.keySet());
    List<Broker> brokers = new ArrayList<>();
    for (int id : ids) {
      Node node = live.get(id);
      brokers.add(
          new Broker(
              id,
              node == null ? "down" : "up",
              node == null ? null : node.host() + ":" + node.port(),
              node == null ? null : node.rack(),
              roles.get(id),
              replicas.getOrDefault(id, 0),
              leaders.getOrDefault(id, 0),
              sizes.ofBroker(id),
              sizes.freeOn(id)));
    }
    return new ClusterStatus(
        cluster.clusterId().get(), metadataLevel(admin), brokers, partitions, unhealthy);
  }

  /** Also those that are down. Empty before Kafka 4.0, which names only the live ones. */
  public static List<Integer> registered(Admin admin)
      throws ExecutionException, InterruptedException {
    try {
      var withFenced = new DescribeClusterOptions().includeFencedBrokers(true);
      return admin.describeCluster(withFenced).nodes().get().stream().map(Node::id).toList();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof UnsupportedVersionException) {
        return List.of();
      }
      throw e;
    }
  }

  private static @Nullable Integer metadataLevel(Admin admin)
      throws ExecutionException, InterruptedException {
    FinalizedVersionRange level =
        admin
            .describeFeatures()
            .featureMetadata()
            .get()
            .finalizedFeatures()
            .get("penstock.metadata.level");
    return level == null ? null : Integer.valueOf(level.maxVersionLevel());
  }

  /** Empty for a cluster that doesn't describe its quorum, such as Kafka on ZooKeeper. */
  public static Map<Integer, String> quorumRoles(Admin admin)
      throws ExecutionException, InterruptedException {
    Map<Integer, String> roles = new HashMap<>();
    try {
      QuorumInfo quorum = admin.describeMetadataQuorum().quorumInfo().get();
      for (QuorumInfo.ReplicaState voter : quorum.voters()) {
        roles.put(voter.replicaId(), voter.replicaId() == quorum.leaderId() ? "leader" : "voter");
      }
    } catch (ExecutionException e) {
      if (!(e.getCause() instanceof UnsupportedVersionException)) {
        throw e;
      }
    }
    return roles;
  }
}
