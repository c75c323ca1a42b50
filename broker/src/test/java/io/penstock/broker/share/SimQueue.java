package io.penstock.broker.share;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.share.state.ShareRules;
import io.penstock.broker.share.state.ShareState;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.coordinator.group.ShareGroupAutoOffsetResetStrategy;
import org.jspecify.annotations.Nullable;

/** A seeded world around real share-partitions, and the rules that must hold in it. */
final class SimQueue {
  /** Rules that the world can break, to show that the checks would notice. */
  enum Sabotage {
    NONE,
    WRITES_ARE_CONFIRMED_EARLY,
    OLD_LEADERS_MAY_WRITE,
    LOCKS_END_EARLY,
    SCANS_MISS_A_BATCH,
    SCANS_MISS_ABORTS,
    LOST_LETTERS_COUNT,
    THE_START_IS_NOT_STORED
  }

  private static final long TROUBLE_MS = 6000;
  private static final long HEALING_MS = 60_000;
  private static final int WORKERS = 4;
  private static final int FINISHED = Integer.MAX_VALUE;

  private record Event(long timeMs, long number, Runnable action) {}

  final Random random;
  final Sabotage sabotage;
  final ShareRules rules;
  final SimLog log = new SimLog();
  final List<String> journal = new ArrayList<>();

  /** Offsets that a worker has accepted or rejected, and those of them that were confirmed. */
  final Set<Long> answered = new HashSet<>();

  final Set<Long> confirmed = new HashSet<>();
  final Set<Long> owedLetters = new HashSet<>();
  final Set<Long> letters = new HashSet<>();
  long nowMs;
  boolean healed;
  int storeEpoch;
  int leaderEpoch;
  long writes;
  long scans;
  long unknownOutcomes;
  long lastChances;

  private final Queue<Event> events =
      new PriorityQueue<>(Comparator.comparingLong(Event::timeMs).thenComparingLong(Event::number));
  private final List<SimWorker> workers = new ArrayList<>();
  private final Map<Long, List<SimWorker>> receivers = new HashMap<>();

  /** The store, by offset: a delivery count, or {@link #FINISHED}. */
  private final NavigableMap<Long, Integer> fates = new TreeMap<>();

  private long storedStart = ShareState.NO_START;

  /** The lowest offset that any worker got. The group has begun there or before. */
  private long firstDealt = Long.MAX_VALUE;

  private @Nullable SimSite leader;
  private long eventCount;

  SimQueue(long seed, Sabotage sabotage) {
    this.random = new Random(seed * 0x9E3779B97F4A7C15L);
    this.sabotage = sabotage;
    rules =
        new ShareRules(
            1000,
            2 + random.nextInt(5),
            10 + random.nextInt(100),
            ShareGroupAutoOffsetResetStrategy.LATEST,
            random.nextBoolean(),
            true,
            random.nextBoolean() ? "dlq.jobs" : "",
            false);
  }

  SimQueue run() {
    after(0, this::step);
    while (!events.isEmpty() && nowMs < TROUBLE_MS + HEALING_MS && !isSettled()) {
      Event event = events.remove();
      nowMs = event.timeMs();
      event.action().run();
    }
    assertThat(storedStart).as("the stored start, once all is well").isEqualTo(log.endOffset);
    assertThat(workers).noneMatch(SimWorker::awaitsConfirmation);
    for (long offset = firstDealt; offset < log.endOffset; offset++) {
      if (isJob(log.holder(offset))) {
        checkFate(offset);
      }
    }
    return this;
  }

  void after(long delayMs, Runnable action) {
    events.add(new Event(nowMs + delayMs, eventCount++, action));
  }

  void soon(Runnable action) {
    after(upTo(5), action);
  }

  int upTo(int most) {
    return 1 + random.nextInt(most);
  }

  boolean fault(double chance) {
    return !healed && random.nextDouble() < chance;
  }

  ShareState stored() {
    List<ShareState.Range> ranges = new ArrayList<>();
    fates.forEach(
        (offset, fate) ->
            ranges.add(
                new ShareState.Range(
                    offset, offset, fate == FINISHED, fate == FINISHED ? 0 : fate)));
    boolean forgets = sabotage == Sabotage.THE_START_IS_NOT_STORED && fault(0.5);
    return forgets
        ? new ShareState(7, ShareState.NO_START, List.of())
        : new ShareState(7, storedStart, ranges);
  }

  void store(ShareState progress) {
    storedStart = Math.max(storedStart, progress.startOffset());
    for (ShareState.Range range : progress.ranges()) {
      for (long offset = range.firstOffset(); offset <= range.lastOffset(); offset++) {
        fates.merge(offset, range.finished() ? FINISHED : range.deliveryCount(), Math::max);
      }
    }
    fates.headMap(storedStart).clear();
  }

  boolean wasDealtTo(SimWorker worker, long offset) {
    return receivers.getOrDefault(offset, List.of()).contains(worker);
  }

