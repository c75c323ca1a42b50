package io.penstock.systemtest.tools;

import static io.penstock.systemtest.tools.KafkaScript.ACLS;
import static io.penstock.systemtest.tools.KafkaScript.BROKER_API_VERSIONS;
import static io.penstock.systemtest.tools.KafkaScript.CLUSTER;
import static io.penstock.systemtest.tools.KafkaScript.FEATURES;
import static io.penstock.systemtest.tools.KafkaScript.LOG_DIRS;
import static io.penstock.systemtest.tools.KafkaScript.METADATA_QUORUM;
import static io.penstock.systemtest.tools.KafkaScript.TOPICS;
import static io.penstock.systemtest.tools.Topics.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Cluster;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.util.List;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.QuorumInfo.ReplicaState;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Kafka's scripts for operators, on a cluster of three. */
@Tag("long")
class KafkaClusterScriptsTest {
  @RegisterExtension static final Rig rig = new Rig();

  private static Cluster cluster;
  private static String servers;
  private static Admin admin;

  @BeforeAll
  static void startCluster() {
    cluster = rig.cluster(3).each(KafkaClusterScriptsTest::configure).start();
    servers = cluster.bootstrapServers();
    admin = cluster.admin();
  }

  @Test
  void brokersAreDescribed() {
    assertThat(run(CLUSTER, "cluster-id")).contains(get(admin.describeCluster().clusterId()));
    assertThat(run(CLUSTER, "list-endpoints --include-fenced-brokers"))
        .contains(cluster.broker(3).port() + " null unfenced broker");
    assertThat(run(CLUSTER, "api-versions")).contains("Fetch(1): 4 to 18");
    assertThat(run(BROKER_API_VERSIONS, "")).contains("id: 1", "id: 3", "Fetch(1): 4 to 18");
    assertThat(run(FEATURES, "describe"))
        .contains("penstock.metadata.level", "transaction.version");
    assertThat(run(METADATA_QUORUM, "describe --status"))
        .contains("LeaderId:", "CONTROLLER://" + cluster.broker(2).host());
    assertThat(run(METADATA_QUORUM, "describe --replication --human-readable"))
        .contains("ms ago Leader", "Follower");
  }

  @Test
  void aVoterIsRemovedAndUnregistered() {
    BrokerProcess fourth = cluster.addBroker();
    configure(fourth);
    fourth.start();
    Machine.await("a fourth vote")
        .ignoreExceptions()
        .untilAsserted(
            () -> {
              cluster
                  .cli(
                      "cluster",
                      "voters",
                      "add",
                      "4@" + fourth.host() + ":" + cluster.quorumPort(4))
                  .run();
              assertThat(voters()).hasSize(4);
            });
    Uuid folder =
        voters().stream()
            .filter(v -> v.replicaId() == 4)
            .findAny()
            .orElseThrow()
            .replicaDirectoryId();

    run(METADATA_QUORUM, "remove-controller --controller-id 4 --controller-directory-id=" + folder);
    assertThat(voters()).hasSize(3);
    fourth.stop();
    assertThat(run(CLUSTER, "unregister --id 4")).contains("Broker 4 is no longer registered");
  }

  @Test
  void aclsAreAddedListedAndRemoved() {
    String rule =
        "--allow-principal User:ann --consumer --topic anns. --group ann --resource-pattern-type prefixed";

    run(ACLS, "--add " + rule);
    assertThat(run(ACLS, "--list --principal User:ann"))
        .contains("name=anns., patternType=PREFIXED", "operation=READ, permissionType=ALLOW");
    run(ACLS, "--remove --force " + rule);
    Machine.await("no ACL")
        .until(() -> get(admin.describeAcls(AclBindingFilter.ANY).values()).isEmpty());
  }

  @Test
  void topicsAndTheirSizesAreListed() {
    run(TOPICS, "--create --topic placed --replica-assignment 2:3");
    Topics.write(servers, List.of(new ProducerRecord<>("placed", "some bytes")));

    assertThat(run(TOPICS, "--list --exclude-internal")).contains("placed");
    assertThat(run(TOPICS, "--describe --topic placed --at-min-isr-partitions")).isBlank();
    assertThat(run(LOG_DIRS, "--describe --topic-list placed --broker-list 2"))
        .contains(cluster.broker(2).dataFolder().toString())
        .containsPattern("\"partition\":\"placed-0\",\"size\":[1-9]");
  }

  private static void configure(BrokerProcess broker) {
    broker
        .set("authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer")
        .set("super.users", "User:ANONYMOUS");
  }

  private static List<ReplicaState> voters() {
    return get(admin.describeMetadataQuorum().quorumInfo()).voters();
  }

  private static String run(KafkaScript script, String arguments) {
    return script.run(rig, servers, arguments);
  }
}
