package io.penstock.systemtest.tools;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.cli.Penstock;
import io.penstock.cli.console.Console;
import io.penstock.client.PenstockProducer;
import io.penstock.client.Transport;
import io.penstock.systemtest.contract.RawClient;
import io.penstock.systemtest.harness.ApacheKafka;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Rig;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.message.AlterConfigsRequestData;
import org.apache.kafka.common.message.AlterConfigsRequestData.AlterConfigsResource;
import org.apache.kafka.common.message.AlterConfigsRequestData.AlterableConfig;
import org.apache.kafka.common.message.AlterConfigsResponseData;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** {@code penstock configs} and {@code kafka-configs.sh}, on a broker with a log of its own. */
class LiveChangesTest {
  private static final String AUTHORIZER = "io.penstock.broker.security.AclAuthorizer";

  @RegisterExtension static final Rig rig = new Rig();

  private static BrokerProcess broker;

  @BeforeAll
  static void startBroker() {
    broker =
        rig.broker()
            .offer(Transport.SHM)
            .set("authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer")
            .set("allow.everyone.if.no.acl.found", true)
            .start();
  }

  @Test
  void aLogLevelHoldsForAPackageUntilItIsReset() {
    penstock(0, "acls add --principal User:other --topic closed --prefix --operation all");
    penstock(1, "topics create closed-before");

    assertThat(penstock(0, "configs log-levels io.penstock.broker.security=debug"))
        .contains("1 io.penstock INFO", "1 io.penstock.broker.security DEBUG", "1 root WARN")
        .doesNotContain(AUTHORIZER);
    assertThat(penstock(0, "configs log-levels --all")).contains(AUTHORIZER + " DEBUG");
    penstock(1, "topics describe closed-during");

    penstock(0, "configs log-levels --reset io.penstock.broker.security");
    penstock(1, "topics describe closed-after");
    assertThat(broker.log().lines().filter(line -> line.contains(" DEBUG ")))
        .isNotEmpty()
        .allMatch(line -> line.contains("closed-during"));
  }

  @Test
  void aMistakeInLogLevelsChangesNone() {
    assertThat(penstock(1, "configs log-levels root=error io.penstock=loud"))
        .contains("LOUD is no log level", "none has changed");
    assertThat(penstock(1, "configs log-levels io.penstok=debug")).contains("no logger io.penstok");
    assertThat(penstock(1, "configs log-levels --reset root")).contains("must have a level");

    assertThat(penstock(0, "configs log-levels")).contains("1 root WARN");
  }

  @Test
  void settingsAreSetListedAndDeleted() {
    penstock(0, "configs set log.retention.ms=3d");
    penstock(0, "configs set log.retention.ms=1h --broker 1");
    penstock(0, "configs set log.segment.bytes=1MiB --dry-run");
    assertThat(penstock(0, "configs list"))
        .contains("- log.retention.ms cluster 259200000", "1 log.retention.ms broker 3600000")
        .doesNotContain("log.segment.bytes");

    penstock(0, "configs delete log.retention.ms --broker 1");
    assertThat(penstock(0, "configs list --all"))
        .contains("1 log.retention.ms cluster 259200000", "1 node.id file 1");
    assertThat(penstock(1, "configs delete log.retention.ms --broker 1")).contains("not set live");
    assertThat(penstock(1, "configs set log.roll.ms=1h --broker 7")).contains("no live broker");
    assertThat(penstock(1, "configs set node.id=2")).contains("restart the broker");
    assertThat(penstock(0, "configs set num.io.threads=4")).contains("has no effect");

    penstock(0, "configs delete log.retention.ms num.io.threads");
    assertThat(penstock(0, "configs list")).isEqualTo("BROKER KEY SOURCE VALUE ");
  }

