package io.penstock.storage.log;

import io.penstock.storage.segment.Segment;

/**
 * Where the high watermark lies. It remembers where recent batches begin, so that a watermark that
 * trails the log end is placed without reading the file. Guarded by the log's state.
 */
final class WatermarkPosition {
  private static final int WORDS = 3;
  private static final int MAX_BATCHES = 1024;

  /** A ring of base offset, segment base offset and position. */
  private long[] recent = new long[2 * WORDS];

  private int head;
  private int words;
  private long segmentBaseOffset;
  private int position;

  long segmentBaseOffset() {
    return segmentBaseOffset;
  }

  int position() {
    return position;
  }

  void noteBatch(long baseOffset, long segmentBase, int batchPosition) {
    if (words == MAX_BATCHES * WORDS) {
      dropOldest();
    } else if (words == recent.length) {
      long[] grown = new long[words * 2];
      System.arraycopy(recent, head, grown, 0, words - head);
      System.arraycopy(recent, 0, grown, words - head, head);
      recent = grown;
      head = 0;
    }
    int tail = (head + words) % recent.length;
    recent[tail] = baseOffset;
    recent[tail + 1] = segmentBase;
    recent[tail + 2] = batchPosition;
    words += WORDS;
  }

  /** Moves to the batch that begins at {@code offset}, or returns false if it is not remembered. */
  boolean moveToBatch(long offset) {
    while (words > 0 && recent[head] < offset) {
      dropOldest();
    }
    if (words == 0 || recent[head] != offset) {
      return false;
    }
    moveTo(recent[head + 1], (int) recent[head + 2]);
    return true;
  }

  void moveToEnd(Segment active) {
    forgetBatches();
    moveTo(active.baseOffset(), active.endPosition());
  }

  void moveTo(long segmentBase, int bytePosition) {
    segmentBaseOffset = segmentBase;
    position = bytePosition;
  }

  void forgetBatches() {
    words = 0;
  }

  private void dropOldest() {
    head = (head + WORDS) % recent.length;
    words -= WORDS;
  }
}
