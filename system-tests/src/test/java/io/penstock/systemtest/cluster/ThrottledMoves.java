package io.penstock.systemtest.cluster;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.penstock.operations.cluster.MovePlanner.Move;
import io.penstock.operations.cluster.Moves;
import io.penstock.operations.cluster.Throttles;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import io.penstock.systemtest.tools.KafkaScript;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;

/** Moves replicas under a throttle, among four brokers that replicate over one transport. */
final class ThrottledMoves {
  private static final int RECORD_BYTES = 10_000;
  private static final int MB = 1_000_000;

  private final Rig rig;
  private final String transport;
  private final EmbeddedCluster cluster;
  private final Operator operator;

  ThrottledMoves(Rig rig, String transport) {
    this.rig = rig;
    this.transport = transport;
    cluster = new EmbeddedCluster(rig).set("transports", transport).voters(1);
    if (Machine.hasRdma()) {
      cluster
          .set("agent.spin.us", 0)
          .set("broker.heartbeat.interval.ms", 2000)
          .set("broker.session.timeout.ms", 60_000)
          .set("replica.lag.time.max.ms", 120_000)
          .set("onesided.heartbeat.timeout.ms", 120_000);
    }
    cluster.start(1, 2, 3, 4);
    operator = rig.own(new Operator(cluster.clientSettings()));
  }

  /** The load's replicas in sync are on the leaders' lists too, and must not be slowed. */
  void drainUnderLoad() throws Exception {
    operator.create(Workload.topic());
    fill("bulk", 1, List.of(3), _ -> 4 * MB);
    Workload workload = rig.own(new Workload(operator, cluster.clientSettings()));
    workload.awaitProgress();

    long startNs = System.nanoTime();
    var drain =
        CompletableFuture.runAsync(
            () -> run("cluster drain 3 --throttle 1kB"), Thread.ofPlatform().daemon()::start);
    Machine.await("the copying to begin")
        .pollInterval(Machine.scaled(Duration.ofMillis(100)))
        .until(() -> storedBytes(Workload.TOPIC, 4) + storedBytes("bulk", 1, 2, 4) > 0);
    workload.awaitAcknowledged(Machine.hasRdma() ? 50 : 300);
    long copiedBytes = storedBytes("bulk", 1, 2, 4);
    long allowedBytes = 1000 * (System.nanoTime() - startNs) / SECONDS.toNanos(1);
    assertThat(copiedBytes).as("one round, and the rate").isLessThan(300_000 + allowedBytes);
    Machine.await("the transport")
        .untilAsserted(
            () ->
                assertThat(cluster.metrics(4))
                    .contains("partitions{transport=\"" + transport + "\"}"));
    Machine.await("two lists and eight rates").until(() -> throttleConfigs("bulk").size() == 10);

    assertThat(run("cluster throttle 1GiB")).contains("\nbulk 0 3 ");
    assertThat(drain).succeedsWithin(Machine.patience());
    awaitNoThrottle("bulk");
    assertThat(storedBytes("bulk", 1, 2, 4)).isGreaterThan(4 * MB);
    workload.awaitProgress();
    workload.finish();
    cluster.close();
    workload.check(cluster.folders(1, 2, 4));
  }

  /** The new leader is on the list too, so its rate takes over. */
  void loseTheLeaderMidway() throws Exception {
    var partition = new TopicPartition("orphaned", 0);
    fill("orphaned", 1, List.of(2, 3), _ -> 4 * MB);
    List<Move> moves = List.of(new Move("orphaned", 0, List.of(2, 3), List.of(3, 4)));
    long startNs = System.nanoTime();
    Throttles.set(operator.admin(), moves, 100_000);
    Moves.start(operator.admin(), moves);
    Machine.await("the copying to begin").until(() -> storedBytes("orphaned", 4) > 0);

    cluster.stop(2);
    Machine.await("a new leader").until(() -> operator.leader(partition) == 3);
    long before = storedBytes("orphaned", 4);
    long copiedBytes =
        Machine.await("the copying to go on")
            .until(() -> storedBytes("orphaned", 4), stored -> stored > before);
    long allowedBytes = 100_000 * (System.nanoTime() - startNs) / SECONDS.toNanos(1);
    assertThat(copiedBytes)
        .as("a round from each, and the rate")
        .isLessThan(600_000 + allowedBytes);

    cluster.start(2);
    run("cluster throttle off");
    awaitArrival();
    assertThat(storedBytes("orphaned", 4)).isEqualTo(storedBytes("orphaned", 3));
    cluster.close();
  }

  /** One leader feeds two followers, and then two leaders feed one. */
  void measure(int rateBytes) throws Exception {
    // The small ones queue and pass early. The large ones last, so their head start is constant.
    fill("measured", 24, List.of(1), index -> index < 4 ? 5 * MB : MB / 10);
    measure("a leader's", rateBytes, _ -> 1, index -> 2 + index % 2);
    measure("a follower's", rateBytes, index -> 2 + index % 2, _ -> 4);
    cluster.close();
  }

