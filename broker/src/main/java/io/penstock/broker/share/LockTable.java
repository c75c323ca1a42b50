package io.penstock.broker.share;

import io.penstock.broker.share.state.ShareRules;
import io.penstock.broker.share.state.ShareState;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidRecordStateException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.jspecify.annotations.Nullable;

/**
 * The state of a share-partition's records, with no I/O and no clock.
 *
 * <p>Records from {@link #endOffset} on are untouched. Below it the table holds only the unfinished
 * ones, as spans that are locked, available, or dead and awaiting their dead letter; whatever it
 * lacks is finished. So its size follows the locks, however far the others run ahead of a worker
 * that hangs.
 */
final class LockTable {
  // Added to the stored delivery count of dead records. The store keeps the highest count, so no
  // late write can revive them.
  private static final int DEAD = 1 << 14;
  private static final int REJECTED = 1 << 13;

  /** One deal's hold on its records. */
  static final class Lock {
    final Object owner;
    final long deadlineNs;
    int records;

    Lock(Object owner, long deadlineNs) {
      this.owner = owner;
      this.deadlineNs = deadlineNs;
    }
  }

  /** Unfinished records that are alike in everything. */
  static final class Span {
    final long firstOffset;
    long nextOffset;
    int deliveries;

    /** How many records were in the last deal that had these. */
    int company;

    /** The one batch that holds them, unless they were loaded and have not been placed yet. */
    @Nullable StoredBatch batch;

    @Nullable Lock lock;

    /** 0, or for dead records what is added to their stored count. */
    int deathBits;

    Span(long firstOffset, long nextOffset, int deliveries, @Nullable StoredBatch batch) {
      this.firstOffset = firstOffset;
      this.nextOffset = nextOffset;
      this.deliveries = deliveries;
      this.batch = batch;
    }

    boolean isAvailable() {
      return lock == null && deathBits == 0;
    }

    long size() {
      return nextOffset - firstOffset;
    }
  }

  private final TreeMap<Long, Span> unfinished = new TreeMap<>();
  private final TreeMap<Long, Span> available = new TreeMap<>();
  private final TreeMap<Long, Span> dead = new TreeMap<>();
  private final int stateEpoch;
  private final ShareTotals tally;
  private long endOffset;
  private long lockedRecords;
  private long deadRecords;
  private long version;

  /** No lock ends sooner, if there is one. */
  private long firstDeadlineNs;

  LockTable(ShareState state, ShareTotals tally) {
    this.tally = tally;
    stateEpoch = state.stateEpoch();
    endOffset = state.startOffset();
    for (ShareState.Range range : state.ranges()) {
      load(range.firstOffset(), 0);
      if (range.finished()) {
        endOffset = Math.max(endOffset, range.lastOffset() + 1);
      } else {
        load(range.lastOffset() + 1, range.deliveryCount());
      }
    }
  }

  int stateEpoch() {
    return stateEpoch;
  }

  long startOffset() {
    return unfinished.isEmpty() ? endOffset : unfinished.firstKey();
  }

  long endOffset() {
    return endOffset;
  }

  long lockedRecords() {
    return lockedRecords;
  }

  /** What counts against the limit of locks. A dead-letter topic that stalls holds up the group. */
  long heldRecords() {
    return lockedRecords + deadRecords;
  }

  /** The first dead records, in order. */
  List<DeadRecords> dead(int maxRanges) {
    return dead.values().stream()
        .limit(maxRanges)
        .map(
            span ->
                new DeadRecords(
                    span.firstOffset,
                    span.nextOffset,
                    span.deliveries,
                    (span.deathBits & REJECTED) != 0))
        .toList();
  }

  boolean hasDead() {
    return deadRecords > 0;
  }

  /** Finishes dead records that have their letters. */
  void bury(long firstOffset, long nextOffset) {
    cut(firstOffset, nextOffset).forEach(this::finish);
  }

  /** Grows with every change that {@link #snapshot} would show. */
  long version() {
    return version;
  }

  @Nullable Span firstAvailable() {
    Map.Entry<Long, Span> first = available.firstEntry();
    return first == null ? null : first.getValue();
  }

  /** Takes in the next batch of the log. Offsets before it are holes. */
  void admit(StoredBatch batch) {
    if (batch.passedOver() || batch.baseOffset() > endOffset) {
      version++;
    }
    if (!batch.passedOver()) {
      add(new Span(Math.max(endOffset, batch.baseOffset()), batch.nextOffset(), 0, batch));
    }
    endOffset = batch.nextOffset();
  }

