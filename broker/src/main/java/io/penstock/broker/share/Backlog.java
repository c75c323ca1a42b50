package io.penstock.broker.share;

import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The batches that a share-partition comes to next. It remembers the latest appends, so a group
 * that keeps up needs no read at all. One that is behind has its batches scanned for it.
 */
final class Backlog {
  /** The most appends that are remembered, and the most batches in one scan. */
  static final int MAX_BATCHES = 512;

  /** Shared by the remembered batches of one transaction. */
  private static final class Fate {
    boolean aborted;
  }

  private record Appended(StoredBatch batch, @Nullable Fate fate) {}

  /** Contiguous, up to the log's end. */
  private final ArrayDeque<Appended> appended = new ArrayDeque<>();

  /** All the batches that the log has between the first and the last of them. */
  private final ArrayDeque<StoredBatch> scanned = new ArrayDeque<>();

  private final Map<Long, Fate> openTransactions = new HashMap<>();

  void onAppend(StoredBatch batch) {
    remember(batch, null);
  }

  void onAppendInTransaction(StoredBatch batch, long producerId) {
    remember(batch, openTransactions.computeIfAbsent(producerId, _ -> new Fate()));
  }

  void onMarker(StoredBatch batch, long producerId, boolean commit) {
    Fate fate = openTransactions.remove(producerId);
    if (fate != null) {
      fate.aborted = !commit;
    }
    remember(batch, null);
  }

  /** Takes what a scan has found, if that continues what is known from {@code offset} on. */
  void onScan(long fromOffset, List<StoredBatch> batches, long offset) {
    long known = scannedTo(offset);
    if (fromOffset <= known) {
      batches.stream().filter(batch -> batch.nextOffset() > known).forEach(scanned::add);
    }
  }

  /** The first batch that ends after {@code offset}, if it is known and ends within the limit. */
  @Nullable StoredBatch take(long offset, long limitOffset, boolean readCommitted) {
    while (!scanned.isEmpty()) {
      StoredBatch batch = scanned.remove();
      if (batch.nextOffset() > offset) {
        return batch;
      }
    }
    while (!appended.isEmpty() && appended.element().batch().nextOffset() <= offset) {
      appended.remove();
    }
    Appended first = appended.peek();
    if (first == null
        || first.batch().baseOffset() > offset
        || first.batch().nextOffset() > limitOffset) {
      return null;
    }
    appended.remove();
    // Below the last stable offset, so the transaction's marker has been seen.
    boolean aborted = readCommitted && first.fate() != null && first.fate().aborted;
    return aborted ? first.batch().aborted() : first.batch();
  }

  /** Where a scan should begin to stay ahead of {@code offset}, or -1 if none is needed. */
  long scanOffset(long offset, long limitOffset) {
    long known = scannedTo(offset);
    boolean remembered = !appended.isEmpty() && appended.element().batch().baseOffset() <= known;
    return remembered || known >= limitOffset || scanned.size() > MAX_BATCHES / 2 ? -1 : known;
  }

  /** For when the log's generation or the group's isolation changes. */
  void clear() {
    appended.clear();
    scanned.clear();
  }

  private long scannedTo(long offset) {
    return scanned.isEmpty() ? offset : Math.max(offset, scanned.getLast().nextOffset());
  }

  private void remember(StoredBatch batch, @Nullable Fate fate) {
    if (appended.size() == MAX_BATCHES) {
      appended.remove();
    }
    appended.add(new Appended(batch, fate));
  }
}
