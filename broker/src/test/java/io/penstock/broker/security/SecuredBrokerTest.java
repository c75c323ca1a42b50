package io.penstock.broker.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.penstock.broker.Broker;
import io.penstock.broker.BrokerSettings;
import io.penstock.broker.config.Settings;
import io.penstock.broker.network.ControlHandler;
import io.penstock.broker.network.Listeners;
import io.penstock.broker.network.WireClient;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.DescribeConfigsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialDeletion;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.ClusterAuthorizationException;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.apache.kafka.common.errors.SslAuthenticationException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.message.ConsumerGroupDescribeRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.ListGroupsResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetDeleteRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.SaslAuthenticateRequestData;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;
import org.apache.kafka.common.message.StreamsGroupDescribeRequestData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.security.plain.PlainLoginModule;
import org.apache.kafka.common.security.scram.ScramLoginModule;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Stock clients against one broker with mutual TLS, SASL over TLS, and ACLs. */
class SecuredBrokerTest {
  private static final String PLAIN_USERS =
      PlainLoginModule.class.getName()
          + " required username=\"ann\" password=\"a\\\"b\" user_ann=\"a\\\"b\" user_bob=\"bob-secret\";";

  private static TestCertificate brokerCertificate;
  private static TestCertificate clientCertificate;
  private static Map<String, String> settings;
  private static Broker broker;
  private static Admin root;

  @BeforeAll
  static void start(@TempDir Path folder) throws Exception {
    brokerCertificate = TestCertificate.create(folder, "broker");
    clientCertificate = TestCertificate.create(folder, "carol");
    settings = new HashMap<>();
    settings.put("log.dirs", folder.resolve("data").toString());
    settings.put(
        "listeners", "SSL://127.0.0.1:0,SASL_SSL://127.0.0.1:0,SASL_PLAINTEXT://127.0.0.1:0");
    settings.put("ssl.keystore.location", brokerCertificate.store().toString());
    settings.put("ssl.keystore.password", TestCertificate.PASSWORD);
    settings.put("ssl.truststore.type", "PEM");
    settings.put("ssl.truststore.certificates", clientCertificate.certificatePem());
    settings.put("ssl.client.auth", "required");
    settings.put("ssl.principal.mapping.rules", "RULE:^CN=(.*)$/$1/");
    settings.put("sasl.enabled.mechanisms", "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512");
    settings.put("listener.name.sasl_ssl.plain.sasl.jaas.config", PLAIN_USERS);
    settings.put("listener.name.sasl_plaintext.plain.sasl.jaas.config", PLAIN_USERS);
    settings.put("sasl.scram.first.user", "root");
    settings.put("sasl.scram.first.password", "root-secret");
    settings.put(
        "authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer");
    settings.put("super.users", "User:root;User:carol");
    broker = Broker.start(settings);
    root = Admin.create(sasl("SCRAM-SHA-512", "root", "root-secret"));
  }

  @AfterAll
  static void stop() {
    root.close();
    broker.close();
  }

  @Test
  void aCertificateNamesItsUserAndLargeRecordsCrossTls() throws Exception {
    Map<String, Object> client = tls("SSL");
    client.put("ssl.keystore.type", "PEM");
    client.put("ssl.keystore.key", clientCertificate.keyPem());
    client.put("ssl.keystore.certificate.chain", clientCertificate.certificatePem());
    String value = "0123456789".repeat(50_000);

    send(client, "mutual", value);

    try (var consumer = consumer(client, "mutual")) {
      assertThat(consumer.poll(Duration.ofSeconds(30)))
          .singleElement()
          .matches(record -> record.value().equals(value));
    }
  }

  @Test
  void aClientWithoutACertificateIsRefused() {
    assertLoginFails(tls("SSL"), SslAuthenticationException.class);
  }

  @ParameterizedTest
  @CsvSource({"PLAIN,bob", "PLAIN,nobody", "SCRAM-SHA-256,root", "SCRAM-SHA-512,nobody"})
  void aWrongPasswordGivesKafkasError(String mechanism, String user) {
    assertLoginFails(sasl(mechanism, user, "wrong"), SaslAuthenticationException.class);
  }