  /** Tells available records where they are, from all the log's batches from an offset on. */
  void place(long fromOffset, List<StoredBatch> batches) {
    long offset = fromOffset;
    for (StoredBatch batch : batches) {
      if (available.isEmpty() || offset >= endOffset) {
        return;
      }
      split(Math.max(offset, batch.baseOffset()));
      for (Span span : cut(offset, batch.nextOffset())) {
        if (!batch.passedOver() && span.firstOffset >= batch.baseOffset()) {
          span.batch = batch;
        } else if (span.isAvailable()) {
          finish(span);
        }
      }
      offset = batch.nextOffset();
    }
  }

  /** Finishes the records that the log no longer has, locked ones too. */
  void skipTo(long logStartOffset) {
    if (logStartOffset > startOffset()) {
      cut(startOffset(), logStartOffset).forEach(this::finish);
      endOffset = Math.max(endOffset, logStartOffset);
      version++;
    }
  }

  /** Locks the first records of an available span, which shrinks to them. */
  void lock(Span span, int records, Lock lock) {
    split(span.firstOffset + records);
    available.remove(span.firstOffset);
    noteDeadline(lock);
    span.lock = lock;
    lock.records += records;
    lockedRecords += records;
    if (++span.deliveries > 1) {
      tally.redeliveries += records;
    }
  }

  /** Applies all of an owner's answers, or returns why none was applied. */
  @Nullable ApiException answer(Object owner, Answers answers, ShareRules rules, long nowNs) {
    ApiException refusal = check(owner, answers, rules);
    if (refusal != null) {
      return refusal;
    }
    for (int i = 0; i < answers.size(); i++) {
      for (Span span : cut(answers.firstOffset(i), answers.lastOffset(i) + 1)) {
        switch (answers.verdict(i)) {
          case ACCEPT, GAP -> finish(span);
          case REJECT -> {
            tally.rejected += span.size();
            giveUp(span, DEAD | REJECTED, rules);
          }
          case RELEASE -> release(span, rules);
          case UNSEEN -> {
            span.deliveries--;
            unlock(span);
          }
          case RENEW -> renew(span, deadlineNs(rules, nowNs));
        }
      }
    }
    return null;
  }

  void releaseAll(Object owner, ShareRules rules) {
    releaseIf(lock -> lock.owner.equals(owner), rules);
  }

  /** Releases the locks whose time is up. Costs nothing before the first of them. */
  void expire(ShareRules rules, long nowNs) {
    if (lockedRecords > 0 && nowNs - firstDeadlineNs >= 0) {
      releaseIf(lock -> nowNs - lock.deadlineNs >= 0, rules);
      firstDeadlineNs = deadlineNs(rules, nowNs);
      for (Span span : unfinished.values()) {
        if (span.lock != null) {
          noteDeadline(span.lock);
        }
      }
    }
  }

  /** All that is to be stored. As in Kafka, a delivery counts there once it has failed. */
  ShareState snapshot() {
    List<ShareState.Range> ranges = new ArrayList<>();
    long offset = startOffset();
    for (Span span : unfinished.values()) {
      addRange(ranges, offset, span.firstOffset, true, 0);
      int failures = span.lock == null ? span.deliveries + span.deathBits : span.deliveries - 1;
      if (failures > 0) {
        addRange(ranges, span.firstOffset, span.nextOffset, false, failures);
      }
      offset = span.nextOffset;
    }
    addRange(ranges, offset, endOffset, true, 0);
    return new ShareState(stateEpoch, startOffset(), ranges);
  }

  static long deadlineNs(ShareRules rules, long nowNs) {
    return nowNs + TimeUnit.MILLISECONDS.toNanos(rules.lockDurationMs());
  }

  private @Nullable ApiException check(Object owner, Answers answers, ShareRules rules) {
    long previous = -1;
    for (int i = 0; i < answers.size(); i++) {
      long first = answers.firstOffset(i);
      long last = answers.lastOffset(i);
      if (first <= previous || last < first) {
        return new InvalidRequestException("Acknowledged offsets must ascend, and not overlap");
      }
      previous = last;
      if (answers.verdict(i) == Verdict.RENEW && !rules.renewEnabled()) {
        return new InvalidRecordStateException("This group may not renew its locks");
      }
      // As in Kafka, an answer for a record before the start offset is passed over.
      for (long offset = Math.max(first, startOffset()); offset <= last; ) {
        Span span = spanAt(offset);
        if (span == null || span.lock == null || !span.lock.owner.equals(owner)) {
          return new InvalidRecordStateException(
              "This member does not hold offset " + offset + "; its lock may have run out");
        }
        offset = span.nextOffset;
      }
    }
    return null;
  }

