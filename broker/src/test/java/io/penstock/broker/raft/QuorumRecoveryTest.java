package io.penstock.broker.raft;

import static io.penstock.broker.raft.TestCluster.eventually;
import static io.penstock.broker.raft.TestCluster.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.metadata.TopicSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Tag("long")
@Timeout(120)
class QuorumRecoveryTest {
  private static final List<Integer> VOTERS = List.of(1, 2, 3);
  private static final TopicPartition PARTITION = new TopicPartition("t", 0);

  @TempDir Path root;
  private TestCluster cluster;

  @BeforeEach
  void makeCluster() {
    cluster = new TestCluster(root);
  }

  @AfterEach
  void stopCluster() {
    cluster.close();
  }

  @Test
  void theOldMajorityStopsAndNothingThatItGaveOutIsUsedAgain() throws IOException {
    cluster.start(VOTERS, 1, 2, 3, 4);
    get(cluster.node(1).createTopic(TopicSpec.of("t", 1, 1, Map.of()), false));
    cluster.kill(1);
    assertThatThrownBy(() -> prepare(1, 2)).hasMessageContaining("can elect a leader");
    assertThatThrownBy(() -> prepare(1, 1, 2)).hasMessageContaining("folder of broker 1");
    assertThatThrownBy(() -> prepare(1, 2, 3, 9)).hasMessageContaining("no broker 9");
    assertThatThrownBy(() -> prepare(4, 2, 3)).hasMessageContaining("no copy of the metadata");

    // The others go on, one of them with a clock that is years ahead.
    long aheadUs = TimeUnit.MILLISECONDS.toMicros(System.currentTimeMillis()) * 5 / 4;
    RaftMetadataService old = cluster.node(2);
    long lostProducerId = get(old.allocateProducerIds(aheadUs)).first();
    get(old.raiseLeaderEpoch(old.image().topic("t").id(), 0, 5000));
    int lostEpoch = old.image().partition(PARTITION).leaderEpoch();
    cluster.kill(4);

    QuorumRecovery recovery = prepare(1, 2, 3);
    assertThat(recovery.plan().survivors()).containsExactly(4);
    recovery.execute(Instant.now());
    cluster.start(VOTERS, 1);
    // A follower calls nobody but its leader, and so hears of it once that has stopped.
    for (int id : old.controllerId() == 3 ? List.of(3, 2) : List.of(2, 3)) {
      assertStops(id);
    }
    assertThatThrownBy(() -> cluster.start(VOTERS, 2)).hasMessageContaining("without broker 2");

    cluster.start(VOTERS, 4);
    RaftMetadataService rejoined = cluster.node(4);
    assertThat(cluster.paused).containsExactly(4);
    assertThat(rejoined.clusterId()).isEqualTo(old.clusterId());
    assertThat(get(rejoined.allocateProducerIds(0)).first()).isGreaterThan(lostProducerId + 1000);
    assertThat(rejoined.image().partition(PARTITION).leaderEpoch()).isGreaterThan(lostEpoch);
  }

  @Test
  void aVoterThatSurvivesTooGetsItsVoteBack() throws IOException {
    List<Integer> two = List.of(1, 2);
    cluster.start(two, 1, 2);
    cluster.kill(1);
    cluster.kill(2);

    QuorumRecovery.prepare(cluster.folder(1), Set.of(), true).execute(Instant.now());
    cluster.start(two, 1, 2);

    eventually(() -> assertThat(cluster.voterIds(2)).isEqualTo(two));
  }

  @Test
  void anOldCopyOfAVoterIsRefusedOnceItHasItsVoteBack() throws IOException {
    List<Integer> two = List.of(1, 2);
    cluster.start(two, 1, 2);
    two.forEach(cluster::kill);
    Path copy = root.resolve("copy");
    copyTree(cluster.folder(2), copy);
    restore();
    cluster.start(two, 1, 2);
    eventually(() -> assertThat(cluster.voterIds(2)).isEqualTo(two));
    // Changes of voters take turns, so this one is answered once the promotion is complete.
    assertThatThrownBy(() -> get(cluster.node(1).addVoter(2))).hasMessageContaining("already");

    cluster.kill(2);
    cluster.wipe(2);
    Files.move(copy, cluster.folder(2));

    assertThatThrownBy(() -> cluster.start(two, 2)).hasMessageContaining("without broker 2");
    assertThat(Identity.read(cluster.folder(2)).generation()).isEqualTo(Generation.FIRST);
  }

