package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.RawClient.FETCH_BY_NAME;
import static io.penstock.systemtest.contract.RawClient.batch;
import static io.penstock.systemtest.contract.RawClient.valuesOf;
import static io.penstock.systemtest.contract.RawClient.versionsOf;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** Incremental fetch sessions (KIP-227). */
interface FetchSessionContract {
  int FIRST_WITH_SESSIONS = 7;
  int FETCH_BY_ID = 15;

  @ContractTest
  default void sessionTellsOnlyWhatHasChangedAtEveryVersion(Fixture fixture) {
    List<TopicPartition> topic = fixture.topic(3);
    RawClient writer = fixture.raw();
    int end = 0;
    for (int version : versionsOf(ApiKeys.FETCH)) {
      if (version < FIRST_WITH_SESSIONS) {
        continue;
      }
      RawFetcher session = fetcher(fixture, fixture.raw(), topic, version);
      assertThat(session.at(0, 0, 2).at(end, 1).fetch()).containsOnlyKeys(0, 1, 2);
      assertThat(session.sessionId).isPositive();
      assertThat(session.fetch()).isEmpty();

      writer.produce(topic.get(1), batch("v" + version));
      // Records come again until the client moves its offset.
      for (int i = 0; i < 2; i++) {
        Map<Integer, PartitionData> fetched = session.fetch();
        assertThat(fetched).containsOnlyKeys(1);
        assertThat(valuesOf(fetched.get(1))).containsExactly("v" + version);
      }
      assertThat(session.at(++end, 1).fetch()).isEmpty();
      assertThat(session.epoch).isEqualTo(5);
    }
  }

  @ContractTest
  default void waitingSessionIsAnsweredByEnoughBytesInPartitionsThatItDidNotName(Fixture fixture) {
    List<TopicPartition> topic = fixture.topic(4);
    RawFetcher session = fetcher(fixture, fixture.raw(), topic, FETCH_BY_ID);
    session.at(0, 0, 1, 2, 3).fetch();

    session.waitFor(1000).send();
    RawClient writer = fixture.raw();
    for (int index : List.of(3, 1, 3)) {
      writer.produce(topic.get(index), batch("x".repeat(300)));
    }

    Map<Integer, PartitionData> fetched = session.receive();
    assertThat(fetched.keySet()).containsExactly(1, 3);
    assertThat(valuesOf(fetched.get(3))).hasSize(2);
  }

  @ContractTest
  default void partitionsJoinAndLeaveASessionWhichEndsWithTheLast(Fixture fixture) {
    List<TopicPartition> topic = fixture.topic(2);
    RawClient raw = fixture.raw();
    RawFetcher session = fetcher(fixture, raw, topic, FETCH_BY_ID);
    session.at(0, 0).fetch();
    assertThat(session.at(0, 1).fetch()).containsOnlyKeys(1);

    raw.produce(topic.get(0), batch("forgotten"));
    assertThat(session.forget(0, 7).fetch()).isEmpty();
    raw.produce(topic.get(0), batch("still"));
    assertThat(session.fetch()).isEmpty();
    assertThat(valuesOf(session.at(1, 0).fetch().get(0))).containsExactly("still");

    assertThat(session.forget(0, 1).waitFor(1).fetch()).isEmpty();
    assertThat(session.sessionId).isZero();
  }

  @ContractTest
  default void requestThatDoesNotFitItsSessionIsRefusedAndChangesNothing(Fixture fixture) {
    List<TopicPartition> topic = fixture.topic(2);
    RawClient raw = fixture.raw();
    RawFetcher session = fetcher(fixture, raw, topic, FETCH_BY_ID);
    session.at(0, 0).fetch();

    session.epoch++;
    assertThat(session.at(0, 1).refusal()).isEqualTo(Errors.INVALID_FETCH_SESSION_EPOCH);
    session.epoch--;
    RawFetcher byName = fetcher(fixture, raw, topic, FETCH_BY_NAME);
    byName.epoch = session.epoch;
    assertThat(byName.refusal()).isEqualTo(Errors.FETCH_SESSION_ID_NOT_FOUND);
    byName.sessionId = session.sessionId;
    assertThat(byName.refusal()).isEqualTo(Errors.FETCH_SESSION_TOPIC_ID_ERROR);

    assertThat(session.fetch()).isEmpty();
  }

