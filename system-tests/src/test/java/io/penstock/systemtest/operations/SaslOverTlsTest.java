package io.penstock.systemtest.operations;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assumptions.assumeThat;

import io.penstock.client.PenstockConsumer;
import io.penstock.client.PenstockProducer;
import io.penstock.client.Transport;
import io.penstock.systemtest.harness.Launch;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A broker that is secured as the manual says, with users and ACLs made by the command. */
class SaslOverTlsTest {
  @RegisterExtension static final Rig rig = new Rig();

  /** Alice may use the topics and groups that start with "ours". Bob has a login and no ACL. */
  private static final String PASSWORD = "correct horse";

  private static Path certificate;
  private static Map<String, String> secured;
  private static String servers;

  enum Client {
    STOCK,
    SHM,
    TCP
  }

  @BeforeAll
  static void start() throws Exception {
    Path store = rig.newFolder("keys").resolve("broker.p12");
    certificate = store.resolveSibling("ca.pem");
    rig.program(Path.of(System.getProperty("java.home"), "bin", "keytool").toString())
        .arguments(
            "-J-XX:TieredStopAtLevel=1 -genkeypair -keyalg EC -alias key -storepass changeit"
                .split(" "))
        .arguments(
            "-dname", "CN=127.0.0.1", "-ext", "san=ip:127.0.0.1", "-keystore", store.toString())
        .run();
    byte[] encoded =
        KeyStore.getInstance(store.toFile(), "changeit".toCharArray())
            .getCertificate("key")
            .getEncoded();
    Files.writeString(
        certificate,
        "-----BEGIN CERTIFICATE-----\n"
            + Base64.getMimeEncoder().encodeToString(encoded)
            + "\n-----END CERTIFICATE-----\n");
    secured =
        Map.of(
            "listeners", "SASL_SSL://127.0.0.1:0",
            "ssl.keystore.location", store.toString(),
            "ssl.keystore.password", "changeit",
            "sasl.enabled.mechanisms", "SCRAM-SHA-512",
            "sasl.scram.first.user", "admin",
            "sasl.scram.first.password", PASSWORD,
            "authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users", "User:admin",
            "offsets.topic.num.partitions", "1",
            "group.initial.rebalance.delay.ms", "0");
    servers = rig.embeddedBroker(secured).bootstrapServers();

    as("admin", PASSWORD + "\n", "users set alice --iterations 4096").output();
    as("admin", PASSWORD, "users set bob --iterations 4096").output();
    as(
            "admin",
            "",
            "acls add --principal alice --producer --consumer --prefix --topic ours --group ours")
        .output();
    for (String topic : List.of("ours", "ours-kcat", "ours-STOCK", "ours-SHM", "ours-TCP")) {
      as("admin", "", "topics create " + topic).output();
    }
  }