  @ParameterizedTest
  @EnumSource(names = {"TCP", "SHM"})
  void aNewDefaultBindsAProducerThatIsAlreadyWriting(Transport transport) throws Exception {
    var record = new ProducerRecord<String, String>("over-" + transport, "x".repeat(1000));
    broker.createTopic(record.topic(), 1, Map.of());
    var text = new StringSerializer();
    try (var producer = new PenstockProducer<>(broker.clientSettings(transport), text, text)) {
      producer.send(record).get();

      penstock(0, "configs set message.max.bytes=500");
      assertThatThrownBy(() -> producer.send(record).get())
          .hasCauseInstanceOf(RecordTooLargeException.class);

      penstock(0, "configs delete message.max.bytes");
      assertThat(producer.send(record).get().offset()).isOne();
    }
  }

  @Test
  void theOlderRequestReplacesAllOfABrokersSettings() {
    penstock(0, "configs set log.roll.ms=1h log.retention.bytes=1GiB --broker 1");
    var resource =
        new AlterConfigsResource()
            .setResourceType(ConfigResource.Type.BROKER.id())
            .setResourceName("1");
    resource.configs().add(new AlterableConfig().setName("log.roll.ms").setValue("7"));
    var request = new AlterConfigsRequestData();
    request.resources().add(resource);

    try (var raw = new RawClient(broker.bootstrapServers())) {
      var response = raw.call(request, 2, AlterConfigsResponseData.class);
      assertThat(response.responses().getFirst().errorCode()).isZero();
    }

    assertThat(penstock(0, "configs list")).endsWith("VALUE 1 log.roll.ms broker 7 ");
    penstock(0, "configs delete log.roll.ms --broker 1");
  }

  @Test
  @Tag("long")
  void kafkasToolDoesTheSame() {
    String all = "--entity-type brokers --entity-default";
    String one = "--entity-type brokers --entity-name 1";
    String loggers = "--entity-type broker-loggers --entity-name 1";
    kafkaConfigs(all + " --alter --add-config message.max.bytes=2000");
    kafkaConfigs(one + " --alter --add-config message.max.bytes=3000");
    assertThat(kafkaConfigs("--entity-type brokers --describe"))
        .contains(
            "message.max.bytes=3000 sensitive=false synonyms={DYNAMIC_BROKER_CONFIG:message.max.bytes=3000,"
                + " DYNAMIC_DEFAULT_BROKER_CONFIG:message.max.bytes=2000,"
                + " DEFAULT_CONFIG:message.max.bytes=1048588}");
    kafkaConfigs(one + " --alter --delete-config message.max.bytes");
    kafkaConfigs(all + " --alter --delete-config message.max.bytes");
    assertThat(kafkaConfigs(one + " --describe --all")).contains("message.max.bytes=1048588");

    kafkaConfigs(loggers + " --alter --add-config io.penstock.storage=WARN");
    assertThat(kafkaConfigs(loggers + " --describe")).contains("io.penstock.storage=WARN");
    kafkaConfigs(loggers + " --alter --delete-config io.penstock.storage");

    kafkaConfigs("--entity-type users --entity-name ann --alter --add-config producer_byte_rate=9");
    assertThat(kafkaConfigs("--entity-type users --describe")).contains("'ann'", "rate=9");
  }

  /** Both streams, with single spaces between the words. */
  private static String penstock(int status, String arguments) {
    var output = new ByteArrayOutputStream();
    Console console = Console.of(InputStream.nullInputStream(), output, output, false);
    String line = arguments + " --bootstrap-server " + broker.bootstrapServers();
    int actual = Penstock.run(console, line.split(" "));
    String text = output.toString(StandardCharsets.UTF_8).replaceAll("\\s+", " ");
    assertThat(actual).as("%s: %s", arguments, text).isEqualTo(status);
    return text;
  }

  private static String kafkaConfigs(String arguments) {
    return ApacheKafka.tool(rig, "org.apache.kafka.tools.ConfigCommand", arguments.split(" "))
        .arguments("--bootstrap-server", broker.bootstrapServers())
        .run()
        .stdout();
  }
}
