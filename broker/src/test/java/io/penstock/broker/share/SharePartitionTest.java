package io.penstock.broker.share;

import static io.penstock.broker.share.Verdict.ACCEPT;
import static io.penstock.broker.share.Verdict.REJECT;
import static io.penstock.broker.share.Verdict.RELEASE;
import static io.penstock.broker.share.Verdict.RENEW;
import static io.penstock.broker.share.Verdict.UNSEEN;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.share.state.ShareActivity.Counts;
import io.penstock.broker.share.state.ShareRules;
import io.penstock.broker.share.state.ShareState;
import io.penstock.broker.share.state.ShareState.Range;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.CoordinatorNotAvailableException;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.coordinator.group.ShareGroupAutoOffsetResetStrategy;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** The rules of a share-partition, one scenario each. */
class SharePartitionTest {
  private static final int LOCK_MS = 10_000;
  private static final int MAX_LOCKS = 20;

  private final Bench site = new Bench();
  private final SharePartition share = new SharePartition(site);

  @Test
  void aWorkerThatKeepsUpIsDealtToWithinTheAppendAndWithoutARead() {
    Hand hand = new Hand(false);
    hand.take(5);

    site.log.append(8, SimLog.NO_PRODUCER, share.backlog());
    site.log.watermark = 8;
    share.onMarks();

    assertThat(hand.events).containsExactly("0-7x1");
    assertThat(site.scans).isZero();
  }

  @Test
  void waitingWorkersTakeTurnsAndOneThatIsAwakeOvertakesForAWhile() {
    Hand first = new Hand(true);
    Hand second = new Hand(true);
    first.take(100);
    second.take(100);
    append(1, 1, 1);
    assertThat(first.events).containsExactly("0-0x1", "2-2x1");
    assertThat(second.events).containsExactly("1-1x1");

    first.awake = true;
    append(1, 1);
    site.nowNs += SharePartition.MAX_OVERTAKEN_NS;
    append(1);

    assertThat(first.events).endsWith("3-3x1", "4-4x1");
    assertThat(second.events).endsWith("5-5x1");
  }

  @Test
  void aWorkerThatHangsHoldsUpOnlyItsOwnRecordsAndTheStateStaysSmall() {
    Hand hanging = new Hand(true);
    Hand busy = new Hand(true);
    append(2);
    hanging.take(2);

    for (long offset = 2; offset < 1002; offset += 10) {
      append(10);
      busy.take(10);
      assertThat(busy.answer(offset, offset + 9, ACCEPT)).containsExactly("NONE");
    }

    assertThat(site.stored).isEqualTo(new ShareState(0, 0, List.of(new Range(2, 1001, true, 0))));
  }

  @Test
  void theLimitOfLocksHoldsUntilOneIsFreed() {
    append(15, 15);
    Hand hand = new Hand(true);

    assertThat(hand.take(100)).containsExactly("0-19x1");
    assertThat(hand.answer(5, 7, ACCEPT)).containsExactly("20-22x1", "NONE");
    assertThat(share.counts().inFlight()).isEqualTo(MAX_LOCKS);
  }

  @Test
  void locksRunOutUnlessTheyAreRenewed() {
    append(4);
    Hand slow = new Hand(true);
    Hand other = new Hand(true);
    slow.take(4);
    other.take(4);

    pass(LOCK_MS - 1);
    assertThat(slow.answer(1, 2, RENEW)).containsExactly("NONE");
    pass(1);

    assertThat(other.events).containsExactly("0-0x2", "3-3x2");
    assertThat(slow.answer(0, 2, ACCEPT)).containsExactly("INVALID_RECORD_STATE");
    pass(LOCK_MS - 1);
    assertThat(other.events).endsWith("1-2x2");
  }

  @Test
  void recordsThatKeepFailingGoOutInHalvesThenSinglyAndAreGivenUp() {
    append(8);
    Hand hand = new Hand(false);
    List<String> deals = new ArrayList<>();
    for (int last : new int[] {7, 7, 7, 3, 0}) {
      hand.maxDeals = 1;
      deals.addAll(hand.take(100));
      hand.answer(0, last, RELEASE);
    }

    assertThat(deals).containsExactly("0-7x1", "0-7x2", "0-7x3", "0-3x4", "0-0x5");
    assertThat(share.counts()).isEqualTo(new Counts(0, 8 + 8 + 4 + 1, 0, 1));
    assertThat(site.stored.startOffset()).isOne();
  }

