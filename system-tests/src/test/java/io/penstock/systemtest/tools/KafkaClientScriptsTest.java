package io.penstock.systemtest.tools;

import static io.penstock.systemtest.tools.KafkaScript.CONSOLE_CONSUMER;
import static io.penstock.systemtest.tools.KafkaScript.CONSOLE_PRODUCER;
import static io.penstock.systemtest.tools.KafkaScript.CONSUMER_GROUPS;
import static io.penstock.systemtest.tools.KafkaScript.DELETE_RECORDS;
import static io.penstock.systemtest.tools.KafkaScript.E2E_LATENCY;
import static io.penstock.systemtest.tools.KafkaScript.GET_OFFSETS;
import static io.penstock.systemtest.tools.KafkaScript.GROUPS;
import static io.penstock.systemtest.tools.KafkaScript.SHARE_CONSUMER_PERF_TEST;
import static io.penstock.systemtest.tools.KafkaScript.SHARE_GROUPS;
import static io.penstock.systemtest.tools.KafkaScript.STREAMS_APPLICATION_RESET;
import static io.penstock.systemtest.tools.KafkaScript.STREAMS_GROUPS;
import static io.penstock.systemtest.tools.KafkaScript.VERIFIABLE_CONSUMER;
import static io.penstock.systemtest.tools.KafkaScript.VERIFIABLE_PRODUCER;
import static io.penstock.systemtest.tools.KafkaScript.VERIFIABLE_SHARE_CONSUMER;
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
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Kafka's scripts for records and groups, beyond what {@link KafkaToolsTest} has time for. */
@Tag("long")
class KafkaClientScriptsTest {
  @RegisterExtension static final Rig rig = new Rig();

  private static BrokerProcess broker;
  private static Admin admin;

  @BeforeAll
  static void startBroker() {
    broker = rig.broker().start();
    admin = broker.admin();
  }

  @Test
  void recordsAreWrittenReadFoundAndDeleted() throws IOException {
    broker.createTopic("lines", 1, Map.of());
    CONSOLE_PRODUCER
        .launch(
            rig,
            broker.bootstrapServers(),
            "--topic lines --compression-codec zstd --reader-property parse.key=true"
                + " --reader-property key.separator=:")
        .input(file("a:one\nb:two\nc:three\n"))
        .run();

    assertThat(
            run(
                CONSOLE_CONSUMER,
                "--topic lines --from-beginning --max-messages 3 --isolation-level read_committed"
                    + " --formatter-property print.key=true"))
        .contains("a one b two c three");
    assertThat(run(GET_OFFSETS, "--topic lines")).contains("lines:0:3");
    assertThat(run(GET_OFFSETS, "--topic-partitions lines:0 --time 1")).contains("lines:0:0");
    Path plan = file("{'version':1,'partitions':[{'topic':'lines','partition':0,'offset':2}]}");
    assertThat(run(DELETE_RECORDS, "--offset-json-file " + plan))
        .contains("lines-0 low_watermark: 2");
    assertThat(run(GET_OFFSETS, "--topic lines --time earliest")).contains("lines:0:2");
  }

  @Test
  void latencyIsMeasured() {
    assertThat(
            run(E2E_LATENCY, "--topic echo --num-records 50 --producer-acks all --record-size 9"))
        .contains("Avg latency:", "Percentiles:");
    assertThat(Topics.read(broker.bootstrapServers(), new TopicPartition("echo", 0))).hasSize(50);
  }

  @Test
  void aConsumerGroupIsVerifiedListedAndEdited() {
    broker.createTopic("checked", 1, Map.of());
    assertThat(run(VERIFIABLE_PRODUCER, "--topic checked --max-messages 20"))
        .contains("\"sent\":20", "\"acked\":20");
    Child member =
        VERIFIABLE_CONSUMER
            .launch(
                rig,
                broker.bootstrapServers(),
                "--topic checked --group-id checkers --group-protocol consumer")
            .start()
            .awaitStdout("\"offset\":20");

    assertThat(run(GROUPS, "--list --consumer")).contains("checkers Consumer consumer");
    assertThat(run(CONSUMER_GROUPS, "--list --state stable --type consumer"))
        .contains("checkers Consumer Stable");
    assertThat(run(CONSUMER_GROUPS, "--describe --group checkers --members --verbose"))
        .contains("checked:0");
    assertThat(run(CONSUMER_GROUPS, "--describe --group checkers --state"))
        .contains("uniform Stable 1");
    member.stop();
    run(
        CONSUMER_GROUPS,
        "--reset-offsets --group checkers --all-topics --by-duration PT1H --execute");
    assertThat(Topics.committed(admin, "checkers").values()).containsExactly(0L);
    run(CONSUMER_GROUPS, "--delete-offsets --group checkers --topic checked");
    assertThat(Topics.committed(admin, "checkers")).isEmpty();
  }