  @ContractTest
  default void fullFetchEndsTheSessionThatItNames(Fixture fixture) {
    RawFetcher session = fetcher(fixture, fixture.raw(), fixture.topic(1), FETCH_BY_ID);
    for (int epoch : List.of(0, -1)) {
      session.sessionId = 0;
      session.epoch = 0;
      session.at(0, 0).fetch();
      int ended = session.sessionId;

      session.epoch = epoch;
      assertThat(session.at(0, 0).fetch()).containsOnlyKeys(0);
      assertThat(session.sessionId != 0).as("another begins").isEqualTo(epoch == 0);

      session.sessionId = ended;
      session.epoch = 1;
      assertThat(session.refusal()).isEqualTo(Errors.FETCH_SESSION_ID_NOT_FOUND);
    }
  }

  @ContractTest
  default void partitionsTakeTurnsUnderTheByteLimit(Fixture fixture) {
    List<TopicPartition> topic = fixture.topic(3);
    RawClient raw = fixture.raw();
    RawFetcher session = fetcher(fixture, raw, topic, FETCH_BY_ID);
    session.at(0, 0, 1, 2).fetch();
    for (TopicPartition partition : topic.reversed()) {
      raw.produce(partition, batch("x".repeat(1000)));
    }

    List<Integer> served = new ArrayList<>();
    for (int i = 0; i < 6; i++) {
      session.maxBytes(100).fetch().entrySet().stream()
          .filter(fetched -> !valuesOf(fetched.getValue()).isEmpty())
          .forEach(fetched -> served.add(fetched.getKey()));
    }
    assertThat(served).containsExactly(0, 1, 2, 0, 1, 2);
  }

  @ContractTest
  default void sessionTellsOfANewLogStartOnce(Fixture fixture) {
    List<TopicPartition> topic = fixture.topic(2);
    RawClient raw = fixture.raw();
    raw.produce(topic.get(1), batch("a", "b"));
    RawFetcher session = fetcher(fixture, raw, topic, FETCH_BY_ID);
    session.at(0, 0).at(2, 1).fetch();

    Fixture.get(
        fixture.admin().deleteRecords(Map.of(topic.get(1), RecordsToDelete.beforeOffset(1))).all());

    Map<Integer, PartitionData> fetched = session.fetch();
    assertThat(fetched).containsOnlyKeys(1);
    assertThat(fetched.get(1).logStartOffset()).isEqualTo(1);
    assertThat(session.fetch()).isEmpty();
  }

  @ContractTest
  default void sessionRepeatsAnErrorUntilItsCauseHasGone(Fixture fixture) {
    List<TopicPartition> topic = fixture.topic(1);
    RawFetcher session = fetcher(fixture, fixture.raw(), topic, FETCH_BY_ID);
    session.at(5, 0).at(0, 1).fetch();
    assertThat(session.fetch().values())
        .extracting(partition -> Errors.forCode(partition.errorCode()))
        .containsExactly(Errors.OFFSET_OUT_OF_RANGE, Errors.UNKNOWN_TOPIC_OR_PARTITION);
    assertThat(session.at(0, 0).fetch().get(0).errorCode()).isZero();

    var more = Map.of(topic.getFirst().topic(), NewPartitions.increaseTo(2));
    Fixture.get(fixture.admin().createPartitions(more).all());

    Fixture.eventually().until(() -> session.fetch().get(1).errorCode() == 0);
    assertThat(session.fetch()).isEmpty();
  }

  @ContractTest
  default void sessionOnADeletedTopicNeverReadsItsNamesake(Fixture fixture) {
    List<TopicPartition> topic = fixture.topic(1);
    String name = topic.getFirst().topic();
    RawFetcher session = fetcher(fixture, fixture.raw(), topic, FETCH_BY_ID);
    session.at(0, 0).fetch();

    session.waitFor(1).send();
    Fixture.get(fixture.admin().deleteTopics(List.of(name)).all());
    assertThat(session.receive().get(0).errorCode()).isNotZero();

    fixture.topicNamed(name, 1);
    fixture.fill(topic.getFirst(), 0, 1);
    assertThat(Errors.forCode(session.fetch().get(0).errorCode()))
        .isIn(Errors.UNKNOWN_TOPIC_ID, Errors.INCONSISTENT_TOPIC_ID);
  }

  private static RawFetcher fetcher(
      Fixture fixture, RawClient raw, List<TopicPartition> topic, int version) {
    TopicPartition any = topic.getFirst();
    return new RawFetcher(raw, any.topic(), fixture.topicId(any), version);
  }
}
