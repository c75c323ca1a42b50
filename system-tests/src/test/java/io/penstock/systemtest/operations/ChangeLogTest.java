package io.penstock.systemtest.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Launch;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.AlterConfigsOptions;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialDeletion;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.RequestUtils;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The broker's log has one line for each change. It is there before the client has its answer. */
class ChangeLogTest {
  @RegisterExtension static final Rig rig = new Rig();

  private static final String PLAIN = "org.apache.kafka.common.security.plain.PlainLoginModule";
  private static final String BY_ALICE = "; by principal=\"User:alice\" client=\"ops\"";
  private static final int openPort = Machine.freePort();
  private static final String open = "127.0.0.1:" + openPort;
  private static final String secured = "127.0.0.1:" + Machine.freePort();
  private static Child broker;
  private static Admin admin;

  /** A process, since the command sets up the log. */
  @BeforeAll
  static void start() throws Exception {
    Launch launch = rig.cli("broker");
    for (String setting :
        List.of(
            "listeners=PLAINTEXT://" + open + ",SASL_PLAINTEXT://" + secured,
            "log.dirs=" + rig.newFolder("data"),
            "sasl.enabled.mechanisms=PLAIN",
            "listener.name.sasl_plaintext.plain.sasl.jaas.config="
                + (PLAIN + " required user_alice=\"alice-secret\";"),
            "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "allow.everyone.if.no.acl.found=true",
            "offsets.topic.num.partitions=1",
            "share.coordinator.state.topic.num.partitions=1",
            "group.min.session.timeout.ms=100",
            "group.consumer.min.session.timeout.ms=100",
            "group.consumer.min.heartbeat.interval.ms=50",
            "group.initial.rebalance.delay.ms=0")) {
      launch = launch.arguments("--override", setting);
    }
    broker = launch.start().awaitStderr("is ready on");
    admin = rig.own(Admin.create(alice(Map.of())));
    Outcome.of("a\nb\nc\n", false, "produce t -X client.id=first", "-b", open).output();
    admin.listConsumerGroupOffsets("none").all().get();
  }