  @ParameterizedTest
  @EnumSource
  void recordsFlow(Client client) throws Exception {
    String topic = "ours-" + client;
    try (var producer = producer(client, login("alice", PASSWORD));
        var consumer = consumer(client, login("alice", PASSWORD), topic)) {
      producer.send(new ProducerRecord<>(topic, "secret")).get(1, MINUTES);
      consumer.subscribe(List.of(topic));

      assertThat(consumer.poll(Machine.patience()))
          .extracting(ConsumerRecord::value)
          .containsExactly("secret");
      consumer.commitSync();
      if (client != Client.STOCK) {
        Transport wanted = Transport.valueOf(client.name());
        assertThat(((PenstockProducer<?, ?>) producer).transports().values())
            .containsExactly(wanted);
        assertThat(((PenstockConsumer<?, ?>) consumer).transports().values())
            .containsExactly(wanted);
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void aWrongPasswordGivesKafkasError(Client client) {
    assertRefused(client, login("alice", "wrong"), SaslAuthenticationException.class);
  }

  @ParameterizedTest
  @EnumSource
  void aMissingAclGivesKafkasError(Client client) {
    assertRefused(client, login("bob", PASSWORD), TopicAuthorizationException.class);
    try (var consumer = consumer(client, login("alice", PASSWORD), "theirs")) {
      consumer.subscribe(List.of("ours"));
      assertThatThrownBy(() -> consumer.poll(Machine.patience()))
          .isInstanceOf(GroupAuthorizationException.class);
    }
  }

  /** Metadata is then allowed, so the refusal has to come from the ring or the grant itself. */
  @ParameterizedTest
  @EnumSource
  void describingATopicGivesNoAccessToItsRecords(Client client) throws IOException {
    String user = "viewer-" + client;
    as("admin", PASSWORD, "users set " + user + " --iterations 4096").output();
    as("admin", "", "acls add --operation describe --topic ours --principal " + user).output();
    // Write on any topic is enough for a producer id.
    as("admin", "", "acls add --operation write --topic another --principal " + user).output();

    assertRefused(client, login(user, PASSWORD), TopicAuthorizationException.class);
  }

  @Test
  void kcatLogsInAndIsToldOfRefusals() throws IOException {
    assumeThat(Files.exists(Path.of("/usr/bin/kcat")) || System.getenv("CI") != null)
        .as("kcat is installed")
        .isTrue();
    Path line = Files.writeString(rig.newFolder("input").resolve("line"), "secret\n");

    kcat("alice", PASSWORD, "-P -t ours-kcat").input(line).run();
    assertThat(kcat("alice", PASSWORD, "-C -t ours-kcat -c 1").run().stdout())
        .isEqualTo("secret\n");
    kcat("alice", "wrong", "-L").start().awaitStderr("SASL authentication error").kill();
    kcat("bob", PASSWORD, "-C -t ours-kcat -e")
        .start()
        .awaitStderr("Topic authorization failed")
        .kill();
  }

  @Test
  void theCommandManagesAUserFromFirstLoginToLast() throws IOException {
    as("admin", PASSWORD + "\r\n", "users set carol").output();
    assertThat(as("admin", "", "users list").output())
        .containsPattern("carol +SCRAM-SHA-512 +8192");
    as("admin", "", "topics create carols").output();
    assertThat(as("carol", "x\n", "produce carols").error()).contains("penstock acls add");
    assertThat(as("carol", "", "users list").error()).contains("penstock acls add");

    String rules = " --principal carol --producer --consumer --topic carols";
    as("admin", "", "acls add" + rules).output();
    assertThat(as("admin", "", "acls list --principal carol --json").output())
        .contains("\"operation\":\"write\"")
        .doesNotContain("alice");
    as("carol", "x\n", "produce carols").output();
    assertThat(as("carol", "", "consume carols --from-beginning --until-end").output())
        .isEqualTo("x\n");
    assertThat(as("carol", "", "top -n 1 --interval 0.1").output())
        .contains("carols", "needs Describe on the cluster")
        .doesNotContain("ours");

    as("admin", "", "acls remove" + rules).output();
    assertThat(as("carol", "", "consume carols --until-end").error()).contains("penstock acls add");
    as("admin", "", "users delete carol").output();
    assertThat(as("carol", "", "topics list").error()).contains("check the user, password");
  }

  @Test
  void aTrustStoreOfAnotherTypeIsExplained() throws IOException {
    assertThat(as("admin", "", "topics list -X ssl.truststore.type=JKS").error())
        .contains("ca.pem", "PKCS12 or PEM");
  }

  @Test
  void brokersLogInToEachOtherToReplicateAndToMeasureLag() throws Exception {
    MetricsPort metrics = MetricsPort.free();
    String voter = "127.0.0.1:" + Machine.freePort();
    Map<String, String> member = new HashMap<>(secured);
    member.put("controller.quorum.voters", "1@" + voter);
    member.put("listener.security.protocol.map", "CONTROLLER:SSL");
    member.put("ssl.truststore.type", "PEM");
    member.put("ssl.truststore.location", certificate.toString());
    member.put(
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config",
        login("admin", PASSWORD).get("sasl.jaas.config").toString());
    member.put("metrics.listener", metrics.address());
    String cluster = rig.embeddedBroker(member).bootstrapServers();
    Map<String, Object> login = new HashMap<>(login("admin", PASSWORD));
    login.put("bootstrap.servers", cluster);
    Admin admin = rig.own(Admin.create(login));
    // The first broker becomes the coordinator, and the second the leader.
    admin.listConsumerGroupOffsets("g").all().get();
    member.remove("metrics.listener");
    member.put("node.id", "2");
    member.put("controller.listener", "127.0.0.1:" + Machine.freePort());
    rig.embeddedBroker(member);
    var topic =
        new NewTopic("copied", Map.of(0, List.of(2, 1)))
            .configs(Map.of("min.insync.replicas", "2"));
    admin.createTopics(List.of(topic)).all().get();

    as("admin", "a\nb\nc\n", "produce copied -b " + cluster).output();
    as("admin", "", "consume copied --group g --from-beginning --max-messages 1 -b " + cluster)
        .output();

    metrics.await("penstock_group_lag_records{group=\"g\",partition=\"0\",topic=\"copied\"}", 2);
  }

  private static void assertRefused(
      Client client, Map<String, Object> login, Class<? extends Exception> error) {
    try (var producer = producer(client, login);
        var consumer = consumer(client, login, null)) {
      assertThatThrownBy(() -> producer.send(new ProducerRecord<>("ours", "x")).get(1, MINUTES))
          .cause()
          .isInstanceOf(error);
      consumer.assign(List.of(new TopicPartition("ours", 0)));
      assertThatThrownBy(() -> consumer.poll(Machine.patience())).isInstanceOf(error);
    }
  }

  private static Map<String, Object> login(String user, String password) {
    return Map.of(
        "bootstrap.servers",
        servers,
        "security.protocol",
        "SASL_SSL",
        "ssl.truststore.type",
        "PEM",
        "ssl.truststore.location",
        certificate.toString(),
        "sasl.mechanism",
        "SCRAM-SHA-512",
        "sasl.jaas.config",
        "org.apache.kafka.common.security.scram.ScramLoginModule required username=\"%s\" password=\"%s\";"
            .formatted(user, password));
  }

  private static Producer<String, String> producer(Client client, Map<String, Object> login) {
    var text = new StringSerializer();
    return client == Client.STOCK
        ? new KafkaProducer<>(login, text, text)
        : new PenstockProducer<>(on(client, login), text, text);
  }

  private static Consumer<String, String> consumer(
      Client client, Map<String, Object> login, String group) {
    Map<String, Object> settings = on(client, login);
    settings.put("auto.offset.reset", "earliest");
    settings.put("fetch.max.wait.ms", "20");
    if (group != null) {
      settings.put("group.id", group);
    }
    var text = new StringDeserializer();
    return client == Client.STOCK
        ? new KafkaConsumer<>(settings, text, text)
        : new PenstockConsumer<>(settings, text, text);
  }

  private static Map<String, Object> on(Client client, Map<String, Object> login) {
    Map<String, Object> settings = new HashMap<>(login);
    if (client != Client.STOCK) {
      settings.put("penstock.transport", client.name().toLowerCase(Locale.ROOT));
    }
    return settings;
  }

  /** Logs in with the example file that is shipped, filled in. */
  private static Outcome as(String user, String input, String words) throws IOException {
    String settings =
        Files.readString(Machine.checkout().resolve("config/client.properties"))
            .replace("broker.example.com:9092", servers)
            .replace("/etc/penstock/ca.pem", certificate.toString())
            .replace("alice", user)
            .replace("change-me", PASSWORD);
    Path file = Files.writeString(certificate.resolveSibling(user + ".properties"), settings);
    return Outcome.of(input, false, words, "--command-config", file.toString());
  }

  private static Launch kcat(String user, String password, String words) {
    return rig.program("kcat", "-b", servers)
        .arguments("-X", "security.protocol=SASL_SSL", "-X", "ssl.ca.location=" + certificate)
        .arguments("-X", "sasl.mechanism=SCRAM-SHA-512", "-X", "fetch.wait.max.ms=20")
        .arguments("-X", "sasl.username=" + user, "-X", "sasl.password=" + password)
        .arguments(words.split(" "));
  }
}
