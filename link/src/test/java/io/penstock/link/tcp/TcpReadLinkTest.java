package io.penstock.link.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.link.Feed;
import io.penstock.link.FeedRequest;
import io.penstock.link.config.ClientSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.FetchableTopicResponse;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What each Fetch names. It is shown as {@code session/epoch partition@offset -forgotten}. */
class TcpReadLinkTest {
  private static final Uuid TOPIC = new Uuid(1, 2);
  private static final int SESSION = 7;

  private final ScriptedBroker broker = new ScriptedBroker();
  private final TcpReadLink link =
      new TcpReadLink(broker, new ClientSettings(Map.of("bootstrap.servers", "127.0.0.1:1")));
  private final List<Integer> told = new ArrayList<>();
  private FeedRequest.Follower follower;

  @Test
  void onlyFeedsThatHaveMovedAreNamedOrTold() {
    List<Feed> feeds = openSession(3);
    assertThat(nextFetch()).isEqualTo("7/1");

    answer(SESSION, record(1, 0));

    assertThat(told).containsExactly(1);
    assertThat(link.armWakeup(() -> {})).isFalse();
    drain(feeds.get(1));
    assertThat(nextFetch()).isEqualTo("7/2 1@1");
    assertThat(link.armWakeup(() -> {})).isTrue();
  }

  @Test
  void aFeedLeavesTheSessionWhileItIsPausedOrFullAndWhenItCloses() {
    List<Feed> feeds = openSession(4);
    answer(SESSION, record(0, 0));
    assertThat(nextFetch()).isEqualTo("7/2 0@1");
    feeds.get(1).pause(true);
    feeds.get(2).close();

    answer(SESSION, record(0, 1), record(2, 0));
    assertThat(told).doesNotContain(2);
    assertThat(nextFetch()).isEqualTo("7/3 -1 -2 -0");

    drain(feeds.get(0));
    feeds.get(1).pause(false);
    answer(SESSION);
    assertThat(nextFetch()).isEqualTo("7/4 0@2 1@0");
  }

  @Test
  void aReopenedFeedGetsNoneOfTheFormersRecordsButItsWatermark() {
    openSession(1).getFirst().close();
    Feed reopened = open(0, 1);

    answer(SESSION, record(0, 0));
    assertThat(nextFetch()).isEqualTo("7/2 0@1");
    assertThat(reopened.highWatermark()).isEqualTo(-1);
    answer(SESSION);

    assertThat(told).containsExactly(0);
    assertThat(reopened.next()).isFalse();
    assertThat(reopened.highWatermark()).isEqualTo(1);
  }

  @ParameterizedTest
  @EnumSource(names = {"FETCH_SESSION_ID_NOT_FOUND", "INVALID_FETCH_SESSION_EPOCH"})
  void aLostSessionIsOpenedAgain(Errors error) {
    openSession(2);

    broker.answer(new FetchResponseData().setErrorCode(error.code()));

    assertThat(nextFetch()).isEqualTo("0/0 0@0 1@0");
  }

  @Test
  void withoutASessionEachFetchNamesAllWithTheLastServedLast() {
    open(0, 0);
    open(1, 0);
    link.poll();

    answer(0, record(0, 0), marks(1));

    assertThat(nextFetch()).isEqualTo("0/0 1@0 0@1");
  }

  @Test
  void aFollowerNamesAnOffsetOnlyOnceItHoldsItAndAgainWhenItRepeatsItself() {
    follower = new FeedRequest.Follower(2, 5);
    List<Feed> feeds = openSession(2);
    answer(SESSION, record(0, 0));
    drain(feeds.get(0));
    assertThat(nextFetch()).isEqualTo("7/2 -0");

    feeds.get(0).reportProgress(1);
    feeds.get(1).reportProgress(0);
    answer(SESSION);
    assertThat(nextFetch()).isEqualTo("7/3 0@1 1@0");
  }

  /** Leaves the session's first incremental Fetch in flight. */
  private List<Feed> openSession(int partitions) {
    List<Feed> feeds = new ArrayList<>();
    PartitionData[] results = new PartitionData[partitions];
    for (int i = 0; i < partitions; i++) {
      feeds.add(open(i, 0));
      results[i] = marks(i);
    }
    link.poll();
    answer(SESSION, results);
    told.clear();
    return feeds;
  }

  private Feed open(int partition, long offset) {
    var request = new FeedRequest(new TopicPartition("t", partition), TOPIC, offset, 0, follower);
    return link.open(request, () -> told.add(partition));
  }

  private static void drain(Feed feed) {
    while (feed.next()) {
      assertThat(feed.sizeBytes()).isPositive();
    }
  }

  private static PartitionData marks(int partition) {
    return new PartitionData().setPartitionIndex(partition).setRecords(MemoryRecords.EMPTY);
  }

  private static PartitionData record(int partition, long offset) {
    var records =
        MemoryRecords.withRecords(offset, Compression.NONE, new SimpleRecord(new byte[1]));
    return marks(partition).setHighWatermark(offset + 1).setRecords(records);
  }

  private void answer(int sessionId, PartitionData... results) {
    var topic = new FetchableTopicResponse().setTopicId(TOPIC).setPartitions(List.of(results));
    broker.answer(new FetchResponseData().setSessionId(sessionId).setResponses(List.of(topic)));
    link.poll();
  }

  private String nextFetch() {
    link.poll();
    assertThat(broker.request()).as("a Fetch in flight").isNotNull();
    FetchRequestData fetch = (FetchRequestData) broker.request();
    var text = new StringBuilder(fetch.sessionId() + "/" + fetch.sessionEpoch());
    fetch.topics().stream()
        .flatMap(topic -> topic.partitions().stream())
        .forEach(named -> text.append(" " + named.partition() + "@" + named.fetchOffset()));
    fetch.forgottenTopicsData().stream()
        .flatMap(topic -> topic.partitions().stream())
        .forEach(partition -> text.append(" -" + partition));
    return text.toString();
  }
}
