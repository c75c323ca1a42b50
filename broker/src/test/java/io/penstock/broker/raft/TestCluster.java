package io.penstock.broker.raft;

import static org.awaitility.Awaitility.await;

import io.penstock.broker.config.HostPort;
import io.penstock.broker.config.Settings;
import io.penstock.broker.metadata.QuorumStatus;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** Metadata services in one process, on loopback, with no data plane. */
final class TestCluster implements AutoCloseable {
  private final Path root;
  private final Map<Integer, Integer> ports = new ConcurrentHashMap<>();
  private final Map<Integer, RaftMetadataService> running = new ConcurrentHashMap<>();
  final Map<String, String> overrides = new HashMap<>();
  final Set<Integer> paused = ConcurrentHashMap.newKeySet();
  QuorumTls tls;

  TestCluster(Path root) {
    this.root = root;
    overrides.put("broker.heartbeat.interval.ms", "100");
    overrides.put("broker.session.timeout.ms", "2000");
    overrides.put("controller.quorum.election.timeout.ms", "500");
  }

  static <T> T get(CompletableFuture<T> future) {
    return CallFailures.join(future);
  }

  static void eventually(org.awaitility.core.ThrowingRunnable assertion) {
    await()
        .pollInterval(Duration.ofMillis(20))
        .atMost(Duration.ofSeconds(60))
        .untilAsserted(assertion);
  }

  Path folder(int id) {
    return root.resolve("node-" + id);
  }

  LocalBroker local(int id) {
    var endpoints = Map.of("PLAINTEXT", new HostPort("127.0.0.1", 9000 + id));
    return new LocalBroker(folder(id), endpoints, true, false, () -> true, () -> paused.add(id));
  }

  RaftMetadataService node(int id) {
    return running.get(id);
  }

  /** Starts brokers side by side, as a new cluster needs. No voters means standing alone. */
  void start(List<Integer> voters, Integer... ids) {
    List<CompletableFuture<Void>> starts = new ArrayList<>();
    for (int id : ids) {
      Settings settings = settings(id, voters);
      starts.add(CompletableFuture.runAsync(() -> start(id, settings), Thread.ofPlatform()::start));
    }
    starts.forEach(TestCluster::get);
  }

  void stop(int id) {
    RaftMetadataService service = running.remove(id);
    service.handOver();
    service.close();
  }

  void kill(int id) {
    running.remove(id).halt();
  }

  void wipe(int id) throws IOException {
    Files.move(folder(id), Files.createTempDirectory(root, "wiped").resolve("folder"));
  }

  List<Integer> voterIds(int via) {
    return get(node(via).describeQuorum()).members().stream()
        .filter(QuorumStatus.Member::voter)
        .map(QuorumStatus.Member::id)
        .toList();
  }

  int port(int id) {
    // Below the range that the kernel hands to outgoing connections, which could take it first.
    return ports.computeIfAbsent(
        id,
        _ ->
            new Random()
                .ints(100, 20_000, 30_000)
                .filter(port -> !ports.containsValue(port) && isFree(port))
                .findFirst()
                .orElseThrow());
  }

  @Override
  public void close() {
    running.values().stream()
        .map(service -> CompletableFuture.runAsync(service::halt, Thread.ofPlatform()::start))
        .toList()
        .forEach(TestCluster::get);
  }

  private void start(int id, Settings settings) {
    RaftMetadataService service = RaftMetadataService.start(settings, local(id), tls);
    running.put(id, service);
    service.activate();
  }

  private Settings settings(int id, List<Integer> voters) {
    Map<String, String> values = new HashMap<>(overrides);
    values.putIfAbsent("node.id", Integer.toString(id));
    values.put(
        "controller.quorum.voters",
        voters.stream()
            .map(voter -> voter + "@127.0.0.1:" + port(voter))
            .collect(Collectors.joining(",")));
    if (!voters.isEmpty() && !voters.contains(id)) {
      values.put("controller.listener", "127.0.0.1:" + port(id));
    }
    return Settings.of(values);
  }

  private static boolean isFree(int port) {
    try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return socket.isBound();
    } catch (IOException e) {
      return false;
    }
  }
}
