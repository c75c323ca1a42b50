package io.penstock.bench.load;

import static io.penstock.bench.load.ScratchTopics.join;
import static java.util.Objects.requireNonNull;

import io.penstock.bench.report.Metric;
import io.penstock.bench.report.Samples;
import io.penstock.bench.server.Servers;
import io.penstock.client.PenstockProducer;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Kills and freezes the brokers of a cluster of three, each of which leads one partition, and takes
 * each producer's longest gap between two acknowledgements of any partition. The producers run side
 * by side, so they meet the same faults.
 */
public final class Failover implements AutoCloseable {
  private static final String TOPIC = "penstock-bench-failover";
  private static final int BROKERS = 3;
  private static final long PATIENCE_NS = TimeUnit.MINUTES.toNanos(3);

  /** Long enough for a client that fell back to tcp to have returned. */
  private static final Duration CALM = Duration.ofSeconds(1);

  private final Servers servers;
  private final Admin admin;
  private final Map<String, SteadyWriter> writers = new LinkedHashMap<>();

  /** For a cluster that is running. */
  public Failover(Servers servers) {
    this.servers = servers;
    admin = Admin.create(new HashMap<String, Object>(servers.clientSettings()));
    var replicas = Map.of(0, List.of(0, 1, 2), 1, List.of(1, 2, 0), 2, List.of(2, 0, 1));
    var topic = new NewTopic(TOPIC, replicas).configs(Map.of("min.insync.replicas", "2"));
    join(admin.createTopics(List.of(topic)).all());
  }

  /** Adds one of Kafka's own producers, which leaves a frozen broker only after this timeout. */
  public void addStock(String label, int requestTimeoutMs) {
    var bytes = new ByteArraySerializer();
    add(label, new KafkaProducer<>(settings("request.timeout.ms", requestTimeoutMs), bytes, bytes));
  }

  /** Adds one of Penstock's producers. */
  public void addOwn(String label, String transport) {
    var bytes = new ByteArraySerializer();
    add(label, new PenstockProducer<>(settings("penstock.transport", transport), bytes, bytes));
  }

  /** Causes each of the four faults once a run, and returns each producer's pauses by its label. */
  public Map<String, Samples> measure(int runs) throws IOException, InterruptedException {
    Map<String, Samples> results = new LinkedHashMap<>();
    writers.keySet().forEach(label -> results.put(label, Samples.empty()));
    for (int run = 0; run < runs; run++) {
      freeze(bystander(run), Metric.FROZEN, results);
      freeze(metadataLeader(), Metric.LEADER_FROZEN, results);
      kill(bystander(run), Metric.KILLED, results);
      kill(metadataLeader(), Metric.LEADER_KILLED, results);
    }
    return results;
  }

  @Override
  public void close() {
    writers.values().forEach(SteadyWriter::close);
    admin.close(Duration.ZERO);
  }

  private Map<String, Object> settings(String key, Object value) {
    Map<String, Object> settings = new HashMap<>(servers.clientSettings());
    settings.put(key, value);
    return settings;
  }

  private void add(String label, Producer<byte[], byte[]> producer) {
    writers.put(label, new SteadyWriter(producer, TOPIC, BROKERS));
  }

  private void freeze(int victim, Metric metric, Map<String, Samples> results)
      throws IOException, InterruptedException {
    servers.signal(victim, "STOP");
    takePauses(metric, results);
    servers.signal(victim, "CONT");
  }

  private void kill(int victim, Metric metric, Map<String, Samples> results)
      throws IOException, InterruptedException {
    servers.kill(victim);
    takePauses(metric, results);
    servers.restart(victim);
  }

  private void takePauses(Metric metric, Map<String, Samples> results)
      throws IOException, InterruptedException {
    awaitWrites();
    writers.forEach(
        (label, writer) ->
            requireNonNull(results.get(label)).add(metric, writer.takePauseNs() / 1e9));
  }

  private int bystander(int run) throws IOException, InterruptedException {
    return (metadataLeader() + 1 + run % 2) % BROKERS;
  }

  /** Waits until the cluster is whole and calm, and begins the next measurement. */
  private int metadataLeader() throws IOException, InterruptedException {
    await("the cluster to be whole", this::isWhole);
    awaitWrites();
    Thread.sleep(CALM.toMillis());
    int leader = join(admin.describeMetadataQuorum().quorumInfo()).leaderId();
    writers.values().forEach(SteadyWriter::takePauseNs);
    return leader;
  }

  private boolean isWhole() {
    try {
      List<TopicPartitionInfo> partitions =
          join(requireNonNull(admin.describeTopics(List.of(TOPIC)).topicNameValues().get(TOPIC)))
              .partitions();
      if (!partitions.stream().allMatch(each -> each.isr().size() == BROKERS)) {
        return false;
      }
      if (partitions.stream()
          .allMatch(each -> each.leader() != null && each.leader().id() == each.partition())) {
        return true;
      }
      var all = Set.copyOf(ScratchTopics.partitions(TOPIC, BROKERS));
      join(admin.electLeaders(ElectionType.PREFERRED, all).partitions());
    } catch (CompletionException e) {
      if (!(e.getCause() instanceof RetriableException)) {
        throw e;
      }
    }
    return false;
  }

  private void awaitWrites() throws IOException, InterruptedException {
    long sinceNs = System.nanoTime();
    await(
        "writes to be acknowledged",
        () -> writers.values().stream().allMatch(writer -> writer.hasStoredSince(sinceNs)));
  }

  private static void await(String what, BooleanSupplier condition)
      throws IOException, InterruptedException {
    long startNs = System.nanoTime();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - startNs > PATIENCE_NS) {
        throw new IOException("Gave up waiting for " + what);
      }
      Thread.sleep(100);
    }
  }
}