  @Test
  void accessFollowsTheAcls() throws Exception {
    Map<String, Object> bob = sasl("PLAIN", "bob", "bob-secret");
    root.createTopics(
            List.of(new NewTopic("open", 1, (short) 1), new NewTopic("closed", 1, (short) 1)))
        .all()
        .get();
    AclBinding write = allowBob(AclOperation.WRITE);
    root.createAcls(List.of(write)).all().get();

    send(bob, "open", "hello");

    assertThatThrownBy(() -> send(bob, "closed", "x"))
        .hasCauseInstanceOf(TopicAuthorizationException.class);
    try (var consumer = consumer(bob, "open");
        Admin admin = Admin.create(bob)) {
      assertThatThrownBy(() -> consumer.poll(Duration.ofSeconds(30)))
          .isInstanceOf(TopicAuthorizationException.class);
      assertThat(admin.listTopics().names().get()).containsExactly("open");
      assertThatThrownBy(() -> admin.deleteTopics(List.of("open")).all().get())
          .hasCauseInstanceOf(TopicAuthorizationException.class);
      assertThatThrownBy(() -> admin.createAcls(List.of(allowBob(AclOperation.ALL))).all().get())
          .hasCauseInstanceOf(ClusterAuthorizationException.class);
      assertThat(root.describeAcls(AclBindingFilter.ANY).values().get()).containsExactly(write);
      assertThat(root.deleteAcls(List.of(AclBindingFilter.ANY)).all().get()).containsExactly(write);
      assertThat(admin.listTopics().names().get()).isEmpty();
    }
  }

  @Test
  void aFetchSessionFollowsTheAclsEvenWhileItsPartitionIsQuiet() throws Exception {
    root.createTopics(List.of(new NewTopic("quiet", 1, (short) 1))).all().get();
    var read =
        new AclBinding(
            new ResourcePattern(ResourceType.TOPIC, "quiet", PatternType.LITERAL),
            allowBob(AclOperation.READ).entry());
    send(sasl("SCRAM-SHA-512", "root", "root-secret"), "quiet", "read already");
    var topic = new FetchRequestData.FetchTopic().setTopic("quiet");
    topic.partitions().add(new FetchRequestData.FetchPartition().setFetchOffset(1));
    try (var bob = new WireClient(broker.bootstrapServers("SASL_PLAINTEXT"))) {
      logInAsBob(bob);
      var opening = new FetchRequestData().setSessionEpoch(0).setTopics(List.of(topic));
      int id = bob.call(opening, 12, FetchResponseData.class).sessionId();
      var next = new FetchRequestData().setSessionId(id).setSessionEpoch(0);
      Callable<List<Errors>> fetch =
          () ->
              bob
                  .call(next.setSessionEpoch(next.sessionEpoch() + 1), 12, FetchResponseData.class)
                  .responses()
                  .stream()
                  .map(told -> Errors.forCode(told.partitions().getFirst().errorCode()))
                  .toList();
      assertThat(fetch.call()).containsExactly(Errors.TOPIC_AUTHORIZATION_FAILED);

      root.createAcls(List.of(read)).all().get();
      assertThat(fetch.call()).containsExactly(Errors.NONE);
      assertThat(fetch.call()).isEmpty();

      root.deleteAcls(List.of(read.toFilter())).all().get();
      assertThat(fetch.call()).containsExactly(Errors.TOPIC_AUTHORIZATION_FAILED);
    }
  }

  @Test
  void everyGroupApiNeedsAnAclOnTheGroup() throws Exception {
    var partition = new TopicPartition("grouped", 0);
    root.createTopics(List.of(new NewTopic(partition.topic(), 1, (short) 1))).all().get();
    root.alterConsumerGroupOffsets("g", Map.of(partition, new OffsetAndMetadata(7))).all().get();
    var commit =
        new OffsetCommitRequestData.OffsetCommitRequestTopic()
            .setName(partition.topic())
            .setPartitions(List.of(new OffsetCommitRequestData.OffsetCommitRequestPartition()));
    // Sent raw, since a stock client would get no further than FindCoordinator.
    Map<ApiMessage, Integer> versionOfRequest = new HashMap<>();
    versionOfRequest.putAll(
        Map.of(
            new ConsumerGroupHeartbeatRequestData().setGroupId("g"), 1,
            new ConsumerGroupDescribeRequestData().setGroupIds(List.of("g")), 1,
            new StreamsGroupHeartbeatRequestData().setGroupId("g"), 0,
            new StreamsGroupDescribeRequestData().setGroupIds(List.of("g")), 0));
    versionOfRequest.putAll(
        Map.of(
            new FindCoordinatorRequestData().setKey("g"), 3,
            new JoinGroupRequestData().setGroupId("g").setProtocolType("consumer"), 5,
            new SyncGroupRequestData().setGroupId("g"), 3,
            new HeartbeatRequestData().setGroupId("g"), 3,
            new LeaveGroupRequestData().setGroupId("g"), 2,
            new OffsetCommitRequestData().setGroupId("g").setTopics(List.of(commit)), 8,
            new OffsetFetchRequestData().setGroupId("g").setTopics(null), 7,
            new OffsetDeleteRequestData().setGroupId("g"), 0,
            new DescribeGroupsRequestData().setGroups(List.of("g")), 5,
            new DeleteGroupsRequestData().setGroupsNames(List.of("g")), 2));

    try (var bob = new WireClient(broker.bootstrapServers("SASL_PLAINTEXT"))) {
      logInAsBob(bob);
      for (var request : versionOfRequest.entrySet()) {
        bob.send(request.getKey(), request.getValue());

        assertThat(bob.receive().errorCounts())
            .as(ApiKeys.forId(request.getKey().apiKey()).name)
            .containsOnlyKeys(Errors.GROUP_AUTHORIZATION_FAILED);
      }
      assertThat(bob.call(new ListGroupsRequestData(), 4, ListGroupsResponseData.class).groups())
          .isEmpty();
    }
    assertThat(root.listConsumerGroupOffsets("g").partitionsToOffsetAndMetadata().get())
        .hasEntrySatisfying(partition, kept -> assertThat(kept.offset()).isEqualTo(7));
  }

