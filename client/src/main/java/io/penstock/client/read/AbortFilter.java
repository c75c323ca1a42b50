package io.penstock.client.read;

import io.penstock.link.Feed;
import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;

/** Tells which batches hold no records for the application: markers and aborted transactions. */
final class AbortFilter {
  /** A control record's key is a version and then a type, each two bytes. */
  private static final short ABORT_MARKER = 0;

  private final Deque<Feed.AbortedTransaction> upcoming = new ArrayDeque<>();
  private final Set<Long> abortedProducers = new HashSet<>();

  /** Takes each batch of a feed in order. It may use up {@code records} if it returns true. */
  boolean hides(Feed feed, RecordCursor records) {
    ByteBuffer buffer = feed.buffer();
    int at = feed.position();
    boolean control = Batch.isControl(buffer, at);
    if (!control && !Batch.isTransactional(buffer, at)) {
      return false;
    }
    upcoming.addAll(feed.takeAbortedTransactions());
    long lastOffset = Batch.lastOffset(buffer, at);
    while (!upcoming.isEmpty() && upcoming.element().firstOffset() <= lastOffset) {
      abortedProducers.add(upcoming.remove().producerId());
    }
    long producerId = Batch.producerId(buffer, at);
    if (control
        && records.next()
        && records.keyLength() >= 2 * Short.BYTES
        && records.buffer().getShort(records.keyPosition() + Short.BYTES) == ABORT_MARKER) {
      abortedProducers.remove(producerId);
    }
    return control || abortedProducers.contains(producerId);
  }
}