  @Test
  void aSurvivorThatMissedOneRecoveryRejoinsAfterTheNext() throws IOException {
    List<Integer> one = List.of(1);
    cluster.start(one, 1, 2, 3);
    VOTERS.forEach(cluster::kill);
    QuorumRecovery.prepare(cluster.folder(1), Set.of(3), true).execute(Instant.now());
    cluster.start(one, 1);
    // With a replacement for broker 3, the second recovery gives nobody up.
    Path lostFolder = Files.move(cluster.folder(3), root.resolve("lost"));
    cluster.start(one, 3);
    cluster.kill(3);
    cluster.kill(1);
    restore();

    cluster.start(one, 1, 2);
    assertThat(cluster.paused).contains(2);

    cluster.wipe(3);
    Files.move(lostFolder, cluster.folder(3));
    assertThatThrownBy(() -> cluster.start(one, 3)).hasMessageContaining("without broker 3");
  }

  @Test
  void onlyTheFirstReplacementPausesItsCleanup() throws IOException {
    List<Integer> two = List.of(1, 2);
    cluster.start(two, 1, 2);
    cluster.kill(1);
    cluster.kill(2);
    prepare(1, 2).execute(Instant.now());
    cluster.wipe(2);

    cluster.start(two, 1, 2);
    assertThat(cluster.paused).containsExactly(2);
    eventually(() -> assertThat(cluster.voterIds(2)).isEqualTo(two));
    // Changes of voters take turns, so this one is answered once the promotion is complete.
    assertThatThrownBy(() -> get(cluster.node(1).addVoter(2))).hasMessageContaining("already");
    cluster.paused.clear();
    cluster.kill(2);
    cluster.start(two, 2);

    assertThat(cluster.paused).isEmpty();
  }

  @Test
  void ofTwoRecoveriesOnlyTheLaterGoesOn() throws IOException {
    cluster.start(VOTERS, 1, 2, 3);
    VOTERS.forEach(cluster::kill);
    prepare(1, 2, 3).execute(Instant.now());
    cluster.start(VOTERS, 1);
    cluster.kill(1);
    QuorumRecovery.prepare(cluster.folder(1), Set.of(), true).execute(Instant.now());
    cluster.start(VOTERS, 1);

    prepare(2, 1, 3).execute(Instant.now());
    cluster.start(VOTERS, 2);

    assertStops(1);
    get(cluster.node(2).createTopic(TopicSpec.of("t", 1, 1, Map.of()), false));
  }

  @Test
  void anInterruptedRecoveryLeavesTheFolderAsItWasAndCanBeRepeated() throws IOException {
    cluster.start(List.of(), 1);
    get(cluster.node(1).createTopic(TopicSpec.of("t", 1, 1, Map.of()), false));
    cluster.stop(1);
    // The last step, the new identity, can't be written.
    Path obstacle = Files.createDirectory(cluster.folder(1).resolve("pending.tmp"));
    assertThatThrownBy(this::restore).hasMessageContaining("Can't write");
    Files.delete(obstacle);

    cluster.start(List.of(), 1);
    assertThat(cluster.node(1).image().partition(PARTITION).leaderEpoch()).isLessThan(10);
    cluster.stop(1);
    restore();
    assertThatThrownBy(this::restore).hasMessageContaining("recovered already");

    for (int run = 0; run < 2; run++) {
      cluster.start(List.of(), 1);
      assertThat(cluster.node(1).image().partition(PARTITION).leaderEpoch()).isGreaterThan(100_000);
      cluster.kill(1);
    }
  }

  private void assertStops(int id) {
    assertThat(cluster.node(id).failure())
        .succeedsWithin(Duration.ofSeconds(60))
        .asString()
        .contains("recovered without broker " + id);
    cluster.kill(id);
  }

  private static void copyTree(Path from, Path to) throws IOException {
    try (Stream<Path> files = Files.walk(from)) {
      for (Path file : files.toList()) {
        Files.copy(file, to.resolve(from.relativize(file)));
      }
    }
  }

  private void restore() throws IOException {
    QuorumRecovery.prepare(cluster.folder(1), Set.of(), true).execute(Instant.now());
  }

  private QuorumRecovery prepare(int id, Integer... lost) throws IOException {
    return QuorumRecovery.prepare(cluster.folder(id), Set.of(lost), false);
  }
}
