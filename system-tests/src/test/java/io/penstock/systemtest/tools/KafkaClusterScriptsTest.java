package io.penstock.systemtest.tools;

import static io.penstock.systemtest.tools.KafkaScript.ACLS;
import static io.penstock.systemtest.tools.KafkaScript.BROKER_API_VERSIONS;
import static io.penstock.systemtest.tools.KafkaScript.CLUSTER;
import static io.penstock.systemtest.tools.KafkaScript.CONFIGS;
import static io.penstock.systemtest.tools.KafkaScript.FEATURES;
import static io.penstock.systemtest.tools.KafkaScript.LEADER_ELECTION;
import static io.penstock.systemtest.tools.KafkaScript.LOG_DIRS;
import static io.penstock.systemtest.tools.KafkaScript.METADATA_QUORUM;
import static io.penstock.systemtest.tools.KafkaScript.REASSIGN_PARTITIONS;
import static io.penstock.systemtest.tools.KafkaScript.REPLICA_VERIFICATION;
import static io.penstock.systemtest.tools.KafkaScript.TOPICS;
import static io.penstock.systemtest.tools.Topics.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Cluster;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.QuorumInfo.ReplicaState;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartitionInfo;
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

  @Test
  void aPartitionIsMovedAndItsLeaderElected() throws IOException {
    rig.createTopic(servers, new NewTopic("moved", Map.of(0, List.of(1, 2))));
    Topics.write(servers, List.of(new ProducerRecord<>("moved", "kept")));
    Path topics = json("{'version':1,'topics':[{'topic':'moved'}]}");
    String plan =
        " --reassignment-json-file "
            + json("{'version':1,'partitions':[{'topic':'moved','partition':0,'replicas':[3,1]}]}");

    assertThat(
            run(
                REASSIGN_PARTITIONS,
                "--generate --broker-list 2,3 --topics-to-move-json-file " + topics))
        .contains("\"replicas\":[1,2]", "Proposed partition reassignment");
    assertThat(run(REASSIGN_PARTITIONS, "--execute --throttle 1000000" + plan))
        .contains("throttle limit was set to 1000000", "Successfully started");
    Machine.await("the move")
        .until(
            () ->
                partition("moved").replicas().stream()
                    .map(Node::id)
                    .toList()
                    .equals(List.of(3, 1)));
    assertThat(run(REASSIGN_PARTITIONS, "--list")).contains("No partition reassignments found");
    assertThat(run(REASSIGN_PARTITIONS, "--verify" + plan))
        .contains("moved-0 is completed", "Clearing broker-level throttles");
    assertThat(run(REASSIGN_PARTITIONS, "--cancel" + plan)).contains("None of the specified");
    run(LEADER_ELECTION, "--election-type preferred --topic moved --partition 0");
    Machine.await("the first replica to lead").until(() -> partition("moved").leader().id() == 3);
  }

  @Test
  void replicasAreCompared() {
    cluster.createTopic("compared", 1, 3, Map.of());
    Topics.write(servers, List.of(new ProducerRecord<>("compared", "thrice")));

    Child tool =
        REPLICA_VERIFICATION
            .launch(rig, servers, "--topics-include compared --time -2 --report-interval-ms 100")
            .start()
            .awaitStdout("max lag is 0 for partition compared-0 at offset 1");

    assertThat(tool.stdout()).doesNotContain("doesn't match", "unmatched");
  }

  @Test
  void settingsOfEveryKindAreChangedAndDescribed() {
    cluster.createTopic("tuned", 1, 3, Map.of());

    alterAndDescribe("topics --entity-name tuned", "retention.ms=12345678");
    alterAndDescribe("groups --entity-name tuned", "consumer.session.timeout.ms=50000");
    alterAndDescribe("clients --entity-name tuned", "producer_byte_rate=1000000");
    alterAndDescribe("brokers --entity-default", "log.retention.ms=87654321");
    alterAndDescribe("brokers --entity-name 2", "message.max.bytes=2000000");
    alterAndDescribe("broker-loggers --entity-name 2", "io.penstock.broker.share=WARN");
    run(
        CONFIGS,
        "--alter --entity-type users --entity-name ann --add-config SCRAM-SHA-256=[password=secret]");
    assertThat(run(CONFIGS, "--describe --entity-type users"))
        .contains("SCRAM-SHA-256=iterations=4096");
    run(CONFIGS, "--alter --entity-type brokers --entity-name 2 --delete-config message.max.bytes");
    assertThat(run(CONFIGS, "--describe --entity-type brokers --entity-name 2 --all"))
        .contains("DYNAMIC_DEFAULT_BROKER_CONFIG:log.retention.ms=87654321")
        .doesNotContain("message.max.bytes=2000000");
  }

  private static void alterAndDescribe(String entity, String setting) {
    run(CONFIGS, "--alter --entity-type " + entity + " --add-config " + setting);
    assertThat(run(CONFIGS, "--describe --entity-type " + entity)).contains(setting);
  }

  private static void configure(BrokerProcess broker) {
    broker
        .set("authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer")
        .set("super.users", "User:ANONYMOUS");
  }

  private static List<ReplicaState> voters() {
    return get(admin.describeMetadataQuorum().quorumInfo()).voters();
  }

  private static TopicPartitionInfo partition(String topic) {
    return get(admin.describeTopics(List.of(topic)).allTopicNames())
        .get(topic)
        .partitions()
        .getFirst();
  }

  private static Path json(String text) throws IOException {
    return Files.writeString(rig.newFolder("input").resolve("file.json"), text.replace('\'', '"'));
  }

  private static String run(KafkaScript script, String arguments) {
    return script.run(rig, servers, arguments);
  }
}
