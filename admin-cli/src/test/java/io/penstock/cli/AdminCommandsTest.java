package io.penstock.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code topics}, {@code groups} and {@code cluster status}. */
class AdminCommandsTest {
  @TempDir static Path folder;
  private static TestBroker broker;

  @BeforeAll
  static void start() throws Exception {
    broker = TestBroker.start(folder);
  }

  @AfterAll
  static void stop() {
    broker.close();
  }

  @Test
  void aTopicIsCreatedAlteredAndDeleted() {
    broker.cli("topics create life --partitions 2 --config retention.ms=5000000").succeeds();
    broker.cli("produce life --partition 1").input("a\nb\n").succeeds();
    assertThat(broker.cli("topics describe life").succeeds().stdout())
        .contains("retention.ms=5000000")
        .containsPattern("\n1 +1 +1 +1 +0 +2 +- +-\n");

    String alter = "topics alter life --partitions 3 --delete-config retention.ms --config";
    broker.cli(alter, "cleanup.policy=compact,delete").succeeds();
    JsonObject topic =
        broker.cli("topics describe life --json").succeeds().json().getAsJsonObject();
    assertThat(topic.getAsJsonArray("partitions")).hasSize(3);
    assertThat(topic.get("configs")).hasToString("{\"cleanup.policy\":\"compact,delete\"}");
    assertThat(broker.cli("topics list").succeeds().stdout()).containsPattern("\nlife +3 +1 +0\n");

    assertThat(broker.cli("topics delete life lief").fails()).contains("no topic 'lief'");
    broker.cli("topics delete life").succeeds();
    assertThat(broker.cli("topics describe life").fails()).contains("no topic 'life'");
  }

  @Test
  void refusalsNameTheFix() {
    broker.cli("topics create twice").succeeds();
    broker.cli("topics create twice --if-not-exists").succeeds();

    assertThat(broker.cli("topics create twice").fails()).contains("already exists");
    assertThat(broker.cli("topics create", "a\u001b\nb").fails()).doesNotContain("\u001b");
    assertThat(broker.cli("topics create t --replication-factor 2").fails()).contains("broker");
    assertThat(broker.cli("topics create t --config retension.ms=1").fails()).contains("retension");
    assertThat(broker.cli("groups describe nobody").fails()).contains("groups list");
  }

  @Test
  void aGroupResumesAfterWhatItPrintedAndCanBeMoved() {
    broker.cli("produce work").input("0\n1\n2\n3\n4\n").succeeds();
    String consume = "consume work --group g --from-beginning ";
    assertThat(broker.cli(consume + "--max-messages 2").succeeds().lines())
        .containsExactly("0", "1");
    assertThat(lag()).isEqualTo(3);
    assertThat(broker.cli("groups list").succeeds().stdout())
        .containsPattern("\ng +Empty +classic\n");

    assertThat(broker.cli("groups reset-offsets g --shift-by 1").succeeds().stdout())
        .containsPattern("\nwork +0 +2 +3\n");
    assertThat(lag()).as("after a dry run").isEqualTo(3);
    broker.cli("groups reset-offsets g --shift-by 1 --execute").succeeds();
    Cli rest = broker.cli(consume + "--until-end --transport shm").succeeds();
    assertThat(rest.lines()).containsExactly("3", "4");
    assertThat(rest.stderr()).contains("over shm");
    assertThat(lag()).isZero();

    broker.cli("groups reset-offsets g --topic work:0 --to-time 1h --execute").succeeds();
    assertThat(lag()).isEqualTo(5);
    broker.cli("groups reset-offsets g --to-offset 99 --execute").succeeds();
    assertThat(lag()).isZero();
    broker.cli("groups delete g").succeeds();
    assertThat(broker.cli("groups list --json").succeeds().lines()).containsExactly("[]");
  }

  @Test
  void aShareGroupShowsWhatIsInFlightAndCanBeMoved() {
    broker.cli("produce jobs").input("0\n1\n2\n3\n4\n").succeeds();
    String consume = "consume jobs --share-group s --from-beginning ";
    assertThat(broker.cli(consume + "--max-messages 2").succeeds().lines())
        .containsExactly("0", "1");
    assertThat(broker.cli("groups list").succeeds().stdout())
        .containsPattern("\ns +Empty +share\n");
    assertThat(broker.cli("top -n 1 --interval 0.1").succeeds().stdout())
        .containsPattern("\n3 +0 +s\n");

    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers",
            broker.broker().bootstrapServers(),
            "group.id",
            "s",
            "client.id",
            "holder",
            "share.acknowledgement.mode",
            "explicit");
    try (var holder =
        new KafkaShareConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      holder.subscribe(List.of("jobs"));
      assertThat(holder.poll(Duration.ofSeconds(30))).hasSize(3);
      assertThat(broker.cli("groups describe s").succeeds().stdout())
          .contains("1 member, lag 3, 3 in flight, share protocol")
          .containsPattern("\njobs +0 +2 +3 +3 +1\n")
          .containsPattern(" holder +\\S+ +jobs-0\n");
    }

    assertThat(broker.cli("groups reset-offsets s --shift-by 2 --execute").succeeds().stdout())
        .containsPattern("\njobs +0 +2 +4\n");
    assertThat(broker.cli(consume + "--until-end").succeeds().lines()).containsExactly("4");
    assertThat(broker.cli("consume jobs --share-group new --until-end").succeeds().stdout())
        .isEmpty();
    broker.cli("groups delete new").succeeds();
    assertThat(broker.cli("groups describe s --json").succeeds().stdout())
        .contains("\"lag\":0,\"inFlight\":0");
    broker.cli("groups delete s").succeeds();
    broker.cli("groups reset-offsets s --share --topic jobs --to-offset 3 --execute").succeeds();
    assertThat(broker.cli(consume + "--max-messages 2").succeeds().lines())
        .containsExactly("3", "4");
    broker.cli("groups delete s").succeeds();
  }

  @Test
  void statusShowsALoneBrokerAsItsOwnQuorum() {
    assertThat(broker.cli("cluster status").succeeds().stdout())
        .contains("0 unhealthy, metadata level 2")
        .containsPattern("\n1 +up +127.0.0.1:\\d+ +- +leader");
    assertThat(broker.cli("cluster status --json").succeeds().stdout())
        .contains("\"metadataLevel\":2");
  }

  @Test
  void aSettingsFileFromWindowsWorks(@TempDir Path home) throws IOException {
    String text = "\uFEFFbootstrap.servers = " + broker.broker().bootstrapServers() + "  \r\n";
    Path file = Files.writeString(home.resolve("my client.properties"), text);

    assertThat(new Cli("topics list --command-config", file.toString()).succeeds().stdout())
        .startsWith("TOPIC");
  }

  private static long lag() {
    Cli describe = broker.cli("groups describe g --json").succeeds();
    return describe.json().getAsJsonObject().get("lag").getAsLong();
  }
}
