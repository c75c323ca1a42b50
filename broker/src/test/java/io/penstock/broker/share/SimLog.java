package io.penstock.broker.share;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A log without bytes: each batch takes 100 and 10 for each offset, and 50 offsets a segment. */
final class SimLog {
  static final long NO_PRODUCER = -1;

  static final class Entry {
    final long baseOffset;
    final long nextOffset;
    final long producerId;
    final boolean marker;
    boolean aborted;
    int position;

    Entry(long baseOffset, int records, long producerId, boolean marker) {
      this.baseOffset = baseOffset;
      this.nextOffset = baseOffset + records;
      this.producerId = producerId;
      this.marker = marker;
    }

    long segment() {
      return baseOffset / 50 * 50;
    }

    int sizeBytes() {
      return 100 + 10 * (int) (nextOffset - baseOffset);
    }
  }

  final NavigableMap<Long, Entry> entries = new TreeMap<>();
  final Map<Long, List<Entry>> openTransactions = new HashMap<>();
  long startOffset;
  long watermark;
  long endOffset;
  long generation;

  /** The offset after each transaction's marker, by its first offset, until that is committed. */
  private final NavigableMap<Long, Long> unstable = new TreeMap<>();

  void append(int records, long producerId, @Nullable Backlog observer) {
    Entry entry = add(new Entry(endOffset, records, producerId, false));
    if (producerId != NO_PRODUCER) {
      List<Entry> transaction =
          openTransactions.computeIfAbsent(producerId, _ -> new ArrayList<>());
      transaction.add(entry);
      unstable.put(transaction.getFirst().baseOffset, Long.MAX_VALUE);
    }
    if (observer != null && producerId == NO_PRODUCER) {
      observer.onAppend(describe(entry, false));
    } else if (observer != null) {
      observer.onAppendInTransaction(describe(entry, false), producerId);
    }
  }

  void endTransaction(long producerId, boolean commit, @Nullable Backlog observer) {
    List<Entry> transaction = openTransactions.remove(producerId);
    if (transaction != null) {
      transaction.forEach(entry -> entry.aborted = !commit);
      Entry marker = add(new Entry(endOffset, 1, producerId, true));
      unstable.put(transaction.getFirst().baseOffset, endOffset);
      if (observer != null) {
        observer.onMarker(describe(marker, false), producerId, commit);
      }
    }
  }

  long limit(boolean readCommitted) {
    unstable.values().removeIf(markerEnd -> markerEnd <= watermark);
    return readCommitted && !unstable.isEmpty()
        ? Math.min(watermark, unstable.firstKey())
        : watermark;
  }

  /** Removes some stable batches, which moves the others. */
  void compact(Predicate<Entry> removes) {
    long stable = limit(true);
    entries.values().removeIf(entry -> entry.nextOffset <= stable && removes.test(entry));
    generation++;
    List<Entry> kept = List.copyOf(entries.values());
    entries.clear();
    kept.forEach(this::place);
  }

  /** The batch that has this offset, if the log still does. */
  @Nullable Entry holder(long offset) {
    Map.Entry<Long, Entry> floor = entries.floorEntry(offset);
    return offset >= startOffset && floor != null && floor.getValue().nextOffset > offset
        ? floor.getValue()
        : null;
  }

  /** As {@link Site#scan}. */
  List<StoredBatch> scan(long fromOffset, long limitOffset, boolean readCommitted, int maxBatches) {
    Long floor = entries.floorKey(fromOffset);
    List<StoredBatch> found =
        entries.tailMap(floor == null ? 0 : floor).values().stream()
            .filter(entry -> entry.nextOffset > fromOffset)
            .takeWhile(entry -> entry.nextOffset <= limitOffset)
            .limit(maxBatches)
            .map(entry -> describe(entry, readCommitted))
            .toList();
    return found.isEmpty()
        ? List.of(new StoredBatch(fromOffset, limitOffset, generation, 0, 0, 0, true))
        : found;
  }

  private StoredBatch describe(Entry entry, boolean readCommitted) {
    return new StoredBatch(
        entry.baseOffset,
        entry.nextOffset,
        generation,
        entry.segment(),
        entry.position,
        entry.sizeBytes(),
        entry.marker || (readCommitted && entry.aborted));
  }

  private Entry add(Entry entry) {
    place(entry);
    endOffset = entry.nextOffset;
    return entry;
  }

  private void place(Entry entry) {
    Entry last = entries.isEmpty() ? null : entries.lastEntry().getValue();
    entry.position =
        last == null || last.segment() != entry.segment() ? 0 : last.position + last.sizeBytes();
    entries.put(entry.baseOffset, entry);
  }
}
