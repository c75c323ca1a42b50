package io.penstock.client.share;

import static io.penstock.client.script.ScriptedCluster.repeatUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.client.consumer.Deadline;
import io.penstock.client.script.ScriptedCluster;
import io.penstock.client.script.ScriptedConnector;
import io.penstock.client.script.ScriptedShareLink;
import io.penstock.link.Acknowledgement;
import io.penstock.link.Delivery;
import io.penstock.link.ShareLink.Worker;
import io.penstock.link.Transport;
import io.penstock.link.TransportUnavailableException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ShareEngineTest {
  private final ScriptedCluster cluster = new ScriptedCluster();
  private final Map<Uuid, List<Integer>> assignment = Map.of(topic().topicId(), List.of(0, 1));
  private ShareEngine engine;

  /** Added to the clock that the engine is told. */
  private long skippedNs;

  @AfterEach
  void close() {
    engine.close();
    cluster.close();
  }

  @Test
  void answersFailWithTheirLinkAndNeverReachTheNext() {
    ScriptedShareLink first = start(false, cluster.shm);
    WorkSession session = hold(first);
    Answer sent = answer(session, first, null);

    first.failure = new NetworkException("gone");
    ScriptedShareLink second = awaitAsk(cluster.shm, 1);

    assertThat(sent.failure()).isSameAs(first.failure);
    assertThat(answer(session, first, null).failure()).isSameAs(first.failure);
    assertThat(second.acknowledged).isEmpty();
  }

  @Test
  void aFasterLinkTakesOverOnlyOnceNothingIsHeld() {
    cluster.shm.refusal =
        new TransportUnavailableException(TransportUnavailableException.Reason.EXHAUSTED, "full");
    ScriptedShareLink slow = start(false, cluster.tcp);
    WorkSession session = hold(slow);
    cluster.shm.refusal = null;
    until(
        () -> {
          slow.asking = false;
          return engine.ask() == 0;
        });
    Answer sent = answer(session, slow, null);
    session.letGo();
    service();
    assertThat(slow.closed).isFalse();

    slow.confirm(Errors.NONE);
    awaitAsk(cluster.shm, 0);

    assertThat(sent.isDone()).isTrue();
    assertThat(sent.failure()).isNull();
    assertThat(slow.closed).isTrue();
    assertThat(cluster.links.transports()).containsExactly(Transport.SHM);
  }

  @Test
  void aFrozenLeaderIsLeftOnceItHasASuccessor() {
    ScriptedShareLink frozen = start(false, cluster.shm);
    Answer sent = answer(hold(frozen), frozen, null);
    cluster.elect(2, 1);

    skippedNs = Duration.ofSeconds(2).toNanos();
    until(sent::isDone);

    assertThat(sent.failure()).isInstanceOf(NotLeaderOrFollowerException.class);
    assertThat(frozen.closed).isTrue();
    assertThat(awaitAsk(cluster.shm, 1).brokerId).isEqualTo(2);
  }

  @Test
  void recordsOfAPartitionThatWasTakenAwayCanStillBeAnsweredFor() {
    ScriptedShareLink link = start(false, cluster.shm);
    WorkSession session = hold(link);
    var partition = link.assigned.getFirst();
    engine.service(Map.of(), System.nanoTime());
    assertThat(link.assigned).isEmpty();
    assertThat(link.closed).isFalse();

    link.assigned = List.of(partition);
    Answer sent = answer(session, link, null);
    session.letGo();
    link.confirm(Errors.NONE);
    engine.service(Map.of(), System.nanoTime());

    assertThat(sent.isDone()).isTrue();
    assertThat(sent.failure()).isNull();
    assertThat(link.closed).isTrue();
  }

  @Test
  void aCommitIsRepeatedOnlyWhileItsLocksMayStand() {
    ScriptedShareLink link = start(false, cluster.shm);
    Answer sent = answer(hold(link), link, Deadline.after(Duration.ofMinutes(1)));

    link.confirm(Errors.COORDINATOR_NOT_AVAILABLE);
    until(() -> !link.acknowledged.isEmpty());
    assertThat(sent.isDone()).isFalse();
    link.confirm(Errors.NOT_LEADER_OR_FOLLOWER);
    service();

    assertThat(sent.failure()).isInstanceOf(NotLeaderOrFollowerException.class);
  }

  @Test
  void aRefusalIsThrownOnceAndThePartitionTriedAgain() {
    ScriptedShareLink link = start(false, cluster.shm);

    link.refuse(Errors.TOPIC_AUTHORIZATION_FAILED);
    service();

    assertThatThrownBy(engine::check).isInstanceOf(TopicAuthorizationException.class);
    engine.check();
    assertThat(awaitAsk(cluster.shm, 0).assigned).hasSize(2);
  }

  @Test
  void underAStrictLimitBrokersAreAskedInTurn() {
    topic().partitions().get(1).setLeaderId(2);
    start(true, null);
    List<ScriptedShareLink> links = cluster.shm.shareLinks;
    until(() -> cluster.links.transports().size() == 2);

    ScriptedShareLink last = null;
    for (int turn = 0; turn < 6; turn++) {
      assertThat(engine.ask() + engine.ask()).isEqualTo(1);
      ScriptedShareLink asked = links.get(links.get(0).asking ? 0 : 1);
      assertThat(asked).isNotSameAs(last);
      asked.asking = false;
      last = asked;
    }
  }

  private MetadataResponseData.MetadataResponseTopic topic() {
    return ((MetadataResponseData) cluster.replies.get(ApiKeys.METADATA)).topics().find("t");
  }

  /** Returns the first link of a connector, if one is named, once it has been asked. */
  private ScriptedShareLink start(boolean strictLimit, ScriptedConnector connector) {
    var worker = new Worker("group", "member", strictLimit);
    engine = new ShareEngine(cluster.settings, cluster.metadata, cluster.links, worker, 10);
    engine.subscribe(Set.of("t"));
    return connector == null ? null : awaitAsk(connector, 0);
  }

  private ScriptedShareLink awaitAsk(ScriptedConnector connector, int index) {
    until(
        () -> {
          engine.ask();
          return connector.shareLinks.size() > index && connector.shareLinks.get(index).asking;
        });
    return connector.shareLinks.get(index);
  }

  /** Has the link deal, and the application take the records in hand. */
  private WorkSession hold(ScriptedShareLink link) {
    link.deal(link.assigned.getFirst(), List.of(), List.of(), Delivery.Step.END);
    WorkSession session = engine.nextDealt();
    session.hold();
    session.delivery().close();
    return session;
  }

  private static Answer answer(WorkSession session, ScriptedShareLink link, Deadline retries) {
    var run = new Acknowledgement.Run(0, 0, Acknowledgement.ACCEPT);
    var answer =
        new Answer(new Acknowledgement(link.assigned.getFirst(), List.of(run)), retries, _ -> {});
    session.send(answer);
    return answer;
  }

  private void until(BooleanSupplier condition) {
    repeatUntil(this::service, condition);
  }

  private void service() {
    engine.service(assignment, System.nanoTime() + skippedNs);
  }
}
