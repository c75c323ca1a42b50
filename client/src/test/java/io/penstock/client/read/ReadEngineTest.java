package io.penstock.client.read;

import static io.penstock.client.script.ScriptedCluster.PARTITION;
import static io.penstock.client.script.ScriptedCluster.repeatUntil;
import static io.penstock.client.script.ScriptedFeed.transactional;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.client.PartitionReader;
import io.penstock.client.RecordHandler;
import io.penstock.client.cluster.Leader;
import io.penstock.client.script.ScriptedCluster;
import io.penstock.client.script.ScriptedConnector;
import io.penstock.client.script.ScriptedFeed;
import io.penstock.client.script.ScriptedLink;
import io.penstock.link.Fallback;
import io.penstock.link.FeedRequest;
import io.penstock.link.Transport;
import io.penstock.link.TransportUnavailableException;
import io.penstock.link.TransportUnavailableException.Reason;
import io.penstock.link.wire.ErrorCodes;
import io.penstock.protocol.record.Batch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.errors.OffsetOutOfRangeException;
import org.apache.kafka.common.errors.UnknownTopicIdException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData.EpochEndOffset;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData.OffsetForLeaderTopicResult;
import org.apache.kafka.common.protocol.ApiKeys;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ReadEngineTest {
  private final ScriptedCluster cluster = new ScriptedCluster();
  private final ReadEngine engine =
      new ReadEngine(cluster.settings, cluster.metadata, cluster, cluster.links);
  private final PartitionCursor cursor = engine.assign(PARTITION);
  private final List<Long> seen = new ArrayList<>();
  private final RecordHandler collect =
      record -> {
        assertThat(record.value()).asString(UTF_8).isEqualTo(Long.toString(record.offset()));
        seen.add(record.offset());
      };

  @AfterEach
  void close() {
    engine.close();
    cluster.close();
  }

  private ScriptedFeed start(long offset) {
    cursor.seek(offset, -1);
    return awaitFeed(cluster.shm, 1);
  }

  private ScriptedFeed awaitFeed(ScriptedConnector connector, int number) {
    Supplier<List<ScriptedFeed>> feeds =
        () -> connector.opened.stream().flatMap(link -> link.feeds.stream()).toList();
    repeatUntil(engine::service, () -> feeds.get().size() == number);
    return feeds.get().getLast();
  }

  private KafkaException awaitFailure() {
    repeatUntil(engine::service, () -> cursor.failure() != null);
    return cursor.failure();
  }

  @Test
  void startsInsideABatchAndHonoursTheLimit() {
    ScriptedFeed feed = start(12);
    feed.add(10, 5);
    feed.add(15, 2);
    assertThat(cursor.poll(collect, 2)).isEqualTo(2);
    assertThat(cursor.position()).isEqualTo(14);
    assertThat(cursor.poll(collect, 100)).isEqualTo(3);
    assertThat(seen).containsExactly(12L, 13L, 14L, 15L, 16L);
  }

  @Test
  void aRecordWhoseHandlerThrewIsRepeated() {
    start(0).add(0, 2);
    RecordHandler failing =
        _ -> {
          throw new NetworkException("the application's own");
        };
    assertThatThrownBy(() -> cursor.poll(failing, 10)).hasMessage("the application's own");
    cursor.poll(collect, 10);
    assertThat(seen).containsExactly(0L, 1L);
  }

  @Test
  void aDamagedBatchIsReportedAfterTheGoodRecordsAndUntilASeek() {
    ScriptedFeed feed = start(0);
    feed.add(0, 2);
    feed.add(2, 2).put(Batch.HEADER_BYTES + 6, (byte) 'x');
    assertThat(cursor.poll(collect, 10)).isEqualTo(2);
    for (int i = 0; i < 2; i++) {
      assertThatThrownBy(() -> cursor.poll(collect, 10))
          .isInstanceOf(CorruptRecordException.class)
          .hasMessageContaining("t-0 is damaged at offset 2");
    }
    cursor.seek(4, -1);
    assertThat(awaitFeed(cluster.shm, 2).request.offset()).isEqualTo(4);
  }

  @ParameterizedTest
  @CsvSource({"5, false, false", "5, true, true", "1, true, false", "2, false, true"})
  void offsetsMustFollowOn(long nextBase, boolean compacted, boolean accepted) {
    ScriptedFeed feed = start(0);
    feed.compacted = compacted;
    feed.add(0, 2);
    feed.add(nextBase, 1);
    assertThat(cursor.poll(collect, 10)).isEqualTo(accepted ? 3 : 2);
    assertThat(cursor.failure() == null).isEqualTo(accepted);
  }

  @Test
  void fallsToTcpAndReturnsAtTheSameOffset() {
    ScriptedFeed feed = start(0);
    feed.add(0, 3);
    feed.failure = new TransportUnavailableException(Reason.EXHAUSTED, "no pinned memory");
    cursor.poll(collect, 10);

    ScriptedFeed slow = awaitFeed(cluster.tcp, 1);
    assertThat(slow.request.offset()).isEqualTo(3);
    slow.add(3, 3);
    cursor.poll(collect, 1);
    assertThat(cursor.transport()).contains(Transport.TCP);

    assertThat(awaitFeed(cluster.shm, 2).request.offset()).isEqualTo(4);
    assertThat(cursor.transport()).contains(Transport.SHM);
    assertThat(cluster.links.fallbacks())
        .isEqualTo(Map.of(new Fallback(Transport.SHM, Reason.EXHAUSTED), 1L));
  }

  private void endEpochAt(int epoch, long endOffset) {
    var topic = new OffsetForLeaderTopicResult().setTopic("t");
    topic.partitions().add(new EpochEndOffset().setLeaderEpoch(epoch).setEndOffset(endOffset));
    var reply = new OffsetForLeaderEpochResponseData();
    reply.topics().add(topic);
    cluster.replies.put(ApiKeys.OFFSET_FOR_LEADER_EPOCH, reply);
  }

  private void changeLeaderAfterThreeRecords(long newLeadersEnd) {
    ScriptedFeed feed = start(0);
    endEpochAt(0, newLeadersEnd);
    feed.add(0, 3);
    cursor.poll(collect, 10);
    cluster.elect(2, 1);
    cluster.metadata.refresh();
  }

  @Test
  void followsANewLeaderThatHasWhatWasRead() {
    changeLeaderAfterThreeRecords(3);
    FeedRequest request = awaitFeed(cluster.shm, 2).request;
    assertThat(request.offset()).isEqualTo(3);
    assertThat(request.leaderEpoch()).isEqualTo(1);
    assertThat(cluster.shm.opened.getFirst().closed).isTrue();
  }

  @Test
  void reportsANewLeaderThatLacksIt() {
    changeLeaderAfterThreeRecords(2);
    assertThat(awaitFailure())
        .isInstanceOfSatisfying(
            LogTruncationException.class,
            e -> assertThat(e.divergentOffsets().get(PARTITION).offset()).isEqualTo(2));
  }

  @Test
  void anOffsetOutOfRangeGivesTheConsumersException() {
    start(99).failure = new OffsetOutOfRangeException("no");
    assertThatThrownBy(() -> cursor.poll(collect, 1))
        .isInstanceOfSatisfying(
            org.apache.kafka.clients.consumer.OffsetOutOfRangeException.class,
            e -> assertThat(e.offsetOutOfRangePartitions()).containsEntry(PARTITION, 99L));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aDeposedLeaderCannotPutAPositionOfALaterEpochOutOfRange(boolean overTcp) {
    ScriptedConnector connector = overTcp ? cluster.tcp : cluster.shm;
    if (overTcp) {
      cluster.shm.refusal = new TransportUnavailableException(Reason.NOT_OFFERED, "far away");
    }
    endEpochAt(1, 200);
    cursor.seek(100, 1);
    awaitFeed(connector, 1).failure = new OffsetOutOfRangeException("my log ends at 90");

    assertThat(cursor.poll(collect, 1)).isZero();
    cluster.elect(2, 1);

    repeatUntil(
        engine::service,
        () -> connector.opened.size() == 2 && !connector.opened.getLast().feeds.isEmpty());
    assertThat(connector.opened.getLast().feeds.getLast().request.offset()).isEqualTo(100);
  }

  @Test
  void aFeedOutlastsMetadataThatNamesAnotherTopic() {
    ScriptedFeed feed = start(0);
    Leader known = cluster.metadata.view().leader(PARTITION);
    cluster.recreateTopic();
    cluster.metadata.await(view -> !known.equals(view.leader(PARTITION)), 30_000);

    engine.service();
    feed.add(0, 2);

    assertThat(cursor.poll(collect, 10)).isEqualTo(2);
  }

  @Test
  void aSeekHoldsInATopicThatWasReplacedUnnoticed() {
    start(5).highWatermark = 5;
    Leader known = cluster.metadata.view().leader(PARTITION);
    cluster.recreateTopic();
    cursor.seek(1, -1);
    cluster.metadata.await(view -> !known.equals(view.leader(PARTITION)), 30_000);

    FeedRequest request = awaitFeed(cluster.shm, 2).request;

    assertThat(request.offset()).isOne();
    assertThat(request.topicId()).isNotEqualTo(known.topicId());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aDeletedTopicIsReportedEvenIfAnotherTookItsName(boolean recreated) {
    ScriptedFeed served = start(0);
    served.highWatermark = 0;
    served.failure = new UnknownTopicIdException("gone");
    if (recreated) {
      cluster.recreateTopic();
    } else {
      cluster.failTopic(ErrorCodes.UNKNOWN_TOPIC_OR_PARTITION);
    }
    repeatUntil(
        () -> {
          cluster.shm.opened.getFirst().feeds.getLast().failure =
              new UnknownTopicIdException("gone");
          cursor.poll(collect, 1);
          engine.service();
        },
        () -> cursor.failure() != null);
    assertThat(cursor.failure())
        .isInstanceOf(UnknownTopicOrPartitionException.class)
        .hasMessageContaining("deleted");
  }

  @Test
  void aPausedCursorHandsOverNothingAndLosesNothing() {
    start(0).add(0, 2);
    cursor.pause(true);
    engine.service();
    assertThat(cursor.poll(collect, 10)).isZero();
    assertThat(cursor.mayHaveMore()).isFalse();
    cursor.pause(false);
    assertThat(cursor.mayHaveMore()).isTrue();
    assertThat(cursor.poll(collect, 10)).isEqualTo(2);
  }

  @Test
  void onlyTheCursorsWithNewsAreReady() {
    ScriptedFeed feed = start(0);
    ScriptedLink link = cluster.shm.opened.getFirst();
    link.tellsEveryFeed = false;
    takeTurns();
    engine.service();
    assertThat(engine.readyCount()).isZero();

    feed.add(0, 2);
    link.listeners.getFirst().run();
    takeTurns();

    assertThat(seen).containsExactly(0L, 1L);
  }

  private void takeTurns() {
    while (engine.readyCount() > 0) {
      engine.firstReady().poll(collect, 1);
      engine.passTurn();
    }
  }

  @Test
  void skipsAbortedTransactionsAndMarkers() {
    ScriptedFeed feed = start(0);
    feed.aborts.add(9, 0);
    feed.add(transactional(0, null, "0"));
    feed.add(1, 1);
    feed.add(transactional(2, new byte[] {0, 0, 0, 0}, "abort"));
    feed.add(transactional(3, null, "3"));
    feed.add(transactional(4, new byte[] {0, 0, 0, 1}, "commit"));
    cursor.poll(collect, 10);
    assertThat(seen).containsExactly(1L, 3L);
    assertThat(cursor.position()).isEqualTo(5);
  }

  @Test
  void aWakeupEndsAWaitingPoll() {
    try (PartitionReader reader =
        new SinglePartitionReader(engine, new TopicPartition("t", 1), 1000, _ -> {})) {
      reader.seek(0);
      var _ = cluster.scheduler.submit(reader::wakeup);
      assertThat(reader.poll(collect, 1, Duration.ofSeconds(Long.MAX_VALUE))).isZero();
    }
  }
}
