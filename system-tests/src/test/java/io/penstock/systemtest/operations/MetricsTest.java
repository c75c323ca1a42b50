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
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Two brokers, of which the first is the only voter and coordinates every group. */
class MetricsTest {
  @RegisterExtension static final Rig rig = new Rig();

  private static final MetricsPort first = MetricsPort.free();
  private static final MetricsPort second = MetricsPort.free();
  private static String voter;
  private static String servers;

  @BeforeAll
  static void start() throws Exception {
    voter = "127.0.0.1:" + Machine.freePort();
    servers = startBroker(1, voter, first).bootstrapServers();
    // This creates the offsets topic, while there is one broker to put it on.
    rig.admin(servers).listConsumerGroupOffsets("none").all().get();
    startBroker(2, "127.0.0.1:" + Machine.freePort(), second);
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
  void bytesOutAreWhatEachKindOfReaderRead() {
    createTopic("read", 1, 2);
    penstock("a\nb\nc\n", "produce read");
    penstock("d\n", "produce read");
    String labels = "{partition=\"0\",topic=\"read\"}";
    long stored = first.valueOf("penstock_bytes_in_total" + labels).orElseThrow();

    second.await("penstock_partition_size_bytes" + labels, stored);
    first.await("penstock_bytes_out_total" + labels, 0);
    long read = 0;
    for (String how : List.of("--transport tcp", "--transport shm", "--share-group readers")) {
      penstock("", "consume read --from-beginning --max-messages 4 " + how);
      read += stored;
      first.await("penstock_bytes_out_total" + labels, read);
    }
    // The follower reads one-sidedly and stays, so this comes with a heartbeat.
    first.await("penstock_replication_bytes_out_total" + labels, stored);
  }

  @Test
  void errorsAreCountedForRequestsAndForRings() {
    var small = new NewTopic("small", Map.of(0, List.of(1)));
    rig.createTopic(servers, small.configs(Map.of("cleanup.policy", "compact")));
    String series = "penstock_request_errors_total{api=\"%s\",error=\"INVALID_RECORD\"}";

    Outcome.of("keyless\n", false, "produce small --transport tcp", "-b", servers).error();
    Outcome.of("keyless\n", false, "produce small --transport shm", "-b", servers).error();

    first.await(series.formatted("Produce"), 1);
    first.await(series.formatted("RingWrite"), 1);
  }

  @Test
  void aFollowerThatComesAndGoesIsCountedOnItsLeader() throws Exception {
    Admin admin = rig.admin(servers);
    var strict = new NewTopic("strict", Map.of(0, List.of(1)));
    rig.createTopic(servers, strict.configs(Map.of("min.insync.replicas", "2")));
    long expands = first.valueOf("penstock_isr_expands_total").orElseThrow();
    long shrinks = first.valueOf("penstock_isr_shrinks_total").orElseThrow();
    Broker third = startBroker(3, "127.0.0.1:" + Machine.freePort(), MetricsPort.free());

    var both = Optional.of(new NewPartitionReassignment(List.of(1, 3)));
    admin.alterPartitionReassignments(Map.of(new TopicPartition("strict", 0), both)).all().get();
    first.await("penstock_isr_expands_total", expands + 1);
    first.await("penstock_under_min_isr_partitions", 0);
    third.close();

    first.await("penstock_isr_shrinks_total", shrinks + 1);
    first.await("penstock_under_min_isr_partitions", 1);
    assertThat(second.valueOf("penstock_isr_shrinks_total")).contains(0L);
    admin.deleteTopics(List.of("strict")).all().get();
    admin.unregisterBroker(3).all().get();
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
    Outcome.of("", false, "topics describe absent", "-b", servers).error();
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
    assertThat(find("(?<=error=~\"|[A-Z]\\|)\\w+", rules))
        .isNotEmpty()
        .isSubsetOf(Stream.of(Errors.values()).map(Errors::name).toList());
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
    Machine.await("the replicas to be in sync").until(() -> first.status("/caught-up") == 200);
    assertThat(first.status("/other")).isEqualTo(404);
    MetricsPort starting = MetricsPort.free();
    rig.own(MetricsServer.start(HostPort.parse(starting.address())));

    assertThat(starting.status("/health")).isEqualTo(200);
    assertThat(starting.status("/ready")).isEqualTo(503);
    assertThat(starting.status("/caught-up")).isEqualTo(503);
    assertThat(starting.valueOf("penstock_ready")).contains(0L);
  }

  @Test
  void aPortInUseIsReportedWithTheSetting() {
    assertThatThrownBy(() -> rig.embeddedBroker(Map.of("metrics.listener", first.address())))
        .hasMessageContainingAll(first.address(), "metrics.listener");
  }

  private static Broker startBroker(int id, String own, MetricsPort port) throws Exception {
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
