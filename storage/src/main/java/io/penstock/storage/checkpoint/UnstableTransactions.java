package io.penstock.storage.checkpoint;

import io.penstock.protocol.record.Marker;
import io.penstock.storage.LatestAbort;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.Queue;
import java.util.SequencedSet;
import java.util.function.LongPredicate;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The transactions that hold back the last stable offset: those that are open, and those whose
 * marker the watermark has not passed. Guarded by the log's state.
 *
 * <pre>
 * count int32, then for each, oldest first:
 *   producer id int64, epoch int16, first offset int64, marker's offset or -1 int64
 * </pre>
 */
public final class UnstableTransactions {
  /** A replay ends transactions while no watermark moves. Any beyond these count as stable. */
  private static final int MAX_ENDED = 1 << 16;

  private static final int ENTRY_BYTES = Short.BYTES + 3 * Long.BYTES;

  /** A transaction's part in one partition. Its epoch is that of its first batch. */
  static final class Transaction {
    final long producerId;
    final short epoch;
    final long firstOffset;
    private long markerOffset = -1;

    private Transaction(long producerId, short epoch, long firstOffset) {
      this.producerId = producerId;
      this.epoch = epoch;
      this.firstOffset = firstOffset;
    }
  }

  private final SequencedSet<Transaction> byFirstOffset = new LinkedHashSet<>();
  private final Long2ObjectHashMap<Transaction> open = new Long2ObjectHashMap<>();
  private final Queue<Transaction> ended = new ArrayDeque<>(0);

  // Volatile, so that a log without transactions takes no lock to publish its status.
  private volatile long firstOffset = Long.MAX_VALUE;
  private volatile LatestAbort latestAbort = LatestAbort.NONE;

  UnstableTransactions() {}

  /** Any thread: where the oldest begins, or {@code Long.MAX_VALUE} if there is none. */
  public long firstOffset() {
    return firstOffset;
  }

  /** Any thread. */
  public LatestAbort latestAbort() {
    return latestAbort;
  }

  public boolean anyOpen() {
    return !open.isEmpty();
  }

  boolean anyOpen(LongPredicate byProducer) {
    for (Transaction transaction : open.values()) {
      if (byProducer.test(transaction.producerId)) {
        return true;
      }
    }
    return false;
  }

  /** Forgets the transactions whose markers are below the watermark. */
  public void settle(long highWatermark) {
    while (!ended.isEmpty() && ended.element().markerOffset < highWatermark) {
      byFirstOffset.remove(ended.remove());
      firstOffset = byFirstOffset.isEmpty() ? Long.MAX_VALUE : byFirstOffset.getFirst().firstOffset;
    }
  }

  @Nullable Transaction openOf(long producerId) {
    return open.isEmpty() ? null : open.get(producerId);
  }

  /** Opens a transaction, unless the producer has one. */
  void begin(long producerId, short epoch, long offset) {
    if (!open.containsKey(producerId)) {
      add(new Transaction(producerId, epoch, offset));
    }
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Under the log's monitor.
  void end(Marker marker, long offset) {
    Transaction transaction = open.remove(marker.producerId());
    if (transaction == null) {
      return;
    }
    transaction.markerOffset = offset;
    ended.add(transaction);
    if (!marker.commit()) {
      latestAbort =
          new LatestAbort(latestAbort.count() + 1, transaction.producerId, transaction.firstOffset);
    }
    if (ended.size() > MAX_ENDED) {
      settle(ended.element().markerOffset + 1);
    }
  }

  boolean isEmpty() {
    return byFirstOffset.isEmpty();
  }

  int encodedBytes() {
    return Integer.BYTES + byFirstOffset.size() * ENTRY_BYTES;
  }

  void encode(ByteBuffer out) {
    out.putInt(byFirstOffset.size());
    for (Transaction transaction : byFirstOffset) {
      out.putLong(transaction.producerId)
          .putShort(transaction.epoch)
          .putLong(transaction.firstOffset)
          .putLong(transaction.markerOffset);
    }
  }

  void decode(ByteBuffer in) {
    for (int left = in.getInt(); left > 0; left--) {
      var transaction = new Transaction(in.getLong(), in.getShort(), in.getLong());
      transaction.markerOffset = in.getLong();
      add(transaction);
    }
    byFirstOffset.stream()
        .filter(transaction -> transaction.markerOffset >= 0)
        .sorted(Comparator.comparingLong(transaction -> transaction.markerOffset))
        .forEach(ended::add);
  }

  private void add(Transaction transaction) {
    byFirstOffset.add(transaction);
    if (transaction.markerOffset < 0) {
      open.put(transaction.producerId, transaction);
    }
    firstOffset = byFirstOffset.getFirst().firstOffset;
  }
}
