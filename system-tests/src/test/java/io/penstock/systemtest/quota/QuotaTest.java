package io.penstock.systemtest.quota;

import static io.penstock.systemtest.quota.Tenants.CONSUME;
import static io.penstock.systemtest.quota.Tenants.PRODUCE;
import static org.apache.kafka.common.quota.ClientQuotaFilterComponent.ofDefaultEntity;
import static org.apache.kafka.common.quota.ClientQuotaFilterComponent.ofEntity;
import static org.apache.kafka.common.quota.ClientQuotaFilterComponent.ofEntityType;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.systemtest.harness.Rig;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterClientQuotasOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.InvalidRequestException;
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

  @ParameterizedTest
  @CsvSource({
    "user, u, request_percentage, 50, does not enforce request_percentage",
    "user, u, producer_byte_rate, 0, whole number",
    "user, u, producer_byte_rate, 1.5, whole number",
    "user, u, producer_byte_rate, NaN, whole number",
    "user, '', producer_byte_rate, 1, a name of 1 to",
    "team, u, producer_byte_rate, 1, no entity type team",
    "ip, 127.0.0.1, connection_creation_rate, 1, no quotas by address"
  })
  void whatWouldNotBeEnforcedIsRefused(
      String type, String name, String key, double rate, String why) {
    assertThatThrownBy(() -> alter(entity(type, name), key, rate))
        .hasCauseInstanceOf(InvalidRequestException.class)
        .hasMessageContaining(why);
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
