package io.penstock.systemtest.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.Broker;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Cluster;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.assertj.core.api.ThrowableAssertAlternative;

/** Brokers inside the test's JVM, for tests that send no signal. Ids count from 1. */
final class EmbeddedCluster implements AutoCloseable {
  private record Host(int port, int quorumPort, int metricsPort, Path folder) {}

  private final Rig rig;
  private final Map<String, String> shared = new HashMap<>();
  private final Map<Integer, Host> hosts = new HashMap<>();
  private final Map<Integer, Broker> running = new ConcurrentHashMap<>();
  private String protocol = "PLAINTEXT";

  EmbeddedCluster(Rig rig) {
    this.rig = rig;
  }

  /** Applies to every later start. */
  EmbeddedCluster set(String key, Object value) {
    shared.put(key, String.valueOf(value));
    return this;
  }

  EmbeddedCluster protocol(String securityProtocol) {
    protocol = securityProtocol;
    return this;
  }

  EmbeddedCluster voters(int... ids) {
    return set(
        "controller.quorum.voters", IntStream.of(ids).mapToObj(this::voter).collect(joining(",")));
  }

  /** Starts these all at once, and waits for them. */
  EmbeddedCluster start(int... ids) {
    CompletableFuture<?>[] starts =
        IntStream.of(ids).mapToObj(this::launch).toArray(CompletableFuture<?>[]::new);
    assertThat(CompletableFuture.allOf(starts)).succeedsWithin(Machine.patience().multipliedBy(2));
    return this;
  }

  /** Checks that a broker does not start, for a look at the reason. */
  ThrowableAssertAlternative<?> refusal(int id) {
    return assertThat(launch(id)).failsWithin(Machine.patience()).withThrowableThat().havingCause();
  }

  /** Starts one broker in a process of its own, without waiting for it. */
  BrokerProcess launchProcess(int id) {
    BrokerProcess process = rig.broker();
    settings(id).forEach(process::set);
    return process.launch();
  }

  String metrics(int id) throws IOException {
    try (InputStream page =
        URI.create("http://" + metricsAddress(id) + "/metrics").toURL().openStream()) {
      return new String(page.readAllBytes(), UTF_8);
    }
  }

  /** What consumers have read of a partition from one broker. */
  double bytesOut(int id, TopicPartition partition) throws IOException {
    return metrics(id)
        .lines()
        .filter(line -> line.startsWith("penstock_bytes_out_total{"))
        .filter(line -> line.contains("topic=\"" + partition.topic() + '"'))
        .filter(line -> line.contains("partition=\"" + partition.partition() + '"'))
        .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
        .sum();
  }

  void stop(int id) {
    Broker broker = running.remove(id);
    broker.close();
    assertThat(broker.stopped()).isCompleted();
  }

  /** The stopped broker's next start is on an empty folder. */
  void replaceDisk(int id) {
    Host old = host(id);
    hosts.put(
        id, new Host(old.port(), old.quorumPort(), old.metricsPort(), rig.newFolder("data-" + id)));
  }

  String address(int id) {
    return Machine.address() + ":" + host(id).port();
  }

  Path folder(int id) {
    return host(id).folder();
  }

  List<Path> folders(int... ids) {
    return IntStream.of(ids).mapToObj(this::folder).toList();
  }

  /** As in {@code controller.quorum.voters}. */
  String voter(int id) {
    return id + "@" + quorumAddress(id);
  }

  String bootstrapServers() {
    return running.values().stream().map(Broker::bootstrapServers).collect(joining(","));
  }

  /** Settings for any client, in a map of the caller's own. */
  Map<String, Object> clientSettings() {
    return new HashMap<>(Map.of("bootstrap.servers", bootstrapServers()));
  }

  @Override
  public void close() {
    List<Thread> stops =
        running.values().stream().map(broker -> Thread.ofPlatform().start(broker::close)).toList();
    running.clear();
    Machine.await("the brokers to stop").until(() -> stops.stream().noneMatch(Thread::isAlive));
  }

  private CompletableFuture<Void> launch(int id) {
    Map<String, String> settings = settings(id);
    // Brokers must stop before the rig removes their folders, the newest of which may be this one.
    rig.own(this);
    return CompletableFuture.runAsync(
        () -> running.put(id, Broker.start(settings)), Thread.ofPlatform().daemon()::start);
  }

  private Map<String, String> settings(int id) {
    Map<String, String> settings = new HashMap<>(shared);
    settings.putIfAbsent("agent.threads", String.valueOf(Rig.AGENTS));
    settings.putIfAbsent("broker.session.timeout.ms", String.valueOf(Cluster.SESSION_TIMEOUT_MS));
    settings.put("node.id", String.valueOf(id));
    settings.put("log.dirs", folder(id).toString());
    settings.put("listeners", protocol + "://" + address(id));
    settings.put("metrics.listener", metricsAddress(id));
    String voters = shared.get("controller.quorum.voters");
    if (voters != null && !voters.contains(voter(id))) {
      settings.put("controller.listener", quorumAddress(id));
    }
    return settings;
  }

  private String metricsAddress(int id) {
    return Machine.address() + ":" + host(id).metricsPort();
  }

  private String quorumAddress(int id) {
    return Machine.address() + ":" + host(id).quorumPort();
  }

  private Host host(int id) {
    return hosts.computeIfAbsent(
        id,
        _ ->
            new Host(
                Machine.freePort(),
                Machine.freePort(),
                Machine.freePort(),
                rig.newFolder("data-" + id)));
  }
}