  @Test
  void aMemberIsAssignedNoTopicThatItMayNotDescribe() throws Exception {
    var topics =
        List.of(
            new NewTopic("matched-seen", 1, (short) 1),
            new NewTopic("matched-hidden", 1, (short) 1));
    Uuid seen = root.createTopics(topics).topicId("matched-seen").get();
    root.listConsumerGroupOffsets("patterned").all().get();
    List<AclBinding> acls =
        Map.of(ResourceType.GROUP, "patterned", ResourceType.TOPIC, "matched-seen")
            .entrySet()
            .stream()
            .map(
                resource ->
                    new AclBinding(
                        new ResourcePattern(
                            resource.getKey(), resource.getValue(), PatternType.LITERAL),
                        allowBob(AclOperation.READ).entry()))
            .toList();
    root.createAcls(acls).all().get();
    var join =
        new ConsumerGroupHeartbeatRequestData()
            .setGroupId("patterned")
            .setMemberId("bob")
            .setRebalanceTimeoutMs(60_000)
            .setTopicPartitions(List.of());

    try (var bob = new WireClient(broker.bootstrapServers("SASL_PLAINTEXT"))) {
      logInAsBob(bob);
      bob.send(join.duplicate().setSubscribedTopicNames(List.of("matched-hidden")), 1);
      assertThat(bob.receive().errorCounts()).containsOnlyKeys(Errors.TOPIC_AUTHORIZATION_FAILED);

      join.setSubscribedTopicRegex("matched-.*");
      var assigned =
          await()
              .until(
                  () ->
                      bob.call(join, 1, ConsumerGroupHeartbeatResponseData.class)
                          .assignment()
                          .topicPartitions(),
                  partitions -> !partitions.isEmpty());
      assertThat(assigned).extracting(topic -> topic.topicId()).containsExactly(seen);
    } finally {
      root.deleteAcls(acls.stream().map(AclBinding::toFilter).toList()).all().get();
    }
  }

  @Test
  void aScramUserLogsInUntilDeleted() throws Exception {
    var strength = new ScramCredentialInfo(ScramMechanism.SCRAM_SHA_256, 4096);
    Map<String, Object> dave = sasl("SCRAM-SHA-256", "dave", "pässword");
    root.alterUserScramCredentials(
            List.of(new UserScramCredentialUpsertion("dave", strength, "pässword")))
        .all()
        .get();

    assertThat(root.describeUserScramCredentials().description("dave").get().credentialInfos())
        .containsExactly(strength);
    try (Admin admin = Admin.create(dave)) {
      assertThat(admin.describeCluster().nodes().get()).hasSize(1);
    }
    root.alterUserScramCredentials(
            List.of(new UserScramCredentialDeletion("dave", ScramMechanism.SCRAM_SHA_256)))
        .all()
        .get();
    assertLoginFails(dave, SaslAuthenticationException.class);
  }

  @Test
  void nothingIsServedBeforeALogin() throws IOException {
    try (var kafka = new WireClient(broker.bootstrapServers("SASL_PLAINTEXT"));
        var control = new WireClient(broker.bootstrapServers("SASL_PLAINTEXT"))) {
      kafka.send(new MetadataRequestData(), 12);
      control.sendFrame(ByteBuffer.allocate(10).putShort(ControlHandler.API_KEY).array());

      assertThat(kafka.isHungUpOn()).isTrue();
      assertThat(control.isHungUpOn()).isTrue();
    }
  }

  @Test
  void aFailedLoginGetsNoSecondTry() throws IOException {
    try (var client = new WireClient(broker.bootstrapServers("SASL_PLAINTEXT"))) {
      client.call(
          new SaslHandshakeRequestData().setMechanism("PLAIN"), 1, SaslHandshakeResponseData.class);
      var wrong = new SaslAuthenticateRequestData().setAuthBytes("\0bob\0wrong".getBytes(UTF_8));

      assertThat(client.call(wrong, 2, SaslAuthenticateResponseData.class).errorCode())
          .isEqualTo(Errors.SASL_AUTHENTICATION_FAILED.code());
      assertThat(client.isHungUpOn()).isTrue();
    }
  }

