package io.penstock.systemtest.tools;

import static io.penstock.systemtest.tools.Topics.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.ApacheKafka;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Peers;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class KafkaToolsTest {
  @RegisterExtension static final Rig rig = new Rig();

  private static final int OFFSETS_PARTITIONS = 7;

  private static BrokerProcess broker;

  @BeforeAll
  static void startBroker() {
    broker = rig.broker().set("offsets.topic.num.partitions", OFFSETS_PARTITIONS).start();
  }

  @Test
  void topicTool() {
    tool("TopicCommand", "--create --topic managed --partitions 2 --config retention.ms=12345678");
    tool("TopicCommand", "--alter --topic managed --partitions 3");
    assertThat(tool("TopicCommand", "--describe --topic managed"))
        .contains(
            "PartitionCount: 3",
            "retention.ms=12345678",
            "Partition: 2 Leader: 1 Replicas: 1 Isr: 1");
    tool("TopicCommand", "--delete --topic managed");
    assertThat(get(broker.admin().listTopics().names())).doesNotContain("managed");
  }

  @Test
  @Tag("long") // Each run of the tool starts a JVM.
  void configToolSetsQuotas() {
    tool(
        "ConfigCommand",
        "--alter --entity-type ips --entity-name 127.0.0.9 --add-config connection_creation_rate=7");
    assertThat(tool("ConfigCommand", "--describe --entity-type ips"))
        .contains("'127.0.0.9' are connection_creation_rate=7");
    tool(
        "ConfigCommand",
        "--alter --entity-type users --entity-name ann --add-config producer_byte_rate=1024");
    assertThat(tool("ConfigCommand", "--describe --entity-type users"))
        .contains("'ann' are producer_byte_rate=1024");
  }

  @Test
  void perfAndGroupTools() {
    broker.createTopic("load", 1, Map.of());
    assertThat(
            tool(
                "ProducerPerformance",
                "--topic load --num-records 20000 --record-size 100 --throughput -1"))
        .contains("20000 records sent");
    assertThat(
            tool(
                "ConsumerPerformance",
                "--topic load --num-records 20000 --group measured --timeout 60000"))
        .contains(", 20000, ");

    String groups = "consumer.group.ConsumerGroupCommand";
    tool(groups, "--reset-offsets --group measured --topic load --shift-by -500 --execute");
    assertThat(tool(groups, "--describe --all-groups")).contains("measured load 0 19500 20000 500");
    assertThat(tool(groups, "--delete --group measured")).contains("successful");
    assertThat(Topics.committed(broker.admin(), "measured")).isEmpty();
  }

  @Test
  void shareGroupTools() throws IOException {
    broker.createTopic("jobs", 1, Map.of());
    Topics.write(
        broker.bootstrapServers(),
        List.of(new ProducerRecord<>("jobs", "first"), new ProducerRecord<>("jobs", "second")));
    String groups = "consumer.group.ShareGroupCommand";

    tool(groups, "--reset-offsets --group workers --topic jobs --to-earliest --execute");
    assertThat(tool(groups, "--describe --group workers")).contains("workers jobs 0 0 2");
    Path config = rig.newFolder("tool").resolve("worker.properties");
    Files.writeString(config, "group.id=workers");
    assertThat(
            tool(
                "consumer.ConsoleShareConsumer",
                "--topic jobs --max-messages 2 --consumer-config "
                    + config
                    + " --consumer-property share.acquire.mode=record_limit --formatter org.apache.kafka.tools.consumer.DefaultMessageFormatter --property print.offset=true --property print.delivery=true"))
        .contains("Offset:0 Delivery:1 first Offset:1 Delivery:1 second");
    assertThat(tool(groups, "--describe --group workers")).containsPattern("workers jobs 0 2 0");
    assertThat(
            tool(
                "consumer.ConsoleConsumer",
                "--topic __share_group_state --from-beginning --max-messages 1 --formatter org.apache.kafka.tools.consumer.group.share.ShareGroupStateMessageFormatter"))
        .contains("\"groupId\":\"workers\"", "\"startOffset\":0");
  }

  @Test
  void transactionsTool() throws Exception {
    broker.createTopic("pending", 1, Map.of());
    Map<String, Object> settings =
        Map.of("bootstrap.servers", broker.bootstrapServers(), "transactional.id", "watched");
    try (var producer =
        new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      producer.initTransactions();
      producer.beginTransaction();
      producer.send(new ProducerRecord<>("pending", "undecided")).get();

      assertThat(transactionsTool("list --transactional-id-pattern wat.*"))
          .containsPattern("watched 1 \\d+ Ongoing");
      assertThat(transactionsTool("describe --transactional-id watched"))
          .contains("Ongoing 60000", "pending-0");
      assertThat(transactionsTool("find-hanging --broker-id 1 --max-transaction-timeout 0"))
          .doesNotContain("pending");
      transactionsTool("abort --topic pending --partition 0 --start-offset 0");
      var partition = new TopicPartition("pending", 0);
      assertThat(
              get(broker.admin().describeProducers(List.of(partition)).all())
                  .get(partition)
                  .activeProducers())
          .singleElement()
          .satisfies(state -> assertThat(state.currentTransactionStartOffset()).isEmpty());
    }
    assertThat(
            tool(
                "consumer.ConsoleConsumer",
                "--topic __transaction_state --from-beginning --max-messages 2 --formatter org.apache.kafka.tools.consumer.TransactionLogMessageFormatter"))
        .contains("\"transactionalId\":\"watched\"", "\"topic\":\"pending\"");
  }

  @Test
  void consoleConsumerDecodesTheOffsetsTopic() {
    // Alone in its partition of the offsets topic, so its commit is the first record there.
    String group = "decoded";
    broker.createTopic("decoded", 1, Map.of());
    get(
        broker
            .admin()
            .alterConsumerGroupOffsets(
                group, Map.of(new TopicPartition("decoded", 0), new OffsetAndMetadata(42, "note")))
            .all());

    assertThat(
            tool(
                "consumer.ConsoleConsumer",
                "--topic __consumer_offsets --offset earliest --max-messages 1 --formatter org.apache.kafka.tools.consumer.OffsetsMessageFormatter --partition "
                    + Math.abs(group.hashCode() % OFFSETS_PARTITIONS)))
        .contains("\"group\":\"decoded\"", "\"offset\":42", "\"metadata\":\"note\"");
  }

  @Test
  void streamsCountsWordsAndRestoresItsStateFromTheBroker() {
    broker.createTopic("sentences", 2, Map.of());
    broker.createTopic("counts", 1, Map.of());

    countWords("to be or not to be", Map.of("to", "2", "be", "2", "or", "1", "not", "1"));
    countWords("to do", Map.of("to", "3", "be", "2", "or", "1", "not", "1", "do", "1"));
  }

  /** Runs the application with no local state, until the counts are as expected. */
  private static void countWords(String sentence, Map<String, String> expected) {
    String servers = broker.bootstrapServers();
    Topics.write(servers, List.of(new ProducerRecord<>("sentences", sentence)));
    String source = Peers.testClasses().resolve("streams", "WordCount.java").toString();
    Child application =
        ApacheKafka.tool(rig, source, servers, rig.newFolder("state").toString()).start();

    Machine.await("the counts")
        .pollInterval(Duration.ofMillis(250))
        .failFast(() -> !application.isAlive())
        .untilAsserted(
            () -> {
              Map<String, String> counts = new HashMap<>();
              Topics.read(servers, new TopicPartition("counts", 0))
                  .forEach(record -> counts.put(record.key(), record.value()));
              assertThat(counts).isEqualTo(expected);
            });
    application.stop();
  }

  /** This tool takes the broker's address before its subcommand. */
  private static String transactionsTool(String arguments) {
    String line = "--bootstrap-server " + broker.bootstrapServers() + " " + arguments;
    return ApacheKafka.tool(rig, "org.apache.kafka.tools.TransactionsCommand", line.split(" "))
        .run()
        .stdout()
        .replaceAll("\\s+", " ");
  }

  /** Runs one of Kafka's tools, and returns its output with single spaces between the words. */
  private static String tool(String name, String arguments) {
    Child run =
        ApacheKafka.tool(rig, "org.apache.kafka.tools." + name, arguments.split(" "))
            .arguments("--bootstrap-server", broker.bootstrapServers())
            .run();
    return run.stdout().replaceAll("\\s+", " ");
  }
}
