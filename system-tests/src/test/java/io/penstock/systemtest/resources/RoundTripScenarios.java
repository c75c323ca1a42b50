package io.penstock.systemtest.resources;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.PartitionWriter;
import io.penstock.link.Feed;
import io.penstock.link.FeedRequest.Follower;
import io.penstock.rdma.WorkCounts;
import io.penstock.rdma.WorkCounts.Work;
import io.penstock.systemtest.onesided.Payloads;
import io.penstock.systemtest.onesided.SteppedLink;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.Test;

/** What reading costs in round trips, which is the same on soft-RoCE as on a card. */
interface RoundTripScenarios {
  Site site();

  @Test
  default void readerAtTheTailWaitsForARequestOnlyWhenTheSegmentRolls() throws Exception {
    int recordBytes = 24_000;
    TopicPartition partition = site().topic("tail", 1, recordBytes);
    PartitionWriter writer = site().client(Site.ADMIN).openWriter(partition);
    SteppedLink link = link();
    Feed feed = link.openAndDrain(partition, site().topicId(partition), null);

    List<Integer> waitedAt = new ArrayList<>();
    for (int offset = 1; offset < 60; offset++) {
      Payloads.write(writer, offset, offset + 1, recordBytes);
      link.step();
      if (!feed.next()) {
        waitedAt.add(offset);
        link.awaitBatch(feed);
      }
      assertThat(feed.next()).isFalse();
    }

    assertThat(link.requests("GrantWindow")).as("windows leased ahead").isGreaterThan(4);
    assertThat(waitedAt).as("the second segment's first offset").containsExactly(43);
  }

  @Test
  default void partitionsWithABacklogHaveTheirReadsInFlightTogether() throws Exception {
    int count = 8;
    site().admin.createTopics(List.of(new NewTopic("wide", count, (short) 1))).all().get();
    List<TopicPartition> partitions =
        IntStream.range(0, count).mapToObj(i -> new TopicPartition("wide", i)).toList();
    Uuid topicId = site().topicId(partitions.get(0));
    var client = site().client(Site.ADMIN);
    List<PartitionWriter> writers = partitions.stream().map(client::openWriter).toList();
    writers.forEach(writer -> Payloads.write(writer, 0, 1, 100));
    SteppedLink link = link();
    List<Feed> feeds = partitions.stream().map(p -> link.openAndDrain(p, topicId, null)).toList();
    writers.forEach(writer -> Payloads.write(writer, 1, 2, 4000));
    WorkCounts.process().resetMostReadsInFlight();

    link.step();

    assertThat(feeds).allMatch(Feed::next);
    assertThat(WorkCounts.process().mostReadsInFlight()).isEqualTo(count);
  }

  @Test
  default void followerTakesNoMoreRoundTripsForABatchThanAReader() throws Exception {
    TopicPartition partition = site().topic("followed", 1, 1000);
    Uuid topicId = site().topicId(partition);
    PartitionWriter writer = site().client(Site.ADMIN).openWriter(partition);
    SteppedLink reading = link();
    SteppedLink following = link();
    Feed read = reading.openAndDrain(partition, topicId, null);
    Feed followed = following.openAndDrain(partition, topicId, new Follower(2, 1));
    followed.reportProgress(1);
    following.step();

    for (int offset = 1; offset < 10; offset++) {
      long end = offset + 1L;
      Payloads.write(writer, offset, end, 1000);
      Map<Work, Long> ofReader = costOf(() -> takeBatch(reading, read));
      Map<Work, Long> ofFollower =
          costOf(
              () -> {
                takeBatch(following, followed);
                followed.confirm();
                followed.reportProgress(end);
              });

      assertThat(ofReader)
          .as("a look and a read")
          .isEqualTo(Map.of(Work.READS, 2L, Work.WAITS, 2L));
      assertThat(ofFollower).isEqualTo(ofReader);
    }
  }

  private static void takeBatch(SteppedLink link, Feed feed) {
    link.step();
    assertThat(feed.next()).isTrue();
    assertThat(feed.next()).isFalse();
  }

  private static Map<Work, Long> costOf(Runnable work) {
    WorkCounts counts = WorkCounts.process();
    long reads = counts.count(Work.READS);
    long waits = counts.count(Work.WAITS);
    work.run();
    return Map.of(
        Work.READS, counts.count(Work.READS) - reads, Work.WAITS, counts.count(Work.WAITS) - waits);
  }

  private SteppedLink link() {
    return site().rig.own(new SteppedLink(site().runtime(Site.ADMIN).dialer(), site().node()));
  }
}