  void useKafkasTool() throws Exception {
    fill("tooled", 1, List.of(1), _ -> 2 * MB);
    Path plan = rig.newFolder("plan").resolve("plan.json");
    Files.writeString(
        plan,
        "{\"version\":1,\"partitions\":[{\"topic\":\"tooled\",\"partition\":0,\"replicas\":[2]}]}");
    String ofPlan = " --reassignment-json-file " + plan;

    Path topics = plan.resolveSibling("topics.json");
    Files.writeString(topics, "{\"version\":1,\"topics\":[{\"topic\":\"tooled\"}]}");
    assertThat(kafkasTool("--generate --broker-list 2 --topics-to-move-json-file " + topics))
        .contains("\"replicas\":[2]");

    kafkasTool("--execute --throttle 1000" + ofPlan);
    assertThat(kafkasTool("--list")).contains("tooled-0", "adding: 2");
    kafkasTool("--cancel" + ofPlan);
    awaitArrival();
    awaitNoThrottle("tooled");

    kafkasTool("--execute --throttle 1000" + ofPlan);
    assertThat(kafkasTool("--verify" + ofPlan)).contains("still in progress");
    assertThat(storedBytes("tooled", 2)).isLessThan(MB);

    kafkasTool("--execute --additional --throttle 1000000000" + ofPlan);
    awaitArrival();
    assertThat(throttleConfigs("tooled")).isNotEmpty();
    assertThat(kafkasTool("--verify" + ofPlan)).contains("is completed", "Clearing broker-level");
    awaitNoThrottle("tooled");
    cluster.close();
  }

  private void measure(String whose, int rateBytes, IntUnaryOperator from, IntUnaryOperator to)
      throws Exception {
    List<Move> moves =
        IntStream.range(0, 24)
            .mapToObj(
                index ->
                    new Move(
                        "measured",
                        index,
                        List.of(from.applyAsInt(index)),
                        List.of(to.applyAsInt(index))))
            .toList();
    Integer[] targets =
        moves.stream().map(move -> move.to().getFirst()).distinct().toArray(Integer[]::new);
    Throttles.set(operator.admin(), moves, rateBytes);
    Moves.start(operator.admin(), moves);

    Sample first = sampleBeyond(8 * MB, targets);
    Sample last = sampleBeyond(19 * MB, targets);
    double elapsedNs = (double) (last.atNs - first.atNs);
    double share = (last.bytes - first.bytes) * 1e9 / elapsedNs / rateBytes;
    double cores = (last.copyingCpuNs - first.copyingCpuNs) / elapsedNs;
    System.out.printf("%s: %.3f of %s rate, on %.3f cores%n", transport, share, whose, cores);
    assertThat(share).as(whose).isCloseTo(1, withinPercentage(10));
    assertThat(cores).as("a copy that is held sleeps").isLessThan(0.5);

    run("cluster throttle off");
    awaitArrival();
    awaitNoThrottle("measured");
  }

  private record Sample(long bytes, long atNs, long copyingCpuNs) {}

  private Sample sampleBeyond(int bytes, Integer... brokers) {
    long stored =
        Machine.await(bytes + " bytes to be copied")
            .pollInterval(Duration.ofMillis(100))
            .until(() -> storedBytes("measured", brokers), found -> found >= bytes);
    long cpuNs =
        Thread.getAllStackTraces().keySet().stream()
            .filter(thread -> thread.getName().startsWith("penstock-follow-"))
            .mapToLong(
                each -> ManagementFactory.getThreadMXBean().getThreadCpuTime(each.threadId()))
            .sum();
    return new Sample(stored, System.nanoTime(), cpuNs);
  }

  private void fill(String topic, int partitions, List<Integer> brokers, IntUnaryOperator bytes)
      throws Exception {
    Map<Integer, List<Integer>> replicas = new HashMap<>();
    IntStream.range(0, partitions).forEach(index -> replicas.put(index, brokers));
    operator.create(new NewTopic(topic, replicas));
    operator.awaitHealthy();
    try (var producer = ClientKind.STOCK.producer(cluster.clientSettings())) {
      List<Future<?>> sends = new ArrayList<>();
      for (int index = 0; index < partitions; index++) {
        for (int sent = 0; sent < bytes.applyAsInt(index); sent += RECORD_BYTES) {
          sends.add(
              producer.send(new ProducerRecord<>(topic, index, null, new byte[RECORD_BYTES])));
        }
      }
      for (Future<?> send : sends) {
        send.get();
      }
    }
  }

  private long storedBytes(String topic, Integer... brokers) throws Exception {
    var described = operator.admin().describeLogDirs(List.of(brokers)).allDescriptions().get();
    return described.values().stream()
        .flatMap(folders -> folders.values().stream())
        .flatMap(folder -> folder.replicaInfos().entrySet().stream())
        .filter(replica -> replica.getKey().topic().equals(topic))
        .mapToLong(replica -> replica.getValue().size())
        .sum();
  }

  private void awaitArrival() {
    Machine.await("the moves").until(() -> Moves.underWay(operator.admin()).isEmpty());
  }

  private void awaitNoThrottle(String topic) {
    Machine.await("the throttle to go")
        .untilAsserted(() -> assertThat(throttleConfigs(topic)).isEmpty());
  }

  /** Those that are set, on the topic and on every broker. */
  private List<ConfigEntry> throttleConfigs(String topic) throws Exception {
    List<ConfigResource> resources = new ArrayList<>();
    resources.add(new ConfigResource(ConfigResource.Type.TOPIC, topic));
    for (String id : List.of("1", "2", "3", "4")) {
      resources.add(new ConfigResource(ConfigResource.Type.BROKER, id));
    }
    return operator.admin().describeConfigs(resources).all().get().values().stream()
        .flatMap(config -> config.entries().stream())
        .filter(entry -> entry.name().contains(".throttled.") && !entry.isDefault())
        .toList();
  }

  private String kafkasTool(String arguments) {
    return KafkaScript.REASSIGN_PARTITIONS.run(rig, cluster.bootstrapServers(), arguments);
  }

  private String run(String command) {
    return Commands.run(cluster.bootstrapServers(), command);
  }
}
