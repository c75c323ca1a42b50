package io.penstock.systemtest.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.penstock.broker.Broker;
import io.penstock.broker.config.HostPort;
import io.penstock.broker.metrics.MetricsServer;
import io.penstock.client.PenstockConsumer;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Two brokers, of which the first is the only voter and coordinates every group. */
class MetricsTest {
  @RegisterExtension static final Rig rig = new Rig();

  private static final MetricsPort first = MetricsPort.free();
  private static final MetricsPort second = MetricsPort.free();
  private static String servers;

  @BeforeAll
  static void start() throws Exception {
    String voter = "127.0.0.1:" + Machine.freePort();
    servers = startBroker(1, voter, voter, first).bootstrapServers();
    // This creates the offsets topic, while there is one broker to put it on.
    rig.admin(servers).listConsumerGroupOffsets("none").all().get();
    startBroker(2, voter, "127.0.0.1:" + Machine.freePort(), second);
  }

  @Test
  void recordsAreCountedOnTheirLeaderAndGoWithTheirTopic() throws Exception {
    createTopic("counted", 1, 2);
    penstock("a\nb\nc\n", "produce counted --transport shm");
    penstock("d\n", "produce counted --transport tcp");

    String labels = "{partition=\"0\",topic=\"counted\"}";
    first.await("penstock_records_in_total" + labels, 4);
    assertThat(first.valueOf("penstock_bytes_in_total" + labels).orElseThrow()).isPositive();
    assertThat(second.valueOf("penstock_records_in_total" + labels)).contains(0L);
    assertThat(
            first.valueOf("penstock_request_duration_seconds_count{api=\"Produce\"}").orElseThrow())
        .isPositive();
    second.await("penstock_replica_lag_records" + labels, 0);

    rig.admin(servers).deleteTopics(List.of("counted")).all().get();
    Machine.await("the series to go")
        .untilAsserted(
            () -> assertThat(first.scrape() + second.scrape()).doesNotContain("\"counted\""));
  }

  @Test
  void aOneSidedGroupsLagIsKnownWhereverItsPartitionIsLed() throws Exception {
    createTopic("remote", 2);
    penstock("1\n2\n3\n4\n5\n", "produce remote");
    String series = "penstock_group_lag_records{group=\"slots\",partition=\"0\",topic=\"remote\"}";
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers",
            servers,
            "group.id",
            "slots",
            "client.id",
            "watched",
            "penstock.transport",
            "shm",
            "auto.offset.reset",
            "earliest",
            "enable.auto.commit",
            "false");

    try (Consumer<String, String> consumer =
        new PenstockConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.subscribe(List.of("remote"));
      Machine.await("records").until(() -> !consumer.poll(Duration.ofMillis(50)).isEmpty());
      // The session on the coordinator, which leads nothing that is read, is the one for the slots.
      Machine.await("offset slots")
          .until(
              () -> {
                consumer.poll(Duration.ZERO);
                consumer.commitAsync(
                    Map.of(new TopicPartition("remote", 0), new OffsetAndMetadata(1)), null);
                return penstock("", "top -n 1 --interval 0.1")
                    .matches("(?s).*\nshm +2 .* watched\n.*");
              });
      consumer.commitAsync(Map.of(new TopicPartition("remote", 0), new OffsetAndMetadata(2)), null);

      first.await(series, 3);
      assertThat(second.valueOf("penstock_connections{transport=\"shm\"}").orElseThrow())
          .isPositive();
      assertThat(penstock("", "top -n 1 --interval 0.1")).containsPattern("\n3 +0 +slots\n");
    }

    rig.admin(servers).deleteConsumerGroups(List.of("slots")).all().get();
    assertThat(first.scrape()).doesNotContain("\"slots\"");
  }

  @Test
  void everySeriesThatIsNamedExists() throws IOException {
    createTopic("named", 1, 2);
    penstock("a\nb\n", "produce named --transport tcp");
    penstock("", "consume named --group named --from-beginning --max-messages 1");
    penstock("", "consume named --share-group shared --from-beginning --max-messages 1");
    second.await("penstock_replica_lag_records{partition=\"0\",topic=\"named\"}", 0);
    String page = first.scrape() + second.scrape();
    Set<String> served = find("(?m)^\\w+", page);
    assertThat(served).allMatch(name -> name.startsWith("penstock_"));

    for (String file :
        List.of(
            "config/grafana-dashboard.json",
            "config/prometheus-alerts.yml",
            "docs/operations.md")) {
      String text = Files.readString(Machine.checkout().resolve(file));
      assertThat(find("penstock_\\w+", text)).as(file).isNotEmpty().isSubsetOf(served);
    }
    String rules = Files.readString(Machine.checkout().resolve("config/prometheus-alerts.yml"));
    assertThat(find("(?<=[a-z!]=\")\\w+(?=\"}\\[)", rules))
        .isNotEmpty()
        .isSubsetOf(find("(?<==\")\\w+", page));
  }

  @Test
  void topGivesScriptsALineOfJsonForEachFrame() {
    createTopic("shown", 2, 1);

    List<String> frames = penstock("", "top --json -n 2 --interval 0.1").lines().toList();

    assertThat(frames).hasSize(2);
    JsonObject frame = JsonParser.parseString(frames.getLast()).getAsJsonObject();
    assertThat(frame.getAsJsonArray("brokers"))
        .hasSize(2)
        .allMatch(broker -> !broker.getAsJsonObject().get("pinnedBytes").isJsonNull());
    assertThat(frame.get("topics").toString())
        .contains(
            "{\"topic\":\"shown\",\"partitions\":1,\"offline\":0,\"underReplicated\":0,\"recordsPerSec\":0}");
  }

  @Test
  void aBrokerIsAliveBeforeItIsReady() throws Exception {
    assertThat(first.status("/ready")).isEqualTo(200);
    assertThat(first.status("/other")).isEqualTo(404);
    MetricsPort starting = MetricsPort.free();
    rig.own(MetricsServer.start(HostPort.parse(starting.address())));

    assertThat(starting.status("/health")).isEqualTo(200);
    assertThat(starting.status("/ready")).isEqualTo(503);
    assertThat(starting.valueOf("penstock_ready")).contains(0L);
  }

  @Test
  void aPortInUseIsReportedWithTheSetting() {
    assertThatThrownBy(() -> rig.embeddedBroker(Map.of("metrics.listener", first.address())))
        .hasMessageContainingAll(first.address(), "metrics.listener");
  }

  private static Broker startBroker(int id, String voter, String own, MetricsPort port)
      throws Exception {
    return rig.embeddedBroker(
        Map.of(
            "node.id",
            Integer.toString(id),
            "controller.quorum.voters",
            "1@" + voter,
            "controller.listener",
            own,
            "metrics.listener",
            port.address(),
            "offsets.topic.num.partitions",
            "1",
            "group.initial.rebalance.delay.ms",
            "0"));
  }

  private static void createTopic(String name, Integer... replicas) {
    rig.createTopic(servers, new NewTopic(name, Map.of(0, List.of(replicas))));
    Machine.await("the leader of " + name)
        .until(() -> (replicas[0] == 1 ? first : second).scrape().contains("\"" + name + "\""));
  }

  private static String penstock(String input, String words) {
    return Outcome.of(input, false, words, "-b", servers).output();
  }

  private static Set<String> find(String regex, String text) {
    return Pattern.compile(regex)
        .matcher(text)
        .results()
        .map(MatchResult::group)
        .collect(Collectors.toSet());
  }
}
