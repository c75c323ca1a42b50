package io.penstock.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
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
    broker.cli("topics create life --partitions 2 --config retention.ms=2h").succeeds();
    broker.cli("produce life --partition 1").input("a\nb\n").succeeds();
    assertThat(broker.cli("topics describe life").succeeds().stdout())
        .contains("retention.ms=7200000\n")
        .containsPattern("\n1 +1 +1 +1 +0 +2 +- +- +\\d+B\n");

    String alter = "topics alter life --partitions 3 --delete-config retention.ms --config";
    broker.cli(alter, "cleanup.policy=compact,delete").succeeds();
    JsonObject topic =
        broker.cli("topics describe life --json").succeeds().json().getAsJsonObject();
    assertThat(topic.getAsJsonArray("partitions")).hasSize(3);
    assertThat(topic.get("configs")).hasToString("{\"cleanup.policy\":\"compact,delete\"}");
    long bytes =
        topic.getAsJsonArray("partitions").get(1).getAsJsonObject().get("sizeBytes").getAsLong();
    assertThat(bytes).as("two small records").isBetween(70L, 200L);
    assertThat(broker.cli("topics list").succeeds().stdout())
        .containsPattern("^TOPIC +PARTITIONS +REPLICATION-FACTOR +UNDER-REPLICATED +SIZE\n")
        .containsPattern("\nlife +3 +1 +0 +" + bytes + "B\n");
    broker.cli("topics alter life --config retention.bytes=1.5GiB").succeeds();
    assertThat(broker.cli("topics describe life").succeeds().stdout())
        .contains("retention.bytes=1610612736\n");

    assertThat(broker.cli("topics delete life lief").fails()).contains("no topic 'lief'");
    assertThat(broker.cli("topics delete life").succeeds().stderr())
        .isEqualTo("Deleted life, with " + bytes + "B in 3 partitions.\n");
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
  void aTrimShowsWhatGoesAndDeletesOnlyThat() {
    broker.cli("topics create old --partitions 2 --config retention.ms=-1").succeeds();
    String records =
        IntStream.rangeClosed(1, 5)
            .mapToObj(n -> "{\"value\":\"%d\",\"timestamp\":%d000}\n".formatted(n, n))
            .collect(joining());
    broker.cli("produce old --json --partition 0").input(records).succeeds();
    broker.cli("produce old --partition 1").input("new\n").succeeds();

    Cli preview = broker.cli("topics trim old --all").succeeds();
    assertThat(preview.stdout()).containsPattern("\nold +0 +0 +5 +5\nold +1 +0 +1 +1\n");
    assertThat(preview.stderr()).contains("--execute to delete 6 records");
    String trim = "topics trim old --execute ";
    assertThat(broker.cli(trim + "--before-offset 1").fails()).contains("pass --partition");
    assertThat(broker.cli(trim + "--before-offset 2 --partition 0,1").fails())
        .contains("old-1 has no offset 2");
    assertThat(broker.cli(trim + "--before-offset -1 --partition 0").fails())
        .contains("give 0 to 5");
    assertThat(broker.cli(trim + "--all --partition 2").fails()).contains("give 0 to 1");
    assertThat(broker.cli(trim + "--all=false").fails()).contains("nothing to trim");
    assertThat(recordsOf("old")).hasSize(6);

    assertThat(broker.cli(trim + "--before-offset 1 --partition 0").succeeds().stderr())
        .isEqualTo("Deleted 1 record of old.\n");
    assertThat(broker.cli(trim + "--before-time 4000").succeeds().stdout())
        .containsPattern("\nold +0 +1 +3 +2\nold +1 +0 +0 +0\n");
    assertThat(broker.cli(trim + "--before-offset 1 --partition 0").succeeds().stderr())
        .contains("0 records");
    assertThat(recordsOf("old")).containsExactlyInAnyOrder("4", "5", "new");

    broker.cli(trim + "--all --partition 0").succeeds();
    assertThat(recordsOf("old")).containsExactly("new");
    broker.cli("topics create kept --config cleanup.policy=compact").succeeds();
    broker.cli("produce kept --key k").input("v\n").succeeds();
    assertThat(broker.cli("topics trim kept --all --execute").fails())
        .contains("1 partition failed; deleted 0 records");
  }

  @Test
  void aGroupResumesAfterWhatItPrintedAndCanBeMoved() {
    broker.cli("produce work").input("0\n1\n2\n3\n4\n").succeeds();
    String consume = "consume work --group g --from-beginning ";
    assertThat(broker.cli(consume + "--max-messages 2").succeeds().lines())
        .containsExactly("0", "1");
    assertThat(lag()).isEqualTo(3);
    assertThat(broker.cli("groups list").succeeds().stdout())
        .containsPattern("\ng +Empty +classic +3\n");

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
        .containsPattern("\ns +Empty +share +3\n");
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
    broker.cli("groups reset-offsets new --topic jobs --to-offset 1 --execute").succeeds();
    assertThat(broker.cli("groups list").succeeds().stdout())
        .containsPattern("\nnew +Empty +share +4\ns +Empty +share +0\n");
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
  void quotasAreSetListedAndDeleted() {
    broker.cli("quotas set --user ann --producer-byte-rate 10MiB").succeeds();
    broker.cli("quotas set --user ann --consumer-byte-rate 2048").succeeds();
    broker.cli("quotas set --default-user --client-id etl --producer-byte-rate 1MB").succeeds();
    assertThat(broker.cli("quotas list").succeeds().stdout())
        .containsPattern("\n<default> +etl +976.6KiB +-\nann +- +10.0MiB +2.0KiB\n$");

    assertThat(broker.cli("quotas set --user ann --producer-byte-rate 0").fails())
        .contains("above 0");
    assertThat(broker.cli("quotas set --producer-byte-rate 1MB").fails()).contains("pass --user");
    assertThat(broker.cli("quotas delete --user ann --default-user").fails()).contains("pass one");
    assertThat(broker.cli("quotas delete --client-id etl").fails()).contains("no such quota");

    assertThat(broker.cli("quotas delete --user ann --consumer-byte-rate").succeeds().stdout())
        .containsPattern("\nann +- +- +2.0KiB\n$");
    broker.cli("quotas delete --default-user --client-id etl").succeeds();
    assertThat(broker.cli("quotas list --json").succeeds().lines())
        .containsExactly(
            "[{\"user\":\"ann\",\"clientId\":null,\"producerByteRate\":10485760,\"consumerByteRate\":null}]");
  }

  @Test
  void statusShowsALoneBrokerAsItsOwnQuorum() {
    assertThat(broker.cli("cluster status").succeeds().stdout())
        .contains("0 unhealthy, metadata level 2")
        .containsPattern("\n1 +up +127.0.0.1:\\d+ +- +leader +\\d+ +\\d+ +\\S+B +\\S+iB\n");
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

  private static List<String> recordsOf(String topic) {
    return broker.cli("consume --from-beginning --until-end", topic).succeeds().lines();
  }

  private static long lag() {
    Cli describe = broker.cli("groups describe g --json").succeeds();
    return describe.json().getAsJsonObject().get("lag").getAsLong();
  }
}
