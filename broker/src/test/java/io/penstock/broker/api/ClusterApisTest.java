package io.penstock.broker.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.penstock.broker.Broker;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.QuorumInfo;
import org.apache.kafka.clients.admin.RaftVoterEndpoint;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.Uuid;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ClusterApisTest {
  private static final TopicPartition T0 = new TopicPartition("t", 0);

  @TempDir Path root;

  @Test
  void kafkasAdminClientAddsABrokerAndRetiresIt() throws Exception {
    int[] ports =
        new Random()
            .ints(100, 20_000, 30_000)
            .distinct()
            .filter(ClusterApisTest::isFree)
            .limit(2)
            .toArray();
    try (Broker first = start(1, ports);
        Admin admin = Admin.create(Map.of("bootstrap.servers", first.bootstrapServers()))) {
      admin.createTopics(List.of(new NewTopic("t", 1, (short) 1))).all().get();

      try (Broker _ = start(2, ports)) {
        assertThat(quorum(admin).observers())
            .extracting(QuorumInfo.ReplicaState::replicaId)
            .containsExactly(2);
        admin
            .addRaftVoter(
                2,
                Uuid.ZERO_UUID,
                Set.of(new RaftVoterEndpoint("CONTROLLER", "127.0.0.1", ports[1])))
            .all()
            .get();
        assertThat(quorum(admin).nodes()).containsOnlyKeys(1, 2);

        move(admin, List.of(2, 1));
        soon().until(() -> partition(admin).isr().size() == 2);
        admin.electLeaders(ElectionType.PREFERRED, Set.of(T0)).all().get();
        soon().until(() -> partition(admin).leader().id() == 2);

        move(admin, List.of(1));
        soon()
            .untilAsserted(
                () ->
                    assertThat(partition(admin).replicas())
                        .extracting(Node::id)
                        .containsExactly(1));
        assertThatThrownBy(() -> admin.unregisterBroker(2).all().get())
            .hasMessageContaining("remove its vote first");
        admin.removeRaftVoter(2, Uuid.ZERO_UUID).all().get();
      }

      // A move to a stopped broker stays under way.
      soon().until(() -> admin.describeCluster().nodes().get().size() == 1);
      move(admin, List.of(2));
      assertThat(admin.listPartitionReassignments().reassignments().get().get(T0).addingReplicas())
          .containsExactly(2);
      admin.alterPartitionReassignments(Map.of(T0, Optional.empty())).all().get();
      assertThat(admin.listPartitionReassignments().reassignments().get()).isEmpty();

      admin.unregisterBroker(2).all().get();
      assertThat(quorum(admin).voters()).hasSize(1);
      assertThat(quorum(admin).observers()).isEmpty();
    }
  }

  private Broker start(int id, int[] ports) {
    return Broker.start(
        Map.of(
            "node.id",
            Integer.toString(id),
            "log.dirs",
            root.resolve("broker-" + id).toString(),
            "listeners",
            "PLAINTEXT://127.0.0.1:0",
            "controller.quorum.voters",
            "1@127.0.0.1:" + ports[0],
            "controller.listener",
            "127.0.0.1:" + ports[id - 1]));
  }

  private static void move(Admin admin, List<Integer> replicas) throws Exception {
    admin
        .alterPartitionReassignments(
            Map.of(T0, Optional.of(new NewPartitionReassignment(replicas))))
        .all()
        .get();
  }

  private static QuorumInfo quorum(Admin admin) throws Exception {
    return admin.describeMetadataQuorum().quorumInfo().get();
  }

  private static TopicPartitionInfo partition(Admin admin) throws Exception {
    return admin
        .describeTopics(List.of("t"))
        .allTopicNames()
        .get()
        .get("t")
        .partitions()
        .getFirst();
  }

  private static ConditionFactory soon() {
    return await().atMost(Duration.ofSeconds(60));
  }

  private static boolean isFree(int port) {
    try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return socket.isBound();
    } catch (IOException e) {
      return false;
    }
  }
}