  void onDeal(SimWorker worker, Deal deal, int maxBytes) {
    assertThat(worker.site.serving).as("a deal without the lease").isTrue();
    assertThat(deal.generation()).isEqualTo(log.generation);
    for (int i = 0; i < deal.runCount(); i++) {
      Deal.Run run = deal.run(i);
      note("deals %d-%d x%d".formatted(run.firstOffset(), run.lastOffset(), run.deliveryCount()));
      for (long offset = run.firstOffset(); offset <= run.lastOffset(); offset++) {
        checkLock(worker, offset);
        worker.held.put(offset, nowMs + rules.lockDurationMs());
        receivers.computeIfAbsent(offset, _ -> new ArrayList<>()).add(worker);
      }
      checkPlace(deal, run, maxBytes);
      firstDealt = Math.min(firstDealt, run.firstOffset());
      assertThat(run.deliveryCount()).isBetween(1, rules.deliveryCountLimit());
      if (run.deliveryCount() == rules.deliveryCountLimit() && rules.deliveryCountLimit() > 2) {
        assertThat(deal.records()).as("the records of a last chance").isOne();
        lastChances++;
      }
    }
  }

  private void checkLock(SimWorker worker, long offset) {
    require(isJob(log.holder(offset)), offset, "is no job");
    require(offset < log.limit(rules.readCommitted()), offset, "is above the limit");
    require(!confirmed.contains(offset), offset, "came again after it was confirmed");
    for (SimWorker other : receivers.getOrDefault(offset, List.of())) {
      // Locks end with their leader's lease.
      boolean holds = other.site.equals(worker.site) && other.held.getOrDefault(offset, 0L) > nowMs;
      require(!holds, offset, "is locked twice");
    }
  }

  private void checkPlace(Deal deal, Deal.Run run, int maxBytes) {
    SimLog.Entry first = Objects.requireNonNull(log.holder(run.firstOffset()));
    SimLog.Entry last = Objects.requireNonNull(log.holder(run.lastOffset()));
    boolean isThere =
        first.segment() == deal.segmentBaseOffset()
            && last.segment() == deal.segmentBaseOffset()
            && first.baseOffset == run.batchOffset()
            && first.position == run.position()
            && last.position + last.sizeBytes() == run.position() + run.sizeBytes();
    require(isThere, run.firstOffset(), "is not where its deal says");
    require(
        deal.spanBytes() <= Math.max(maxBytes, first.sizeBytes()),
        run.firstOffset(),
        "is in too large a deal");
  }

  private void checkFate(long offset) {
    int deliveries = receivers.getOrDefault(offset, List.of()).size();
    boolean hasLetters = !rules.deadLetterTopic().isEmpty();
    require(
        answered.contains(offset) || deliveries >= rules.deliveryCountLimit(),
        offset,
        "was passed over after " + deliveries + " deliveries");
    require(
        !hasLetters
            || letters.contains(offset)
            || (answered.contains(offset) && !owedLetters.contains(offset)),
        offset,
        "died without a letter");
  }

  private boolean isJob(SimLog.@Nullable Entry entry) {
    return entry != null && !entry.marker && !(rules.readCommitted() && entry.aborted);
  }

  private boolean isSettled() {
    return healed
        && storedStart == log.endOffset
        && workers.stream().noneMatch(SimWorker::awaitsConfirmation);
  }

  private void step() {
    healed = nowMs >= TROUBLE_MS;
    if (leader != null && fault(0.01)) {
      failOver(leader);
    }
    if (leader == null || leader.ended) {
      leader = new SimSite(this, ++leaderEpoch);
    }
    SimSite site = leader;
    workers.removeIf(worker -> worker.gone && !worker.awaitsConfirmation());
    if (workers.stream().filter(worker -> !worker.gone && worker.site.equals(site)).count()
        < WORKERS) {
      workers.add(new SimWorker(this, site));
    }
    changeLog(site.share.backlog());
    site.share.onMarks();
    after(upTo(30), this::step);
  }

  /** The old leader hears of it late, and meanwhile takes answers. */
  private void failOver(SimSite old) {
    note("fails over");
    old.serving = false;
    after(upTo(500), old.share::onMarks);
    leader = null;
  }

  private void changeLog(Backlog observer) {
    long producerId = random.nextInt(4) - 2L;
    if (healed) {
      log.endTransaction(0, true, observer);
      log.endTransaction(1, false, observer);
    } else if (producerId >= 0 && random.nextBoolean()) {
      log.endTransaction(producerId, random.nextBoolean(), observer);
    } else {
      // A burst is more than a share-partition remembers.
      int batches = fault(0.0005) ? Backlog.MAX_BATCHES + 9 : 1;
      for (int i = 0; i < batches; i++) {
        int records = batches > 1 ? 1 : upTo(8);
        log.append(records, Math.max(producerId, SimLog.NO_PRODUCER), observer);
      }
    }
    if (!fault(0.4)) {
      log.watermark = log.endOffset;
    }
    if (fault(0.01)) {
      note("compacts");
      log.compact(_ -> random.nextInt(8) == 0);
    } else if (fault(0.003)) {
      log.startOffset = Math.min(log.limit(true), log.startOffset + upTo(600));
      note("deletes below " + log.startOffset);
    }
  }

  private void note(String event) {
    journal.add(nowMs + " ms, epoch " + leaderEpoch + ": " + event);
  }

  private static void require(boolean condition, long offset, String otherwise) {
    if (!condition) {
      throw new AssertionError("Offset " + offset + " " + otherwise);
    }
  }
}
