package io.penstock.systemtest.quota;

import static io.penstock.systemtest.quota.Tenants.CONSUME;
import static io.penstock.systemtest.quota.Tenants.PRODUCE;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.apache.kafka.common.quota.ClientQuotaFilterComponent.ofDefaultEntity;
import static org.apache.kafka.common.quota.ClientQuotaFilterComponent.ofEntity;
import static org.apache.kafka.common.quota.ClientQuotaFilterComponent.ofEntityType;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterClientQuotasOptions;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.CreatePartitionsOptions;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.DeleteTopicsOptions;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.ThrottlingQuotaExceededException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.apache.kafka.common.quota.ClientQuotaFilter;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class QuotaTest {
  @RegisterExtension static final Rig rig = new Rig();

  private static String servers;
  private static Admin admin;

  @BeforeAll
  static void startBroker() throws Exception {
    servers = rig.embeddedBroker(Tenants.QUICK).bootstrapServers();
    admin = rig.admin(servers);
  }

  @ParameterizedTest
  @ValueSource(strings = {"tcp", "shm"})
  void aWriterIsHeld(String kind) throws Exception {
    new QuotaScenarios(new Tenants(rig, servers, kind)).holdAWriter();
  }

  @ParameterizedTest
  @ValueSource(strings = {"stock", "shm"})
  void aConsumerIsHeld(String kind) throws Exception {
    new QuotaScenarios(new Tenants(rig, servers, kind)).holdAConsumer();
  }

  @ParameterizedTest
  @ValueSource(strings = {"tcp", "shm"})
  void aWorkerIsHeld(String kind) throws Exception {
    new QuotaScenarios(new Tenants(rig, servers, kind)).holdAWorker();
  }

  @Test
  void theReplyComesAtOnceWithTheThrottleTime() throws Exception {
    var tenants = new Tenants(rig, servers, "stock");
    rig.createTopic(servers, new NewTopic("told", 1, (short) 1));
    tenants.setQuota("told", PRODUCE, 100.0);
    var producer = tenants.producer("told");

    producer.send(new ProducerRecord<>("told", new byte[100_000])).get();

    assertThat(producer.metrics().values())
        .filteredOn(metric -> metric.metricName().name().equals("produce-throttle-time-max"))
        .singleElement()
        .satisfies(metric -> assertThat((double) metric.metricValue()).isBetween(9e5, 11e5));
  }

  @Test
  void filtersFindWhatWasSet() throws Exception {
    var ann = entity("user", "ann");
    var anyone = entity("user", null);
    var pair = new ClientQuotaEntity(Map.of("user", "ann", "client-id", "app"));
    alter(ann, PRODUCE, 1e9);
    alter(ann, CONSUME, 2e9);
    alter(pair, CONSUME, 3e9);
    alter(anyone, PRODUCE, 4e9);
    var onlyChecked = new AlterClientQuotasOptions().validateOnly(true);
    admin.alterClientQuotas(change(entity("user", "bob"), PRODUCE, 1.0), onlyChecked).all().get();

    assertThat(describe(ClientQuotaFilter.containsOnly(List.of(ofEntityType("user")))))
        .isEqualTo(Map.of(ann, Map.of(PRODUCE, 1e9, CONSUME, 2e9), anyone, Map.of(PRODUCE, 4e9)));
    assertThat(describe(ClientQuotaFilter.contains(List.of(ofEntity("user", "ann")))))
        .containsOnlyKeys(ann, pair);
    assertThat(describe(ClientQuotaFilter.contains(List.of(ofDefaultEntity("user")))))
        .containsOnlyKeys(anyone);
    assertThat(describe(ClientQuotaFilter.contains(List.of(ofEntityType("ip"))))).isEmpty();

    alter(anyone, PRODUCE, null);
    assertThat(describe(ClientQuotaFilter.all())).containsKey(ann).doesNotContainKey(anyone);
  }

  @Test
  void changesToTopicsAreRefusedWhileTheirClientIsInDebt() throws Exception {
    alter(entity("client-id", "builder"), "controller_mutation_rate", 0.001);
    var first = new NewTopic("built", 3, (short) 1);
    var once = new CreateTopicsOptions().retryOnQuotaViolation(false);

    // Each has a connection of its own, since a client waits out the throttle time.
    assertThatThrownBy(
            () ->
                builder()
                    .createTopics(List.of(new NewTopic("built", 3, (short) 9)), once)
                    .all()
                    .get())
        .hasCauseInstanceOf(InvalidReplicationFactorException.class);
    builder().createTopics(List.of(first), once).all().get();
    assertThatThrownBy(() -> builder().createTopics(List.of(first), once).all().get())
        .hasCauseInstanceOf(TopicExistsException.class);

    var more = Map.of("built", NewPartitions.increaseTo(4));
    for (KafkaFuture<Void> refused :
        List.of(
            builder().createTopics(List.of(new NewTopic("unbuilt", 1, (short) 1)), once).all(),
            builder()
                .createPartitions(more, new CreatePartitionsOptions().retryOnQuotaViolation(false))
                .all(),
            builder()
                .deleteTopics(
                    List.of("built"), new DeleteTopicsOptions().retryOnQuotaViolation(false))
                .all())) {
      assertThatThrownBy(refused::get)
          .cause()
          .isInstanceOfSatisfying(
              ThrottlingQuotaExceededException.class,
              e -> assertThat(e.throttleTimeMs()).isBetween(2_500_000, 3_000_000));
    }
    admin.deleteTopics(List.of("built")).all().get();
  }

  @Test
  void anAddressIsHeldToItsRateOfConnections() throws Exception {
    var address = entity("ip", "127.0.0.2");
    alter(address, "connection_creation_rate", 1.0);
    assertThat(describe(ClientQuotaFilter.contains(List.of(ofEntity("ip", "127.0.0.2")))))
        .isEqualTo(Map.of(address, Map.of("connection_creation_rate", 1.0)));

    long startNs = System.nanoTime();
    long served = IntStream.range(0, 20).filter(_ -> isServed("127.0.0.2")).count();
    assertThat(served).isBetween(1L, 1 + NANOSECONDS.toSeconds(System.nanoTime() - startNs));
    assertThat(IntStream.range(0, 5)).allMatch(_ -> isServed("127.0.0.3"));

    alter(address, "connection_creation_rate", null);
    assertThat(IntStream.range(0, 5)).allMatch(_ -> isServed("127.0.0.2"));
  }

  @Test
  void limitsOnConnectionsChangeLive() throws Exception {
    var cluster = new ConfigResource(ConfigResource.Type.BROKER, "");
    var entry = new ConfigEntry("max.connections.per.ip.overrides", "127.0.0.4:0");
    for (var change : List.of(AlterConfigOp.OpType.SET, AlterConfigOp.OpType.DELETE)) {
      admin
          .incrementalAlterConfigs(Map.of(cluster, List.of(new AlterConfigOp(entry, change))))
          .all()
          .get();
      Machine.await("the limit")
          .until(() -> isServed("127.0.0.4") == (change == AlterConfigOp.OpType.DELETE));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "user, u, request_percentage, 50, does not enforce request_percentage",
    "user, u, producer_byte_rate, 0, whole number",
    "user, u, producer_byte_rate, 1.5, whole number",
    "user, u, producer_byte_rate, NaN, whole number",
    "user, '', producer_byte_rate, 1, a name of 1 to",
    "team, u, producer_byte_rate, 1, no entity type team",
    "user, u, controller_mutation_rate, 0, above 0",
    "user, u, connection_creation_rate, 1, is set on an ip",
    "ip, 127.0.0.1, producer_byte_rate, 1, is set on an ip",
    "ip, localhost, connection_creation_rate, 1, no IP address"
  })
  void whatWouldNotBeEnforcedIsRefused(
      String type, String name, String key, double rate, String why) {
    assertThatThrownBy(() -> alter(entity(type, name), key, rate))
        .hasCauseInstanceOf(InvalidRequestException.class)
        .hasMessageContaining(why);
  }

  private static Admin builder() {
    Admin client = Admin.create(Map.of("bootstrap.servers", servers, "client.id", "builder"));
    rig.own(() -> client.close(Duration.ZERO));
    return client;
  }

  /** Whether a new connection from a loopback address gets an answer to ApiVersions. */
  private static boolean isServed(String from) {
    int port = Integer.parseInt(servers.substring(servers.lastIndexOf(':') + 1));
    try (var socket =
        new Socket(
            InetAddress.ofLiteral(Machine.address()), port, InetAddress.ofLiteral(from), 0)) {
      socket.setSoTimeout((int) Machine.patience().toMillis());
      socket.getOutputStream().write(HexFormat.of().parseHex("0000000a0012000000000001ffff"));
      return socket.getInputStream().read() >= 0;
    } catch (IOException _) {
      return false;
    }
  }

  private static ClientQuotaEntity entity(String type, @Nullable String name) {
    return new ClientQuotaEntity(Collections.singletonMap(type, name));
  }

  private static List<ClientQuotaAlteration> change(
      ClientQuotaEntity entity, String key, @Nullable Double rate) {
    return List.of(
        new ClientQuotaAlteration(entity, List.of(new ClientQuotaAlteration.Op(key, rate))));
  }

  private static void alter(ClientQuotaEntity entity, String key, @Nullable Double rate)
      throws Exception {
    admin.alterClientQuotas(change(entity, key, rate)).all().get();
  }

  private static Map<ClientQuotaEntity, Map<String, Double>> describe(ClientQuotaFilter filter)
      throws Exception {
    return admin.describeClientQuotas(filter).entities().get();
  }
}