  @Test
  void theLifeOfATopic() throws Exception {
    var topic = List.of(new NewTopic("life", 2, (short) 1).configs(Map.of("retention.ms", "5")));
    var partition = new TopicPartition("life", 0);
    Map<ConfigResource, Collection<AlterConfigOp>> settings =
        Map.of(
            new ConfigResource(ConfigResource.Type.TOPIC, "life"),
            List.of(
                set("cleanup.policy", "delete"),
                new AlterConfigOp(
                    new ConfigEntry("retention.ms", null), AlterConfigOp.OpType.DELETE)));

    admin.createTopics(topic, new CreateTopicsOptions().validateOnly(true)).all().get();
    admin.createTopics(topic).all().get();
    assertThatThrownBy(() -> admin.createTopics(topic).all().get())
        .hasCauseInstanceOf(TopicExistsException.class);
    admin.createPartitions(Map.of("life", NewPartitions.increaseTo(3))).all().get();
    admin
        .incrementalAlterConfigs(settings, new AlterConfigsOptions().validateOnly(true))
        .all()
        .get();
    admin.incrementalAlterConfigs(settings).all().get();
    admin.deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(0))).all().get();
    var here =
        new NewPartitionReassignment(List.of(admin.describeCluster().controller().get().id()));
    admin.alterPartitionReassignments(Map.of(partition, Optional.of(here))).all().get();
    admin.deleteTopics(List.of("life")).all().get();

    assertThat(changesByAlice("\"life"))
        .containsExactly(
            "Created topic \"life\" with partitions=2 replicas=1 settings=[\"retention.ms=5\"]",
            "Grew topic \"life\" to partitions=3",
            "Changed the settings of topic \"life\":"
                + " [set \"cleanup.policy=delete\", delete \"retention.ms\"]",
            "Deleted the records of \"life-0\" before offset 0",
            "Began to move \"life-0\" to brokers " + here.targetReplicas(),
            "Deleted topic \"life\"");
  }

  @Test
  void topicsThatAreCreatedOnTheSide() {
    assertThat(changes("Created topic \"t\""))
        .containsExactly(
            "Created topic \"t\" with partitions=1 replicas=1 settings=[];"
                + " by principal=\"User:ANONYMOUS\" client=\"first\"");
    assertThat(changes("\"__consumer_offsets\""))
        .singleElement()
        .asString()
        .endsWith("; by this broker");
  }

  @Test
  void theSettingsOfBrokers() throws Exception {
    alter(ConfigResource.Type.BROKER, "", set("log.retention.ms", "86400000"));

    assertThat(changesByAlice("all brokers"))
        .containsExactly(
            "Changed the settings of all brokers: [set \"log.retention.ms=86400000\"]");
  }

  @Test
  void aLogLevelEvenIfItQuietensTheBroker() throws Exception {
    String id = admin.describeCluster().controller().get().idString();

    alter(ConfigResource.Type.BROKER_LOGGER, id, set("io.penstock", "ERROR"));

    assertThat(changesByAlice("broker logger"))
        .containsExactly(
            "Changed the settings of broker logger \"" + id + "\": [set \"io.penstock=ERROR\"]");
  }

  @Test
  void quotas() throws Exception {
    var carol = new ClientQuotaEntity(Map.of(ClientQuotaEntity.USER, "carol"));
    var rate = new ClientQuotaAlteration.Op("producer_byte_rate", 1024.0);

    admin.alterClientQuotas(List.of(new ClientQuotaAlteration(carol, List.of(rate)))).all().get();

    assertThat(changesByAlice("carol"))
        .containsExactly(
            "Changed the quotas of [\"user=carol\"]: [set \"producer_byte_rate=1024\"]");
  }

  @Test
  void aclsAndUsersButNoPassword() throws Exception {
    var acl =
        new AclBinding(
            new ResourcePattern(ResourceType.TOPIC, "bobs.", PatternType.PREFIXED),
            new AccessControlEntry("User:bob", "*", AclOperation.READ, AclPermissionType.ALLOW));
    var scram = new ScramCredentialInfo(ScramMechanism.SCRAM_SHA_256, 4096);

    admin.createAcls(List.of(acl)).all().get();
    admin.deleteAcls(List.of(AclBindingFilter.ANY)).all().get();
    admin
        .alterUserScramCredentials(
            List.of(new UserScramCredentialUpsertion("bob", scram, "bob-secret")))
        .all()
        .get();
    admin
        .alterUserScramCredentials(
            List.of(new UserScramCredentialDeletion("bob", scram.mechanism())))
        .all()
        .get();

    assertThat(changesByAlice("bob"))
        .containsExactly(
            "Added the ACL ALLOW READ on PREFIXED TOPIC \"bobs.\" to \"User:bob\" from \"*\"",
            "Removed the ACL ALLOW READ on PREFIXED TOPIC \"bobs.\" to \"User:bob\" from \"*\"",
            "Set the SCRAM-SHA-256 password of user \"bob\"",
            "Deleted the SCRAM-SHA-256 password of user \"bob\"");
    assertThat(broker.stderr()).doesNotContain("-secret");
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "consumer"})
  void theLifeOfAGroup(String protocol) throws Exception {
    var partition = new TopicPartition("t", 0);
    String member;
    try (var consumer = consumer(Map.of("group.id", protocol, "group.protocol", protocol))) {
      consumer.subscribe(List.of("t"));
      Machine.await("records").until(() -> !consumer.poll(Duration.ofMillis(50)).isEmpty());
      consumer.commitSync();
      member = consumer.groupMetadata().memberId();
    }
    admin
        .alterConsumerGroupOffsets(protocol, Map.of(partition, new OffsetAndMetadata(1)))
        .all()
        .get();
    admin.deleteConsumerGroupOffsets(protocol, Set.of(partition)).all().get();
    admin.deleteConsumerGroups(List.of(protocol)).all().get();

    String group = "group \"" + protocol + "\"";
    assertThat(changesByAlice(group))
        .containsExactly(
            "Member \"" + member + "\" joins " + group,
            "Member \"" + member + "\" leaves " + group,
            "Set offsets of " + group + ": [\"t-0=1\"]",
            "Deleted offsets of " + group + ": [\"t-0\"]",
            "Deleted " + group);
  }

  @Test
  void theOffsetsOfAShareGroup() throws Exception {
    admin.alterShareGroupOffsets("jobs", Map.of(new TopicPartition("t", 0), 2L)).all().get();
    admin.deleteShareGroupOffsets("jobs", Set.of("t")).all().get();

    assertThat(changesByAlice("\"jobs\""))
        .containsExactly(
            "Set offsets of group \"jobs\": [\"t-0=2\"]",
            "Deleted offsets of group \"jobs\": [\"t\"]");
  }

  @Test
  void aConsumerThatAssignsItsOwnPartitionsDoesNotFillTheLog() {
    try (var consumer = consumer(Map.of("group.id", "own"))) {
      for (int offset = 0; offset < 20; offset++) {
        consumer.commitSync(Map.of(new TopicPartition("t", 0), new OffsetAndMetadata(offset)));
      }
    }

    assertThat(changesByAlice("group \"own\"")).hasSize(3);
  }

  @Test
  void aClassicMemberThatFallsSilent() throws IOException {
    var join =
        new JoinGroupRequestData()
            .setGroupId("a-silent-group")
            .setSessionTimeoutMs(100)
            .setRebalanceTimeoutMs(100)
            .setProtocolType("test");
    join.protocols().add(new JoinGroupRequestData.JoinGroupRequestProtocol().setName("only"));

    sendAndHangUp(join, 3);

    broker.awaitStderr("\" timed out of group \"a-silent-group\"; by this broker");
  }

  @Test
  void aModernMemberThatFallsSilent() throws Exception {
    var group = new ConfigResource(ConfigResource.Type.GROUP, "quiet-group");
    var timeouts =
        List.of(
            set("consumer.heartbeat.interval.ms", "50"), set("consumer.session.timeout.ms", "100"));
    admin.incrementalAlterConfigs(Map.of(group, timeouts)).all().get();

    sendAndHangUp(
        new ConsumerGroupHeartbeatRequestData()
            .setGroupId(group.name())
            .setMemberId("m-1")
            .setRebalanceTimeoutMs(100)
            .setSubscribedTopicNames(List.of("t"))
            .setTopicPartitions(List.of()),
        1);

    broker.awaitStderr("Member \"m-1\" timed out of group \"quiet-group\"; by this broker");
  }

  @Test
  void aClientThatHangsUpIsLoggedAllTheSame() throws Exception {
    admin.createTopics(List.of(new NewTopic("hasty", 1, (short) 1))).all().get();

    sendAndHangUp(new DeleteTopicsRequestData().setTopicNames(List.of("hasty")), 4);

    broker.awaitStderr("Deleted topic \"hasty\"; by principal=\"User:ANONYMOUS\" client=\"raw\"");
  }

  @Test
  void aNameCanForgeNeitherALineNorItsAuthor() throws Exception {
    String name = "odd\\\"; by principal=\"User:root\"\n\u202e{}" + "x".repeat(1000);
    var offsets = Map.of(new TopicPartition("t", 0), new OffsetAndMetadata(0));

    admin.alterConsumerGroupOffsets(name, offsets).all().get();

    assertThat(changesByAlice("odd"))
        .singleElement()
        .asString()
        .startsWith(
            "Set offsets of group \"odd\\\\\\\"; by principal=\\\"User:root\\\"\\u000a\\u202e{}x")
        .endsWith("x\"...: [\"t-0=0\"]")
        .hasSizeLessThan(400);
  }

  private static void alter(ConfigResource.Type type, String name, AlterConfigOp change)
      throws Exception {
    admin
        .incrementalAlterConfigs(Map.of(new ConfigResource(type, name), List.of(change)))
        .all()
        .get();
  }

  private static AlterConfigOp set(String key, String value) {
    return new AlterConfigOp(new ConfigEntry(key, value), AlterConfigOp.OpType.SET);
  }

  private static KafkaConsumer<String, String> consumer(Map<String, Object> more) {
    Map<String, Object> settings = alice(more);
    settings.putAll(Map.of("auto.offset.reset", "earliest", "enable.auto.commit", "false"));
    return new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
  }

  private static Map<String, Object> alice(Map<String, Object> more) {
    Map<String, Object> settings = new HashMap<>(more);
    settings.put("bootstrap.servers", secured);
    settings.put("client.id", "ops");
    settings.put("security.protocol", "SASL_PLAINTEXT");
    settings.put("sasl.mechanism", "PLAIN");
    settings.put("sasl.jaas.config", PLAIN + " required username=alice password=\"alice-secret\";");
    return settings;
  }

  private static void sendAndHangUp(ApiMessage body, int version) throws IOException {
    var header = new RequestHeader(ApiKeys.forId(body.apiKey()), (short) version, "raw", 1);
    ByteBuffer frame =
        RequestUtils.serialize(header.data(), header.headerVersion(), body, (short) version);
    try (var socket = new Socket(InetAddress.getLoopbackAddress(), openPort)) {
      var out = new DataOutputStream(socket.getOutputStream());
      out.writeInt(frame.remaining());
      Channels.newChannel(out).write(frame);
    }
  }

  /** The changes that have this text, without the time and the client's address. */
  private static List<String> changes(String text) {
    return Pattern.compile("(?m)ChangeLog - (.*?)( address=127\\.0\\.0\\.1:\\d+)?$")
        .matcher(broker.stderr())
        .results()
        .map(line -> line.group(1))
        .filter(line -> line.contains(text))
        .toList();
  }

  private static List<String> changesByAlice(String text) {
    List<String> changes = changes(text);
    assertThat(changes).allMatch(line -> line.endsWith(BY_ALICE));
    return changes.stream().map(line -> line.replace(BY_ALICE, "")).toList();
  }
}
