package io.penstock.link.onesided;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.link.Feed;
import io.penstock.link.FeedRequest;
import io.penstock.rdma.LockedMemory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What an rdma link's reads cost in round trips, and that none of them gives a wrong byte. */
class ReadPipelineTest {
  private static final int KIB = 1024;
  private static final int MIB = KIB * KIB;
  private static final LockedMemory NO_LIMIT = new LockedMemory(Long.MAX_VALUE, false);

  /** Less what a real endpoint has locked for itself. */
  private static final LockedMemory USUAL_LIMIT = new LockedMemory(8 * MIB - 256 * KIB, true);

  private FarBroker broker = new FarBroker();
  private LinkSession session;
  private OneSidedReadLink link;

  @ParameterizedTest
  @CsvSource({
    // Partitions, batches of each, their size, under a limit, and the least KiB for a round trip.
    "1, 128, 256, false, 2048",
    "1, 128, 256, true, 300",
    "8, 256, 16, false, 1024",
    "8, 256, 16, true, 200",
    "1000, 8, 4, false, 200"
  })
  void aBacklogSharesItsRoundTrips(
      int partitions, int batches, int batchKib, boolean limited, int leastKib) {
    broker.segmentBytes = batches * batchKib * KIB;
    broker.windowBytes = () -> 8 * MIB;
    for (int i = 0; i < partitions * batches; i++) {
      broker.append(i % partitions, batchKib * KIB);
    }
    List<Reader> readers = open(partitions, limited ? USUAL_LIMIT : NO_LIMIT);
    broker.roundTrips = 0;

    drain(readers);

    assertThat(partitions * batches * batchKib / broker.roundTrips)
        .isGreaterThanOrEqualTo(leastKib);
    assertThat(broker.lockedBytes).isLessThan(limited ? 600 * KIB : 5 * MIB);
  }

  @Test
  void aReaderAtTheTailWaitsForNoRequestAndLocksLittle() {
    broker.segmentBytes = 8 * MIB;
    broker.append(0, 100);
    List<Reader> readers = open(1, NO_LIMIT);
    drain(readers);

    for (int i = 0; i < 400; i++) {
      broker.append(0, 16 * KIB);
      broker.roundTrips = 0;
      link.poll();
      assertThat(readers.getFirst().next()).as("batch %d, with no request answered", i).isTrue();
      assertThat(broker.roundTrips).as("a look and a read").isEqualTo(2);
      assertThat(readers.getFirst().next()).isFalse();
      if (i % 16 == 0) {
        broker.answer();
      }
    }

    assertThat(broker.windowRequests).as("one for each window").isEqualTo(7);
    assertThat(broker.lockedBytes).isLessThan(100 * KIB);
  }

  @Test
  void partitionsThatHaveNewsTogetherAreReadTogether() {
    broker.segmentBytes = 64 * KIB;
    IntStream.range(0, 30).forEach(partition -> broker.append(partition, 100));
    List<Reader> readers = open(30, NO_LIMIT);
    drain(readers);
    IntStream.range(0, 30).forEach(partition -> broker.append(partition, 100));
    broker.roundTrips = 0;

    link.poll();

    assertThat(broker.readsInFlight()).isEqualTo(30);
    assertThat(readers).allMatch(Reader::next);
    assertThat(broker.roundTrips).as("the stamps, the entries and the batches").isEqualTo(3);
  }

  @Test
  void aFeedThatNobodyReadsHoldsUpNoOther() {
    broker.segmentBytes = 16 * MIB;
    broker.windowBytes = () -> 8 * MIB;
    IntStream.range(0, 2 * 256).forEach(i -> broker.append(i % 2, 64 * KIB));
    List<Reader> readers = open(2, NO_LIMIT);
    while (!readers.getFirst().next()) {
      turn();
    }
    broker.roundTrips = 0;

    drain(readers.subList(1, 2));

    assertThat(broker.roundTrips).isLessThan(32);
    readers.getFirst().checkBatch();
  }

  @Test
  void everyScheduleGivesEachBatchWholeAndLeavesItAloneAndEndsEveryLease() {
    for (int seed = 0; seed < 60; seed++) {
      var random = new Random(seed);
      broker = new FarBroker();
      broker.windowBytes = () -> random.nextInt(8) == 0 ? 0 : (16 * KIB) << random.nextInt(7);
      List<Reader> readers = open(1 + random.nextInt(6), seed % 2 == 0 ? USUAL_LIMIT : NO_LIMIT);
      for (int step = 0; step < 1500; step++) {
        int partition = random.nextInt(readers.size());
        Reader reader = readers.get(partition);
        switch (random.nextInt(12)) {
          case 0, 1, 2 -> broker.append(partition, 61 + random.nextInt(1 << random.nextInt(19)));
          case 3 -> broker.answer();
          case 4, 5 -> link.poll();
          case 6 -> reader.release(random.nextInt(64 * KIB));
          case 7 -> reader.feed.pause(random.nextBoolean());
          case 8 -> {
            if (random.nextInt(10) == 0) {
              reader.feed.close();
              readers.set(partition, new Reader(partition, reader.nextOffset / 2));
            }
          }
          default -> reader.next();
        }
        readers.forEach(Reader::checkBatch);
      }
      drain(readers);
      readers.forEach(reader -> reader.feed.close());
      IntStream.range(0, 3).forEach(_ -> turn());
      session.control().flushReleases();
      broker.answer();
      assertThat(broker.windowsLeased()).as("windows left by seed %d", seed).isZero();
    }
  }

  private List<Reader> open(int partitions, LockedMemory lockable) {
    session = broker.connect();
    link = new OneSidedReadLink(session, false, () -> lockable);
    List<Reader> readers = new ArrayList<>();
    IntStream.range(0, partitions).forEach(partition -> readers.add(new Reader(partition, 0)));
    IntStream.range(0, 4 + partitions / 100).forEach(_ -> turn());
    return readers;
  }

  private void turn() {
    broker.answer();
    link.poll();
  }

  /** Gives the readers a batch each in turn, as a consumer does. */
  private void drain(List<Reader> readers) {
    for (int idleTurns = 0; readers.stream().anyMatch(Reader::isBehind); idleTurns++) {
      assertThat(idleTurns).as("turns without a batch").isLessThan(200);
      turn();
      for (Reader reader : readers) {
        if (reader.next()) {
          reader.release(MIB);
          idleTurns = 0;
        }
      }
    }
    assertThat(readers).noneMatch(Reader::next);
  }

  private final class Reader {
    final int partition;
    final Feed feed;
    long nextOffset;
    private ByteBuffer lent;
    private ByteBuffer expected;

    Reader(int partition, long offset) {
      this.partition = partition;
      nextOffset = offset;
      var name = new TopicPartition("topic", partition);
      feed = link.open(new FeedRequest(name, Uuid.ONE_UUID, offset, 0, null), () -> {});
    }

    boolean isBehind() {
      return nextOffset < broker.endOffset(partition);
    }

    boolean next() {
      lent = null;
      if (!feed.next()) {
        return false;
      }
      lent = feed.buffer().slice(feed.position(), feed.sizeBytes());
      expected = ByteBuffer.wrap(FarBroker.batch(partition, nextOffset++, feed.sizeBytes()));
      checkBatch();
      return true;
    }

    void release(int keptBytes) {
      lent = null;
      feed.release(keptBytes);
    }

    void checkBatch() {
      if (lent != null) {
        assertThat(lent.mismatch(expected)).as("the first wrong byte").isEqualTo(-1);
      }
    }
  }
}