  private void releaseIf(Predicate<Lock> ends, ShareRules rules) {
    if (lockedRecords > 0) {
      for (Span span : List.copyOf(unfinished.values())) {
        if (span.lock != null && ends.test(span.lock)) {
          release(span, rules);
        }
      }
    }
  }

  private void release(Span span, ShareRules rules) {
    if (span.deliveries >= rules.deliveryCountLimit()) {
      tally.givenUp += span.size();
      giveUp(span, DEAD, rules);
    } else {
      span.company = Objects.requireNonNull(span.lock).records;
      unlock(span);
      version++;
    }
  }

  private void giveUp(Span span, int deathBits, ShareRules rules) {
    finish(span);
    if (!rules.deadLetterTopic().isEmpty()) {
      span.lock = null;
      span.deathBits = deathBits;
      deadRecords += span.size();
      add(span);
    }
  }

  private void unlock(Span span) {
    span.lock = null;
    lockedRecords -= span.size();
    available.put(span.firstOffset, span);
  }

  private void renew(Span span, long deadlineNs) {
    Lock old = Objects.requireNonNull(span.lock);
    var lock = new Lock(old.owner, deadlineNs);
    lock.records = old.records;
    span.lock = lock;
    noteDeadline(lock);
  }

  private void finish(Span span) {
    unfinished.remove(span.firstOffset);
    if (span.lock != null) {
      lockedRecords -= span.size();
    } else if (span.deathBits != 0) {
      dead.remove(span.firstOffset);
      deadRecords -= span.size();
    } else {
      available.remove(span.firstOffset);
    }
    version++;
  }

  private void noteDeadline(Lock lock) {
    if (lockedRecords == 0 || lock.deadlineNs - firstDeadlineNs < 0) {
      firstDeadlineNs = lock.deadlineNs;
    }
  }

  /** The spans within a range, after splitting those that cross its ends. */
  private List<Span> cut(long firstOffset, long nextOffset) {
    split(firstOffset);
    split(nextOffset);
    List<Span> spans = new ArrayList<>();
    for (Span span : unfinished.subMap(firstOffset, nextOffset).values()) {
      spans.add(span);
    }
    return spans;
  }

  private void split(long offset) {
    Span span = spanAt(offset);
    if (span != null && span.firstOffset < offset) {
      var rest = new Span(offset, span.nextOffset, span.deliveries, span.batch);
      rest.company = span.company;
      rest.lock = span.lock;
      rest.deathBits = span.deathBits;
      span.nextOffset = offset;
      add(rest);
    }
  }

  private @Nullable Span spanAt(long offset) {
    Map.Entry<Long, Span> floor = unfinished.floorEntry(offset);
    return floor != null && floor.getValue().nextOffset > offset ? floor.getValue() : null;
  }

  private void load(long nextOffset, int storedCount) {
    if (nextOffset > endOffset) {
      int deathBits = storedCount & (DEAD | REJECTED);
      var span = new Span(endOffset, nextOffset, storedCount - deathBits, null);
      span.deathBits = deathBits;
      deadRecords += deathBits == 0 ? 0 : span.size();
      span.company = Math.clamp(span.size(), 1, Integer.MAX_VALUE);
      add(span);
      endOffset = nextOffset;
    }
  }

  private void add(Span span) {
    unfinished.put(span.firstOffset, span);
    if (span.lock == null) {
      (span.deathBits == 0 ? available : dead).put(span.firstOffset, span);
    }
  }

  private static void addRange(
      List<ShareState.Range> ranges, long from, long nextOffset, boolean finished, int count) {
    if (from == nextOffset) {
      return;
    }
    ShareState.Range last = ranges.isEmpty() ? null : ranges.getLast();
    boolean continues =
        last != null
            && last.lastOffset() + 1 == from
            && last.finished() == finished
            && last.deliveryCount() == count;
    long first = continues ? ranges.removeLast().firstOffset() : from;
    ranges.add(new ShareState.Range(first, nextOffset - 1, finished, count));
  }
}
