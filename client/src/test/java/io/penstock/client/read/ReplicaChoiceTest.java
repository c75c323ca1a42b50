package io.penstock.client.read;

import static io.penstock.client.script.ScriptedCluster.PARTITION;
import static io.penstock.client.script.ScriptedCluster.repeatUntil;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.script.ScriptedCluster;
import io.penstock.client.script.ScriptedConnector;
import io.penstock.client.script.ScriptedFeed;
import io.penstock.client.script.ScriptedLink;
import io.penstock.link.RedirectedException;
import io.penstock.link.Transport;
import io.penstock.link.TransportUnavailableException;
import io.penstock.link.TransportUnavailableException.Reason;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;
import org.apache.kafka.common.errors.OffsetOutOfRangeException;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Broker 1 leads, and broker 2 follows in sync. */
class ReplicaChoiceTest {
  private final KafkaException elsewhere =
      new TransportUnavailableException(Reason.UNREACHABLE, "on another host");

  private final ScriptedCluster cluster = new ScriptedCluster();
  private final ReadEngine engine =
      new ReadEngine(cluster.settings, cluster.metadata, cluster, cluster.links);
  private final List<Long> seen = new ArrayList<>();
  private PartitionCursor cursor;
  private KafkaException shmFailure;

  @BeforeEach
  void assign() {
    cluster.setInSync(1, 2);
    cursor = engine.assign(PARTITION);
    cursor.seek(0, -1);
  }

  @AfterEach
  void close() {
    engine.close();
    cluster.close();
  }

  @Test
  void aLeaderOnThisHostIsReadAndNoFollowerIsTried() {
    read(awaitFeed(cluster.shm, 1, 0), 2);
    assertThat(seen).containsExactly(0L, 1L);
    assertThat(cluster.shm.opened).hasSize(1);
  }

  static Stream<KafkaException> failures() {
    return Stream.of(
        new OffsetOutOfRangeException("it lags"),
        new NotLeaderOrFollowerException("it is out of sync"),
        new CorruptRecordException("its copy is damaged"));
  }

  @ParameterizedTest
  @MethodSource("failures")
  void aFollowersFailureLeadsToTheLeaderAtTheSamePositionAndLaterBack(KafkaException failure) {
    startAtTheFollower();
    shmFailure = failure;
    read(awaitFeed(cluster.tcp, 1, 2), 2);
    shmFailure = null;
    awaitFeed(cluster.shm, 2, 4);
    assertThat(seen).containsExactly(0L, 1L, 2L, 3L);
  }

  @Test
  void aFollowerThatGoesSilentAndRefusesIsLeftWithoutAnError() {
    startAtTheFollower();
    cluster.shm.refusals.put(2, new SaslAuthenticationException("it knows no such user"));
    cluster.shm.opened.forEach(link -> link.fail(new NetworkException("no heartbeat")));
    read(awaitFeed(cluster.tcp, 1, 2), 1);
    assertThat(seen).containsExactly(0L, 1L, 2L);
  }

  @Test
  void aFollowerThatDoesNotKnowItIsOutOfSyncIsLeft() {
    startAtTheFollower();
    cluster.setInSync(1);
    cluster.metadata.refresh();
    assertThat(awaitFeed(cluster.tcp, 1, 2).request.leaderEpoch()).isZero();
    assertThat(cursor.transport()).isEqualTo(Optional.of(Transport.TCP));
  }

  @Test
  void theLeadersAdviceIsTaken() {
    cluster.shm.refusal = elsewhere;
    ScriptedFeed first = awaitFeed(cluster.tcp, 1, 0);
    first.add(0, 1);
    first.failure = new RedirectedException(2);
    read(awaitFeed(cluster.tcp, 2, 1), 1);
    assertThat(seen).containsExactly(0L, 1L);
  }

  private void startAtTheFollower() {
    cluster.shm.refusals.put(1, elsewhere);
    read(awaitFeed(cluster.shm, 2, 0), 2);
  }

  /** Without a turn of the engine, in which the cursor could move on. */
  private void read(ScriptedFeed feed, int count) {
    feed.add(feed.request.offset(), count);
    cursor.poll(record -> seen.add(record.offset()), 100);
  }

  private ScriptedFeed awaitFeed(ScriptedConnector connector, int broker, long offset) {
    List<ScriptedFeed> found = new ArrayList<>();
    repeatUntil(
        this::turn,
        () -> {
          for (ScriptedLink link : connector.opened) {
            if (link.brokerId == broker && !link.closed) {
              link.feeds.stream().filter(f -> f.request.offset() == offset).forEach(found::add);
            }
          }
          return !found.isEmpty();
        });
    return found.getLast();
  }

  private void turn() {
    engine.service();
    cluster.shm.opened.forEach(link -> link.feeds.forEach(feed -> feed.failure = shmFailure));
    cursor.poll(record -> seen.add(record.offset()), 100);
  }
}
