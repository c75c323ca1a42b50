package io.penstock.broker.raft;

import static io.penstock.broker.raft.TestCluster.eventually;
import static io.penstock.broker.raft.TestCluster.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.config.Settings;
import io.penstock.broker.metadata.QuorumStatus;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.metadata.TopicSpec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import jdk.jfr.consumer.RecordingStream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.DuplicateVoterException;
import org.apache.kafka.common.errors.InconsistentClusterIdException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class QuorumTest {
  private static final List<Integer> THREE = List.of(1, 2, 3);

  private TestCluster cluster;

  @BeforeEach
  void create(@TempDir Path root) {
    cluster = new TestCluster(root);
  }

  @AfterEach
  void stop() {
    cluster.close();
  }

  @Test
  void survivesItsLeaderAndThenStopsLeadingWithoutAMajority() {
    cluster.start(THREE, 1, 2, 3);
    TopicInfo topic =
        get(cluster.node(1).createTopic(TopicSpec.of("orders", 3, 3, Map.of()), false));
    int leader = leader(1);
    List<Integer> others = THREE.stream().filter(id -> id != leader).toList();
    RaftMetadataService survivor = cluster.node(others.getFirst());

    cluster.kill(leader);

    eventually(
        () ->
            assertThat(survivor.image().topic(topic.id()))
                .isNotNull()
                .satisfies(
                    now ->
                        assertThat(now.partitions())
                            .allSatisfy(
                                partition -> {
                                  assertThat(partition.leader()).isIn(others);
                                  assertThat(partition.isr())
                                      .containsExactlyInAnyOrderElementsOf(others);
                                })));
    get(survivor.createTopic(TopicSpec.of("later"), false));
    eventually(() -> assertThat(survivor.holdsLease(System.nanoTime())).isTrue());

    AtomicBoolean told = new AtomicBoolean();
    survivor.addLeaseListener(() -> told.set(!survivor.holdsLease(System.nanoTime())));
    cluster.kill(others.getLast());
    eventually(() -> assertThat(told).isTrue());
    long lapsedBeforeNs = survivor.lapsedNs();

    cluster.start(THREE, leader);
    assertThat(cluster.node(leader).image().topic("later")).isNotNull();
    eventually(() -> assertThat(survivor.holdsLease(System.nanoTime())).isTrue());
    assertThat(survivor.lapsedNs()).isGreaterThan(lapsedBeforeNs);
    eventually(() -> assertThat(survivor.lapsedNs()).isEqualTo(survivor.lapsedNs()));
  }

  @Test
  void aVoterReturnsAfterThePurgeAndThenWithAnEmptyDisk() throws IOException {
    cluster.overrides.put("metadata.log.max.entries.between.snapshots", "8");
    cluster.start(THREE, 1, 2, 3);
    cluster.stop(3);
    for (int i = 0; i < 40; i++) {
      get(cluster.node(1).createTopic(TopicSpec.of("topic-" + i), false));
    }
    eventually(() -> assertThat(hasFirstSegment(1) || hasFirstSegment(2)).isFalse());

    List<String> forced = new CopyOnWriteArrayList<>();
    try (var events = new RecordingStream()) {
      events.enable("jdk.FileForce").withoutThreshold();
      events.onEvent(event -> forced.add(event.getString("path")));
      events.startAsync();
      cluster.start(THREE, 3);
      assertThat(cluster.node(3).image().topics()).hasSize(40);
      awaitCaughtUpVoter(3);
      events.stop();
    }
    assertThat(forced)
        .as("what Ratis itself does not force: the snapshot that it received, and the term")
        .anyMatch(path -> path.matches(".*/tmp/snapshot-[^/]+/snapshot\\.\\d+_\\d+"))
        .anyMatch(path -> path.endsWith("/current"));

    cluster.kill(3);
    cluster.wipe(3);
    cluster.start(THREE, 3);
    assertThat(cluster.node(3).clusterId()).isEqualTo(cluster.node(1).clusterId());
    assertThat(cluster.node(3).image().topics()).hasSize(40);
    awaitCaughtUpVoter(3);

    // Only with its new vote is there a majority now.
    cluster.kill(1);
    get(cluster.node(3).createTopic(TopicSpec.of("after"), false));
  }

  @Test
  void aLoneBrokerGrowsToThreeAndGivesUpItsVote() {
    cluster.start(List.of(), 1);
    get(cluster.node(1).createTopic(TopicSpec.of(TopicInfo.OFFSETS_TOPIC), false));
    cluster.stop(1);

    cluster.start(List.of(1), 1, 2, 3);
    get(cluster.node(2).createTopic(TopicSpec.of("made-without-a-vote"), false));
    assertThat(cluster.voterIds(2)).containsExactly(1);

    get(cluster.node(3).addVoter(2));
    get(cluster.node(3).addVoter(3));
    assertThat(cluster.voterIds(2)).isEqualTo(THREE);
    assertThatThrownBy(() -> get(cluster.node(1).addVoter(3)))
        .isInstanceOf(DuplicateVoterException.class);
    eventually(
        () ->
            assertThat(
                    cluster.node(1).image().topic(TopicInfo.OFFSETS_TOPIC).partition(0).replicas())
                .hasSize(3));

    int leader = leader(2);
    int other = leader == 2 ? 3 : 2;
    get(cluster.node(other).removeVoter(leader));
    assertThat(cluster.voterIds(other)).hasSize(2).doesNotContain(leader);
    get(cluster.node(leader).createTopic(TopicSpec.of("made-by-a-former-voter"), false));

    get(cluster.node(other).addVoter(leader));
    cluster.kill(other);
    get(cluster.node(leader).createTopic(TopicSpec.of("made-with-the-vote-back"), false));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aWipedFounderWhoseSettingsListOnlyItselfRejoins(boolean stillAVoter) throws IOException {
    cluster.start(List.of(1), 1, 2, 3);
    get(cluster.node(1).addVoter(2));
    get(cluster.node(1).addVoter(3));
    if (!stillAVoter) {
      get(cluster.node(2).removeVoter(1));
    }
    cluster.kill(1);
    cluster.wipe(1);

    cluster.start(List.of(1), 1);

    assertThat(cluster.node(1).clusterId()).isEqualTo(cluster.node(2).clusterId());
    awaitCaughtUpVoter(1);
  }

  @Test
  void aWipedOnlyVoterFoundsNothingWhileABrokerOfItsClusterRuns() throws Exception {
    cluster.start(List.of(1), 1, 2);
    cluster.kill(1);
    cluster.wipe(1);
    Settings settings =
        Settings.of(
            Map.of(
                "node.id", "1",
                "controller.quorum.voters", "1@127.0.0.1:" + cluster.port(1),
                "broker.session.timeout.ms", "2000"));

    try (Quorum wiped = new Quorum(QuorumConfig.from(settings), cluster.local(1), null)) {
      assertThatThrownBy(wiped::start).hasMessageContaining("will not found a second");
      assertThat(wiped.identity.hasCluster()).isFalse();
    }
  }

  @Test
  void refusesAFolderThatDoesNotFitTheSettings() throws IOException {
    cluster.start(THREE, 1, 2, 3);
    cluster.stop(3);
    assertThatThrownBy(() -> cluster.start(List.of(), 3))
        .hasMessageContaining("cluster of several brokers");

    cluster.wipe(3);
    cluster.start(List.of(), 3);
    cluster.stop(3);
    assertThatThrownBy(() -> cluster.start(THREE, 3))
        .isInstanceOf(InconsistentClusterIdException.class);
  }

  private int leader(int via) {
    return get(cluster.node(via).describeQuorum()).leaderId();
  }

  private void awaitCaughtUpVoter(int id) {
    Uuid folderId = cluster.node(id).image().broker(id).folderId();
    eventually(
        () -> {
          QuorumStatus status = get(cluster.node(id).describeQuorum());
          assertThat(status.members())
              .hasSize(3)
              .anySatisfy(
                  member -> {
                    assertThat(member.folderId()).isEqualTo(folderId);
                    assertThat(member.voter()).isTrue();
                    assertThat(member.matchIndex()).isEqualTo(status.commitIndex());
                  });
        });
  }

  private boolean hasFirstSegment(int id) throws IOException {
    try (Stream<Path> files = Files.walk(cluster.folder(id))) {
      return files.anyMatch(
          file -> file.getFileName().toString().matches("log_(inprogress_0|0-\\d+)"));
    } catch (UncheckedIOException purgedMeanwhile) {
      return true;
    }
  }
}