  @Test
  void anOldClientLogsInWithABareToken() throws IOException {
    try (var client = new WireClient(broker.bootstrapServers("SASL_PLAINTEXT"))) {
      client.call(
          new SaslHandshakeRequestData().setMechanism("PLAIN"), 0, SaslHandshakeResponseData.class);
      client.sendFrame("\0bob\0bob-secret".getBytes(UTF_8));

      assertThat(client.receiveFrame().remaining()).isZero();
      assertThat(client.call(new MetadataRequestData(), 12, MetadataResponseData.class).brokers())
          .hasSize(1);
    }
  }

  @Test
  void secretsAreNeverDescribed() throws Exception {
    var resource = new ConfigResource(ConfigResource.Type.BROKER, "1");

    var config =
        root.describeConfigs(List.of(resource), new DescribeConfigsOptions().includeSynonyms(true))
            .all()
            .get()
            .get(resource);

    assertThat(config.get("ssl.keystore.password").isSensitive()).isTrue();
    assertThat(config.entries())
        .flatExtracting(ConfigEntry::synonyms)
        .noneMatch(synonym -> String.valueOf(synonym.value()).contains("secret"));
  }

  @Test
  void followersCanLogInWithTheBrokersSettings() throws Exception {
    Map<String, Object> client =
        securityWith("inter.broker.listener.name", "SASL_PLAINTEXT").followerSettings();
    client.put("bootstrap.servers", broker.bootstrapServers("SASL_PLAINTEXT"));

    try (Admin admin = Admin.create(client)) {
      assertThat(admin.describeCluster().nodes().get()).hasSize(1);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "ssl.keystore.password,wrong,Cannot set up TLS",
    "listener.name.ssl.ssl.truststore.certificates,'',trusts none",
    "listener.name.sasl_ssl.plain.sasl.jaas.config,'',sasl_ssl.plain.sasl.jaas.config is not set",
    "sasl.scram.first.password,'',Set both"
  })
  void unusableSettingsAreRefusedAtStart(String key, String value, String reason) {
    assertThatThrownBy(() -> securityWith(key, value))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining(reason);
  }

  private static Security securityWith(String key, String value) {
    Map<String, String> values = new HashMap<>(settings);
    values.put(key, value);
    Settings checked = BrokerSettings.of(values);
    return new Security(checked, Listeners.from(checked));
  }

  private static void assertLoginFails(
      Map<String, Object> client, Class<? extends Exception> error) {
    try (Admin admin = Admin.create(client)) {
      assertThatThrownBy(() -> admin.describeCluster().nodes().get()).hasCauseInstanceOf(error);
    }
  }

  private static void logInAsBob(WireClient client) throws IOException {
    client.call(
        new SaslHandshakeRequestData().setMechanism("PLAIN"), 1, SaslHandshakeResponseData.class);
    client.call(
        new SaslAuthenticateRequestData().setAuthBytes("\0bob\0bob-secret".getBytes(UTF_8)),
        2,
        SaslAuthenticateResponseData.class);
  }

  private static AclBinding allowBob(AclOperation operation) {
    return new AclBinding(
        new ResourcePattern(ResourceType.TOPIC, "open", PatternType.LITERAL),
        new AccessControlEntry("User:bob", "*", operation, AclPermissionType.ALLOW));
  }

  private static void send(Map<String, Object> client, String topic, String value)
      throws Exception {
    try (var producer =
        new KafkaProducer<>(client, new StringSerializer(), new StringSerializer())) {
      producer.send(new ProducerRecord<>(topic, value)).get();
    }
  }

  private static KafkaConsumer<String, String> consumer(Map<String, Object> client, String topic) {
    var consumer = new KafkaConsumer<>(client, new StringDeserializer(), new StringDeserializer());
    consumer.assign(List.of(new TopicPartition(topic, 0)));
    consumer.seek(new TopicPartition(topic, 0), 0);
    return consumer;
  }

  private static Map<String, Object> tls(String listener) {
    return new HashMap<>(
        Map.of(
            "bootstrap.servers",
            broker.bootstrapServers(listener),
            "security.protocol",
            listener,
            "ssl.truststore.type",
            "PEM",
            "ssl.truststore.certificates",
            brokerCertificate.certificatePem()));
  }

  private static Map<String, Object> sasl(String mechanism, String user, String password) {
    Class<?> module = mechanism.equals("PLAIN") ? PlainLoginModule.class : ScramLoginModule.class;
    Map<String, Object> client = tls("SASL_SSL");
    client.put("sasl.mechanism", mechanism);
    client.put(
        "sasl.jaas.config",
        "%s required username=\"%s\" password=\"%s\";".formatted(module.getName(), user, password));
    return client;
  }
}