  @Test
  void aDeliveryThatWasNotSeenDoesNotCount() {
    append(2);
    Hand hand = new Hand(true);
    hand.take(2);
    hand.answer(0, 1, UNSEEN);

    assertThat(hand.take(2)).containsExactly("0-1x1");
  }

  @Test
  void answersWaitForTheirWriteAndThoseThatQueueUpShareOne() {
    append(4);
    Hand hand = new Hand(true);
    hand.take(4);
    site.holdsWrites = true;

    for (int offset = 0; offset < 4; offset++) {
      assertThat(hand.answer(offset, offset, ACCEPT)).isEmpty();
    }
    site.finishWrite(true);
    assertThat(hand.events).containsExactly("NONE");
    site.finishWrite(true);

    assertThat(hand.events).containsExactly("NONE", "NONE", "NONE", "NONE");
    assertThat(site.heldWrites).isEmpty();
  }

  @Test
  void aFailedWriteKeepsTheLocksAndStopsTheDealsUntilItIsMadeGood() {
    append(3);
    Hand hand = new Hand(true);
    hand.take(2);
    site.holdsWrites = true;
    hand.answer(0, 0, ACCEPT);
    site.finishWrite(false);
    assertThat(hand.events).containsExactly("COORDINATOR_NOT_AVAILABLE");
    assertThat(hand.take(1)).isEmpty();

    site.holdsWrites = false;
    pass(100);

    assertThat(hand.events).containsExactly("2-2x1");
    assertThat(site.stored.startOffset()).isOne();
    assertThat(hand.answer(1, 2, ACCEPT)).containsExactly("NONE");
  }

  @Test
  void nothingIsDealtBeforeTheStartIsStored() {
    append(3);
    site.stored = new ShareState(0, ShareState.NO_START, List.of());
    site.holdsWrites = true;
    Hand hand = new Hand(true);
    append(1);
    assertThat(hand.take(10)).isEmpty();

    site.finishWrite(true);

    assertThat(hand.events).containsExactly("3-3x1");
  }

  @Test
  void aStoredStateIsResumedAroundWhatCompactionRemoved() {
    append(2, 2, 2, 2, 2);
    site.log.compact(entry -> entry.baseOffset == 0 || entry.baseOffset == 6);
    site.stored =
        new ShareState(0, 1, List.of(new Range(1, 2, false, 2), new Range(4, 4, true, 0)));

    assertThat(new Hand(true).take(10)).containsExactly("2-2x3", "3-3x1", "5-5x1", "8-9x1");
    pass(100);
    assertThat(site.stored.startOffset()).isEqualTo(2);
  }

  @Test
  void aNewcomerEndsTheSeatsOfAnOutdatedState() {
    append(4);
    Hand old = new Hand(true);
    old.take(4);
    old.events.clear();

    site.stored = new ShareState(1, 2, List.of());

    assertThat(new Hand(true).take(10)).containsExactly("2-3x1");
    assertThat(old.events).containsExactly("ended FENCED_STATE_EPOCH");
    assertThat(old.answer(2, 3, REJECT)).containsExactly("FENCED_STATE_EPOCH");
  }

  @Test
  void aScanForAnOutdatedStateMakesTheNextSkipNothing() {
    append(2, 2, 2);
    site.stored = new ShareState(0, 4, List.of());
    site.holdsScans = true;
    new Hand(true).seat.leave();
    site.stored = new ShareState(1, 0, List.of());
    Hand hand = new Hand(true);
    hand.take(10);

    site.heldScans.forEach(site::later);
    site.drain();

    assertThat(hand.events).containsExactly("0-5x1");
  }

  @Test
  void aVastBatchIsDealtInPartsSoThatItsStateCanBeStored() {
    append(100_000);
    Hand hand = new Hand(false);

    assertThat(hand.take(1)).containsExactly("0-" + (ShareState.MAX_HELD_RECORDS - 1) + "x1");
  }

  @Test
  void itEndsOnceItHasBeenWithoutWorkersForLong() {
    new Hand(true).seat.leave();
    pass(TimeUnit.NANOSECONDS.toMillis(SharePartition.IDLE_NS));
    assertThat(site.ended).isFalse();

    pass(1);

    assertThat(site.ended).isTrue();
  }

  private void append(int... batches) {
    for (int records : batches) {
      site.log.append(records, SimLog.NO_PRODUCER, share.backlog());
      site.log.watermark = site.log.endOffset;
      share.onMarks();
    }
    site.drain();
  }

  private void pass(long ms) {
    site.nowNs += TimeUnit.MILLISECONDS.toNanos(ms);
    if (site.reminded) {
      site.reminded = false;
      share.onTick();
    }
    site.drain();
  }

