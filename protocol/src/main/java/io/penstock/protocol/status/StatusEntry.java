package io.penstock.protocol.status;

import io.penstock.protocol.Words;
import java.nio.ByteBuffer;

/**
 * One partition's entry in a status table, and a reusable private copy of it.
 *
 * <p>It is part of {@link StatusLayout}. In little-endian words:
 *
 * <pre>
 *   0  checksum of words 8 to 112, written last
 *   8  sequence: grows with every change
 *  16  state (high half: 1 while this broker serves the partition) | leader epoch (low half)
 *  24  generation: grows when granted bytes stop being the log's
 *  32  log start offset
 *  40  high watermark: offset    48  its segment's base offset    56  its position
 *  64  log end: offset           72  its segment's base offset    80  its position
 *  88  last stable offset
 *  96  aborts so far            104  the latest one's producer   112  its first offset
 * 120  reserved
 * </pre>
 */
public final class StatusEntry {
  /** Two cache lines, so that neighbours share neither a line nor its prefetched twin. */
  public static final int BYTES = 128;

  private static final int SEQUENCE = 0;
  private static final int STATE_AND_EPOCH = 1;
  private static final int GENERATION = 2;
  private static final int LOG_START = 3;
  private static final int HIGH_WATERMARK = 4;
  private static final int LOG_END = 7;
  private static final int LAST_STABLE = 10;
  private static final int ABORTS = 11;
  private static final int WORDS = 14;

  /** A point of the log that an entry describes by offset, segment and position. */
  public enum Mark {
    /** As far as a consumer may read. */
    HIGH_WATERMARK(StatusEntry.HIGH_WATERMARK),
    /** As far as a follower may read. */
    LOG_END(StatusEntry.LOG_END);

    private final int word;

    Mark(int word) {
      this.word = word;
    }
  }

  private long[] words = new long[WORDS];
  private long[] unchecked = new long[WORDS];
  private long checksum;

  /**
   * Copies the entry at {@code position}, unless it is unchanged or torn.
   *
   * @return whether this copy changed
   */
  public boolean readFrom(ByteBuffer table, int position) {
    // Acquire: the log's bytes must not be read before the entry that says they are there.
    long stated = Words.getAcquire(table, position);
    if (stated == checksum) {
      return false;
    }
    long computed = Words.SEED;
    for (int i = 0; i < WORDS; i++) {
      unchecked[i] = Words.get(table, position + Long.BYTES * (i + 1));
      computed = Words.mix(computed, unchecked[i]);
    }
    if (computed != stated) {
      return false;
    }
    long[] previous = words;
    words = unchecked;
    unchecked = previous;
    checksum = stated;
    return true;
  }

  /** Publishes this copy at {@code position}, under the next sequence number. */
  public void publishTo(ByteBuffer table, int position) {
    words[SEQUENCE]++;

    long computed = Words.SEED;
    for (int i = 0; i < WORDS; i++) {
      Words.put(table, position + Long.BYTES * (i + 1), words[i]);
      computed = Words.mix(computed, words[i]);
    }
    Words.putRelease(table, position, computed);
  }

  /** Sets everything but the marks. */
  public void set(boolean serving, int leaderEpoch, long generation, long logStartOffset) {
    words[STATE_AND_EPOCH] = Words.pack(serving ? 1 : 0, leaderEpoch);
    words[GENERATION] = generation;
    words[LOG_START] = logStartOffset;
  }

  /** Sets one mark. */
  public void set(Mark mark, long offset, long segmentBaseOffset, long position) {
    words[mark.word] = offset;
    words[mark.word + 1] = segmentBaseOffset;
    words[mark.word + 2] = position;
  }

  /** Sets the last stable offset, and an abort that is no older than any which that has passed. */
  public void setTransactions(
      long lastStableOffset, long abortCount, long abortedProducerId, long abortedOffset) {
    words[LAST_STABLE] = lastStableOffset;
    words[ABORTS] = abortCount;
    words[ABORTS + 1] = abortedProducerId;
    words[ABORTS + 2] = abortedOffset;
  }

  /** How often the entry has been published; 0 before the first time. */
  public long sequence() {
    return words[SEQUENCE];
  }

  /** Whether the broker leads the partition, or follows it in sync, and has its log online. */
  public boolean serving() {
    return Words.high(words[STATE_AND_EPOCH]) == 1;
  }

  /** The leader epoch under which the rest was published. */
  public int leaderEpoch() {
    return Words.low(words[STATE_AND_EPOCH]);
  }

  /** A grant is good only for the generation in which it was made. */
  public long generation() {
    return words[GENERATION];
  }

  /** The first offset that may be read. */
  public long logStartOffset() {
    return words[LOG_START];
  }

  /** As far as a {@code read_committed} consumer may read. */
  public long lastStableOffset() {
    return words[LAST_STABLE];
  }

  /** How many transactions the log has seen aborted. Counts compare within a generation. */
  public long abortCount() {
    return words[ABORTS];
  }

  /** The producer of the transaction that was aborted last. */
  public long abortedProducerId() {
    return words[ABORTS + 1];
  }

  /** Where that transaction begins. */
  public long abortedOffset() {
    return words[ABORTS + 2];
  }

  /** The offset at a mark. */
  public long offset(Mark mark) {
    return words[mark.word];
  }

  /** The base offset of the segment that holds a mark. */
  public long segmentBaseOffset(Mark mark) {
    return words[mark.word + 1];
  }

  /** The position of a mark in its segment. */
  public long position(Mark mark) {
    return words[mark.word + 2];
  }
}