  @Test
  void aShareGroupIsVerifiedMeasuredAndDeleted() {
    broker.createTopic("jobs", 1, Map.of());
    Topics.write(
        broker.bootstrapServers(),
        List.of(new ProducerRecord<>("jobs", "first"), new ProducerRecord<>("jobs", "second")));
    Child worker =
        VERIFIABLE_SHARE_CONSUMER
            .launch(
                rig,
                broker.bootstrapServers(),
                "--topic jobs --group-id workers --offset-reset-strategy earliest"
                    + " --acknowledgement-mode sync")
            .start()
            .awaitStdout("offsets_acknowledged");

    assertThat(run(SHARE_GROUPS, "--list --state")).contains("workers Stable");
    assertThat(run(SHARE_GROUPS, "--describe --group workers --members")).contains("jobs:0");
    worker.stop();
    assertThat(worker.stdout()).contains("\"count\":2", "\"success\":true");
    run(SHARE_GROUPS, "--reset-offsets --group workers --all-topics --to-earliest --execute");
    assertThat(
            run(
                SHARE_CONSUMER_PERF_TEST,
                "--topic jobs --group workers --num-records 2 --timeout 60000"))
        .containsPattern(", 2, \\d+ $");
    assertThat(run(SHARE_GROUPS, "--delete-offsets --group workers --topic jobs"))
        .contains("jobs Successful");
    assertThat(run(SHARE_GROUPS, "--delete --group workers")).contains("was successful");
  }

  @Test
  void aStreamsApplicationIsDescribedResetAndDeleted() {
    String servers = broker.bootstrapServers();
    broker.createTopic("sentences", 1, Map.of());
    broker.createTopic("counts", 1, Map.of());
    Topics.write(servers, List.of(new ProducerRecord<>("sentences", "to be or not to be")));
    var input = new TopicPartition("sentences", 0);
    String source = Peers.testClasses().resolve("streams", "WordCount.java").toString();
    Child application =
        ApacheKafka.tool(rig, source, servers, rig.newFolder("state").toString(), "streams")
            .start();
    Machine.await("a commit")
        .pollInterval(Duration.ofMillis(250))
        .failFast(() -> !application.isAlive())
        .untilAsserted(
            () -> assertThat(Topics.committed(admin, "word-count")).containsEntry(input, 1L));

    assertThat(run(STREAMS_GROUPS, "--list --state")).contains("word-count Stable");
    assertThat(run(STREAMS_GROUPS, "--describe --group word-count")).contains("sentences 0 0");
    assertThat(run(STREAMS_GROUPS, "--describe --group word-count --members")).contains("ACTIVE:");
    application.stop();
    run(
        STREAMS_GROUPS,
        "--reset-offsets --group word-count --input-topic sentences --to-earliest --execute");
    assertThat(Topics.committed(admin, "word-count")).containsEntry(input, 0L);
    assertThat(topicNames()).anyMatch(name -> name.startsWith("word-count-"));
    run(
        STREAMS_APPLICATION_RESET,
        "--application-id word-count --input-topics sentences --to-latest");
    assertThat(Topics.committed(admin, "word-count")).containsEntry(input, 1L);
    assertThat(topicNames()).noneMatch(name -> name.startsWith("word-count-"));
    assertThat(run(STREAMS_GROUPS, "--delete --group word-count")).contains("was successful");
  }

  private static Set<String> topicNames() {
    return get(admin.listTopics().names());
  }

  private static Path file(String text) throws IOException {
    return Files.writeString(rig.newFolder("input").resolve("file"), text.replace('\'', '"'));
  }

  private static String run(KafkaScript script, String arguments) {
    return script.run(rig, broker.bootstrapServers(), arguments);
  }
}