  /** A worker that notes what it is told. */
  private final class Hand implements Worker {
    final List<String> events = new ArrayList<>();
    final Seat seat = share.take(this);
    final boolean limitsRecords;
    boolean awake;
    int room;
    int maxDeals = Integer.MAX_VALUE;

    Hand(boolean limitsRecords) {
      this.limitsRecords = limitsRecords;
      site.drain();
    }

    List<String> take(int records) {
      room = records;
      return eventsOf(seat::ask);
    }

    List<String> answer(long firstOffset, long lastOffset, Verdict verdict) {
      return eventsOf(() -> seat.answer(new Answers().add(firstOffset, lastOffset, verdict), 0));
    }

    private List<String> eventsOf(Runnable action) {
      events.clear();
      action.run();
      site.drain();
      return List.copyOf(events);
    }

    @Override
    public int room() {
      return maxDeals > 0 ? room : 0;
    }

    @Override
    public boolean limitsRecords() {
      return limitsRecords;
    }

    @Override
    public int maxBytes() {
      return Integer.MAX_VALUE;
    }

    @Override
    public boolean isAwake() {
      return awake;
    }

    @Override
    public void onDeal(Deal deal) {
      maxDeals--;
      room -= deal.records();
      for (int i = 0; i < deal.runCount(); i++) {
        Deal.Run run = deal.run(i);
        events.add(run.firstOffset() + "-" + run.lastOffset() + "x" + run.deliveryCount());
      }
    }

    @Override
    public void onConfirmed(long ticket, @Nullable ApiException error) {
      events.add(error == null ? "NONE" : Errors.forException(error).name());
    }

    @Override
    public void onEnded(ApiException cause) {
      events.add("ended " + Errors.forException(cause).name());
    }
  }

  /** A site where nothing goes wrong unless a test says so. */
  private static final class Bench implements Site {
    final SimLog log = new SimLog();
    final Queue<Runnable> tasks = new ArrayDeque<>();
    final Queue<Consumer<Boolean>> heldWrites = new ArrayDeque<>();
    final List<Runnable> heldScans = new ArrayList<>();
    ShareState stored = new ShareState(0, 0, List.of());
    long nowNs;
    int scans;
    boolean holdsWrites;
    boolean holdsScans;
    boolean reminded;
    boolean ended;

    void drain() {
      while (!tasks.isEmpty()) {
        tasks.remove().run();
      }
    }

    void finishWrite(boolean succeeds) {
      heldWrites.remove().accept(succeeds);
      drain();
    }

    @Override
    public ShareRules rules() {
      var latest = ShareGroupAutoOffsetResetStrategy.LATEST;
      return new ShareRules(LOCK_MS, 5, MAX_LOCKS, latest, false, true, "", false);
    }

    @Override
    public long nowNs() {
      return nowNs;
    }

    @Override
    public boolean isServing() {
      return true;
    }

    @Override
    public long logStartOffset() {
      return log.startOffset;
    }

    @Override
    public long limitOffset(boolean readCommitted) {
      return log.limit(readCommitted);
    }

    @Override
    public long generation() {
      return log.generation;
    }

    @Override
    public void read(Consumer<ShareState> then, Consumer<ApiException> otherwise) {
      later(() -> then.accept(stored));
    }

    @Override
    public void write(ShareState progress, Runnable then, Consumer<ApiException> otherwise) {
      heldWrites.add(
          succeeds -> {
            if (succeeds) {
              stored = progress;
              then.run();
            } else {
              otherwise.accept(new CoordinatorNotAvailableException("No answer"));
            }
          });
      if (!holdsWrites) {
        later(() -> heldWrites.remove().accept(true));
      }
    }

    @Override
    public void findStart(Consumer<Long> then, Consumer<ApiException> otherwise) {
      later(() -> then.accept(log.watermark));
    }

    @Override
    public void scan(
        long fromOffset,
        boolean readCommitted,
        Consumer<List<StoredBatch>> then,
        Consumer<ApiException> otherwise) {
      scans++;
      (holdsScans ? heldScans : tasks)
          .add(() -> then.accept(log.scan(fromOffset, log.watermark, readCommitted, 100)));
    }

    @Override
    public void writeLetters(
        List<DeadRecords> dead, Consumer<Long> then, Consumer<ApiException> otherwise) {
      throw new AssertionError("The group has no dead-letter topic");
    }

    @Override
    public void later(Runnable task) {
      tasks.add(task);
    }

    @Override
    public void remind() {
      reminded = true;
    }

    @Override
    public void onEnded() {
      ended = true;
    }
  }
}
