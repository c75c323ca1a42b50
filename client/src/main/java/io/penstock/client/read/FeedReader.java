package io.penstock.client.read;

import io.penstock.link.Feed;
import org.apache.kafka.common.errors.CorruptRecordException;

/** Reads the batches of one feed, and checks that each follows the last. */
final class FeedReader extends BatchView {
  private final Feed feed;
  private final long startOffset;
  private long batchEndOffset = -1;
  private boolean starved = true;
  private boolean released = true;

  FeedReader(Feed feed, long startOffset, ReadEngine engine) {
    super(engine.maxRunRecords(), engine.headerKeys(), engine.copies());
    this.feed = feed;
    this.startOffset = startOffset;
  }

  Feed feed() {
    return feed;
  }

  /**
   * Moves to the next batch, if there is one yet. A marker or an aborted batch appears to be empty.
   */
  boolean nextBatch() {
    starved = !feed.next();
    if (starved) {
      return false;
    }
    wrap(feed.buffer(), feed.position(), feed.sizeBytes());
    released = false;
    // The checksum does not cover the base offset, so continuity has to vouch for it.
    long baseOffset = wrappedBaseOffset();
    long expected = Math.max(batchEndOffset, startOffset);
    if (baseOffset < batchEndOffset || (baseOffset > expected && !feed.mayFollowGap())) {
      records.clear();
      throw new CorruptRecordException("the next batch starts at offset " + baseOffset);
    }
    batchEndOffset = wrappedEndOffset();
    if (feed.isAborted()) {
      records.clear();
    }
    return true;
  }

  /** Lets go of a finished batch, so that a partition costs little while others have their turn. */
  void release(int keptBytes) {
    if (!released && !records.hasNext()) {
      released = true;
      unwrap(keptBytes);
      feed.release(keptBytes);
    }
  }

  /** The offset after the current batch, which compaction may have left beyond its last record. */
  long batchEndOffset() {
    return batchEndOffset;
  }

  void onNews() {
    starved = false;
  }

  /** Whether the feed ran dry, and its link has not said since that there may be more. */
  boolean isStarved() {
    return starved;
  }
}
