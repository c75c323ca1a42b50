package io.penstock.systemtest.differential;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.ApacheKafka;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.AlterConfigOp.OpType;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.DescribeConfigsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The same changes and questions, put to Apache Kafka and to Penstock. */
@Tag("long")
class BrokerConfigsDifferentialTest {
  private static final ConfigResource CLUSTER = new ConfigResource(ConfigResource.Type.BROKER, "");
  private static final ConfigResource BROKER = new ConfigResource(ConfigResource.Type.BROKER, "1");
  private static final ConfigResource TOPIC =
      new ConfigResource(ConfigResource.Type.TOPIC, "plain");

  @RegisterExtension static final Rig rig = new Rig();

  private static Admin kafka;
  private static Admin penstock;

  @BeforeAll
  static void startBoth() throws Exception {
    ApacheKafka reference = ApacheKafka.launch(rig, Map.of("log.retention.bytes", "7000000"));
    penstock = rig.broker().set("log.retention.bytes", 7_000_000).start().admin();
    kafka = rig.admin(reference.awaitReady().bootstrapServers());
    for (Admin admin : List.of(kafka, penstock)) {
      admin.createTopics(List.of(new NewTopic(TOPIC.name(), 1, (short) 1))).all().get();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "BROKER, 1, SET, log.segment.bytes, 2000000",
    "BROKER, 1, SET, log.segment.bytes, many",
    "BROKER, 1, SET, log.cleanup.policy, shred",
    "BROKER, 1, APPEND, log.cleanup.policy, compact",
    "BROKER, 1, APPEND, log.segment.bytes, 1",
    "BROKER, 1, DELETE, log.roll.ms, ''",
    "BROKER, 1, DELETE, no.such.setting, ''",
    "BROKER, 1, SET, node.id, 2",
    "BROKER, 1, SET, log.retention.hours, 2",
    "BROKER, 1, SET, min.insync.replicas, 2",
    "BROKER, '', SET, min.insync.replicas, 1",
    "BROKER, '', SET, log.cleaner.threads, 2",
    "BROKER, 1, SET, ssl.keystore.location, a.p12",
    "BROKER, '', SET, listener.name.ssl.ssl.keystore.location, a.p12",
    "BROKER_LOGGER, 1, SET, no.such.logger, INFO",
    "BROKER_LOGGER, 1, APPEND, root, INFO",
    "GROUP, workers, SET, consumer.session.timeout.ms, 50000",
    "GROUP, workers, SET, no.such.setting, 1",
    "TOPIC, plain, SET, no.such.setting, 1",
    "TOPIC, absent, SET, retention.ms, 1",
  })
  void aChangeHasTheSameOutcome(
      ConfigResource.Type type, String name, OpType operation, String key, String value)
      throws Exception {
    var resource = new ConfigResource(type, name);

    assertThat(alter(penstock, resource, operation, key, value))
        .isEqualTo(alter(kafka, resource, operation, key, value));
  }

  @Test
  void sourcesAndSynonymsAreTheSame() throws Exception {
    for (Admin admin : List.of(kafka, penstock)) {
      alter(admin, CLUSTER, OpType.SET, "log.retention.bytes", "8000000");
      alter(admin, BROKER, OpType.SET, "log.retention.bytes", "9000000");
    }

    Machine.await("Kafka to apply both")
        .until(() -> describe(kafka, TOPIC).get("retention.bytes").value(), "9000000"::equals);
    Map.of(CLUSTER, "log.retention.bytes", BROKER, "log.retention.bytes", TOPIC, "retention.bytes")
        .forEach(
            (resource, key) ->
                assertThat(describe(penstock, resource).get(key))
                    .usingRecursiveComparison()
                    .isEqualTo(describe(kafka, resource).get(key)));
  }

  @ParameterizedTest
  @CsvSource({"BROKER, 1", "TOPIC, plain", "GROUP, workers"})
  void whatBothHaveIsOfTheSameType(ConfigResource.Type type, String name) {
    Map<String, String> ours = types(penstock, new ConfigResource(type, name));
    Map<String, String> theirs = types(kafka, new ConfigResource(type, name));
    ours.keySet().retainAll(theirs.keySet());
    theirs.keySet().retainAll(ours.keySet());

    assertThat(ours).hasSizeGreaterThan(5).containsAllEntriesOf(theirs);
  }

  private static Map<String, String> types(Admin admin, ConfigResource resource) {
    Map<String, String> types = new TreeMap<>();
    for (ConfigEntry entry : describe(admin, resource).entries()) {
      types.put(entry.name(), entry.type() + (entry.isSensitive() ? ", sensitive" : ""));
    }
    return types;
  }

  private static String alter(
      Admin admin, ConfigResource resource, OpType operation, String key, String value)
      throws InterruptedException {
    var change = new AlterConfigOp(new ConfigEntry(key, value), operation);
    try {
      admin.incrementalAlterConfigs(Map.of(resource, List.of(change))).all().get();
      return "done";
    } catch (ExecutionException e) {
      return e.getCause().getClass().getSimpleName();
    }
  }

  private static Config describe(Admin admin, ConfigResource resource) {
    var options = new DescribeConfigsOptions().includeSynonyms(true);
    return admin
        .describeConfigs(List.of(resource), options)
        .all()
        .toCompletionStage()
        .toCompletableFuture()
        .join()
        .get(resource);
  }
}
