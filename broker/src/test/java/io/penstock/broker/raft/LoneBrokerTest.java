package io.penstock.broker.raft;

import static io.penstock.broker.raft.TestCluster.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.metadata.ProducerIdBlock;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.metadata.TopicSpec;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.TopicExistsException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LoneBrokerTest {
  private static final List<Integer> ALONE = List.of();

  private TestCluster cluster;

  @BeforeEach
  void start(@TempDir Path root) {
    cluster = new TestCluster(root);
    cluster.start(ALONE, 1);
  }

  @AfterEach
  void stop() {
    cluster.close();
  }

  @Test
  void listenersHearOfAChangeBeforeItsFutureCompletes() {
    Set<String> heard = ConcurrentHashMap.newKeySet();
    cluster
        .node(1)
        .addListener((_, image) -> image.topics().forEach(topic -> heard.add(topic.name())));

    TopicInfo topic = get(cluster.node(1).createTopic(TopicSpec.of("orders"), false));

    assertThat(heard).containsExactly("orders");
    assertThat(cluster.node(1).image().topic("orders")).isEqualTo(topic);
    assertThat(cluster.node(1).holdsLease(System.nanoTime())).isTrue();
    assertThatThrownBy(() -> get(cluster.node(1).createTopic(TopicSpec.of("orders"), false)))
        .isInstanceOf(TopicExistsException.class);
  }

  @Test
  void anErrorInAListenerKeepsTheChangeFromNoOneElse() {
    Set<String> heard = ConcurrentHashMap.newKeySet();
    cluster
        .node(1)
        .addListener(
            (_, image) -> {
              if (image.topic("orders") != null) {
                throw new LinkageError("provoked by the test");
              }
            });
    cluster
        .node(1)
        .addListener((_, image) -> image.topics().forEach(topic -> heard.add(topic.name())));

    get(cluster.node(1).createTopic(TopicSpec.of("orders"), false));

    assertThat(heard).containsExactly("orders");
  }

  @Test
  void keepsEverythingAcrossStopsAndCrashes() {
    String clusterId = cluster.node(1).clusterId();
    TopicInfo topic =
        get(
            cluster
                .node(1)
                .createTopic(TopicSpec.of("orders", 3, 1, Map.of("retention.ms", "5")), false));
    ProducerIdBlock first = get(cluster.node(1).allocateProducerIds(0));

    cluster.stop(1);
    cluster.start(ALONE, 1);
    cluster.kill(1);
    cluster.start(ALONE, 1);

    TopicInfo recovered = cluster.node(1).image().topic(topic.id());
    assertThat(cluster.node(1).clusterId()).isEqualTo(clusterId);
    assertThat(recovered.configs()).isEqualTo(topic.configs());
    assertThat(recovered.partitions())
        .hasSize(3)
        .allSatisfy(
            partition -> {
              assertThat(partition.leader()).isEqualTo(1);
              assertThat(partition.leaderEpoch()).isEqualTo(4);
            });
    assertThat(get(cluster.node(1).allocateProducerIds(0)).first())
        .isEqualTo(first.first() + first.count());
  }

  @Test
  void commitsConcurrentChangesEachOnce() {
    List<CompletableFuture<ProducerIdBlock>> blocks =
        IntStream.range(0, 1200).mapToObj(_ -> cluster.node(1).allocateProducerIds(0)).toList();

    assertThat(blocks.stream().map(block -> get(block).first()).distinct()).hasSize(1200);
  }

  @Test
  void opensNoPort() throws IOException {
    cluster.stop(1);
    Set<String> before = sockets();
    cluster.start(ALONE, 1);

    assertThat(sockets()).isSubsetOf(before);
  }

  @Test
  void refusesAnotherNodesFolder() {
    cluster.stop(1);
    cluster.overrides.put("node.id", "2");

    assertThatThrownBy(() -> cluster.start(ALONE, 1)).hasMessageContaining("belongs to node.id 1");
  }

  @Test
  void refusesADamagedSnapshot() throws IOException {
    cluster.stop(1);
    try (Stream<Path> files = Files.walk(cluster.folder(1))) {
      Path snapshot =
          files
              .filter(file -> file.getFileName().toString().matches("snapshot\\.\\d+_\\d+"))
              .findFirst()
              .orElseThrow();
      byte[] bytes = Files.readAllBytes(snapshot);
      bytes[bytes.length / 2] ^= 1;
      Files.write(snapshot, bytes);
    }

    assertThatThrownBy(() -> cluster.start(ALONE, 1)).hasMessageContaining("is damaged");
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 8, 12, 60})
  void namesADamagedLogAndAWayOutThatWorks(int position) throws IOException {
    get(cluster.node(1).createTopic(TopicSpec.of("orders"), false));
    cluster.stop(1);
    Path segment;
    try (Stream<Path> files = Files.walk(cluster.folder(1))) {
      segment = files.filter(file -> file.endsWith("log_inprogress_0")).findAny().orElseThrow();
    }
    byte[] bytes = Files.readAllBytes(segment);
    bytes[position] ^= 1;
    Files.write(segment, bytes);

    assertThatThrownBy(() -> cluster.start(ALONE, 1))
        .hasMessageContainingAll(segment + " is damaged", "move this file");

    Files.delete(segment);
    cluster.start(ALONE, 1);
    assertThat(cluster.node(1).image().topic("orders")).isNotNull();
    get(cluster.node(1).createTopic(TopicSpec.of("later"), false));
  }

  @Test
  void saysSoWhenItsPortIsTaken() throws IOException {
    cluster.stop(1);
    try (ServerSocket taken =
        new ServerSocket(cluster.port(1), 1, InetAddress.getLoopbackAddress())) {
      assertThatThrownBy(() -> cluster.start(List.of(1), 1))
          .hasMessageContaining("Can't listen on 127.0.0.1:" + taken.getLocalPort());
    }
  }

  /** This process's listening TCP sockets, by inode. */
  private static Set<String> sockets() throws IOException {
    Set<String> listening = new HashSet<>();
    for (String table : List.of("/proc/net/tcp", "/proc/net/tcp6")) {
      if (Files.exists(Path.of(table))) {
        Files.readAllLines(Path.of(table)).stream()
            .map(line -> line.strip().split(" +", -1))
            .filter(fields -> fields[3].equals("0A"))
            .forEach(fields -> listening.add("socket:[" + fields[9] + "]"));
      }
    }
    Set<String> own = new HashSet<>();
    for (File descriptor : new File("/proc/self/fd").listFiles()) {
      try {
        own.add(Files.readSymbolicLink(descriptor.toPath()).toString());
      } catch (IOException closedMeanwhile) {
        // Such as the descriptor that listed the folder.
      }
    }
    own.retainAll(listening);
    return own;
  }
}
