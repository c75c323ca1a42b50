package io.penstock.broker.raft;

import static io.penstock.broker.raft.TestCluster.get;
import static org.apache.kafka.common.utils.internals.ByteUtils.readUnsignedVarint;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.metadata.ProducerIdBlock;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.metadata.TopicSpec;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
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
    Path segment = openSegment();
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

  /** The entry spans four sectors. With 0 and 1 its later ones did reach the disk. */
  @ParameterizedTest
  @ValueSource(ints = {0, 1, 3})
  void cutsOffALastEntryOfWhichASectorWasNeverWritten(int lostSector) throws IOException {
    get(cluster.node(1).createTopic(TopicSpec.of("orders"), false));
    cluster.kill(1);
    Path segment = openSegment();
    byte[] stored = Files.readAllBytes(segment);
    int end = entryStarts(stored).getLast();
    byte[] torn = Arrays.copyOf(stored, end + 4096);
    Arrays.fill(torn, end, end + 1604, (byte) 'x');
    ByteBuffer.wrap(torn, end, 3).put(new byte[] {(byte) 0xbe, 0x0c, 0x08}); // 1,598 bytes.
    int sector = (end / 512 + lostSector) * 512;
    Arrays.fill(torn, Math.max(sector, end), sector + 512, (byte) 0);
    Files.write(segment, torn);

    cluster.start(ALONE, 1);
    get(cluster.node(1).createTopic(TopicSpec.of("later"), false));
    cluster.kill(1);
    cluster.start(ALONE, 1);

    assertThat(cluster.node(1).image().topics())
        .extracting(TopicInfo::name)
        .containsExactlyInAnyOrder("orders", "later");
  }

  @Test
  void takesNoDamageForATornEntry() throws IOException {
    for (int i = 0; i < 20; i++) {
      get(cluster.node(1).createTopic(TopicSpec.of("topic-" + i), false));
    }
    cluster.kill(1);
    Path segment = openSegment();
    byte[] stored = Files.readAllBytes(segment);
    List<Integer> starts = entryStarts(stored);
    byte[] blankAmongEntries = stored.clone();
    Arrays.fill(blankAmongEntries, 512, 1024, (byte) 0);
    byte[] lengthIntoTheZeros = stored.clone();
    ByteBuffer.wrap(lengthIntoTheZeros).putShort(starts.get(starts.size() - 3), (short) 0xff7f);
    byte[] flippedInTheLast = stored.clone();
    flippedInTheLast[starts.getLast() - 9] ^= 1;

    for (byte[] damaged : List.of(blankAmongEntries, lengthIntoTheZeros, flippedInTheLast)) {
      Files.write(segment, Arrays.copyOf(damaged, starts.getLast() + 65_536));
      assertThatThrownBy(() -> LogDamage.check(segment.getParent()))
          .hasMessageContaining(segment + " is damaged");
    }
  }

  private Path openSegment() throws IOException {
    try (Stream<Path> files = Files.walk(cluster.folder(1))) {
      return files.filter(file -> file.endsWith("log_inprogress_0")).findAny().orElseThrow();
    }
  }

  /** The last is where the next entry would begin. */
  private static List<Integer> entryStarts(byte[] segment) {
    ByteBuffer entries = ByteBuffer.wrap(segment).position(8);
    List<Integer> starts = new ArrayList<>(List.of(entries.position()));
    for (int length; entries.hasRemaining() && (length = readUnsignedVarint(entries)) > 0; ) {
      starts.add(entries.position(entries.position() + length + Integer.BYTES).position());
    }
    return starts;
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
