package io.penstock.cli.cluster;

import io.penstock.broker.metadata.MetadataLevel;
import io.penstock.cli.connect.ClusterQueries;
import io.penstock.cli.console.Table;
import io.penstock.cli.console.Text;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeClusterResult;
import org.apache.kafka.clients.admin.FinalizedVersionRange;
import org.apache.kafka.clients.admin.QuorumInfo;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.jspecify.annotations.Nullable;

/**
 * What {@code cluster status} prints.
 *
 * @param metadataLevel null if the broker that was asked names none, as Kafka's don't
 */
record ClusterStatus(
    String clusterId,
    @Nullable Integer metadataLevel,
    List<Broker> brokers,
    int partitions,
    List<Unhealthy> unhealthy) {

  record Broker(
      int id,
      String state,
      @Nullable String address,
      @Nullable String rack,
      @Nullable String quorum,
      int replicas,
      int leaders) {}

  record Unhealthy(
      String topic, int partition, String problem, List<Integer> replicas, List<Integer> inSync) {}

  static ClusterStatus fetch(Admin admin) throws ExecutionException, InterruptedException {
    DescribeClusterResult cluster = admin.describeCluster();
    Map<Integer, Node> live = new HashMap<>();
    cluster.nodes().get().forEach(node -> live.put(node.id(), node));
    Map<Integer, String> roles = quorumRoles(admin);

    int partitions = 0;
    Map<Integer, Integer> replicas = new HashMap<>();
    Map<Integer, Integer> leaders = new HashMap<>();
    List<Unhealthy> unhealthy = new ArrayList<>();
    for (TopicDescription topic : ClusterQueries.allTopics(admin, true)) {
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

    // A broker that is down is known only by the replicas or the vote that it holds.
    Set<Integer> ids = new TreeSet<>(live.keySet());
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
              leaders.getOrDefault(id, 0)));
    }
    return new ClusterStatus(
        cluster.clusterId().get(), metadataLevel(admin), brokers, partitions, unhealthy);
  }

  private static @Nullable Integer metadataLevel(Admin admin)
      throws ExecutionException, InterruptedException {
    FinalizedVersionRange level =
        admin
            .describeFeatures()
            .featureMetadata()
            .get()
            .finalizedFeatures()
            .get(MetadataLevel.FEATURE);
    return level == null ? null : Integer.valueOf(level.maxVersionLevel());
  }

  /** Empty for a cluster that doesn't describe its quorum, such as Kafka on ZooKeeper. */
  private static Map<Integer, String> quorumRoles(Admin admin)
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

  String render() {
    String text =
        "Cluster %s: %s, %d unhealthy%s\n\n%s"
            .formatted(
                Text.escape(clusterId),
                Text.count(partitions, "partition"),
                unhealthy.size(),
                metadataLevel == null ? "" : ", metadata level " + metadataLevel,
                Table.render(Broker.class, brokers));
    return unhealthy.isEmpty() ? text : text + "\n" + Table.render(Unhealthy.class, unhealthy);
  }
}
