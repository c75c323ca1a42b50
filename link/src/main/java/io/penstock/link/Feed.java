package io.penstock.link;

import java.nio.ByteBuffer;

/**
 * The batches of one partition, in order, on the thread that uses its link. The feed checks that a
 * batch is whole; its user checks the CRC and the offsets.
 *
 * <p>A feed that has failed throws from {@link #next} or {@link #confirm}, and its user closes it.
 * {@code org.apache.kafka.common.errors.OffsetOutOfRangeException} says that the offset is outside
 * the log. A {@code RetriableException} (not the leader, another epoch, unknown topic) tells the
 * user to refresh its metadata and open another feed at its position. A {@link
 * TransportUnavailableException} fails the whole link.
 */
public interface Feed extends AutoCloseable {

  /**
   * Moves to the next batch, if there is one yet. Either way the previous batch becomes invalid.
   */
  boolean next();

  /** Holds the current batch, big-endian. Use absolute reads only. */
  ByteBuffer buffer();

  /** Where the current batch starts in {@link #buffer}. */
  int position();

  /** The current batch's whole size. */
  int sizeBytes();

  /**
   * For a follower: throws unless the broker still leads, so that the bytes copied so far were the
   * leader's. Fetch checks that by itself.
   */
  default void confirm() {}

  /** Whether offsets may be missing just before the current batch, as after compaction. */
  boolean mayFollowGap();

  /**
   * The last high watermark seen, or under {@code read_committed} the last stable offset; -1 until
   * the broker has answered.
   */
  long highWatermark();

  /** The last log start offset seen, or -1 until the broker has answered. */
  long logStartOffset();

  /** The leader epoch that the feed reads under. */
  int leaderEpoch();

  /** Tells the leader that a follower has appended everything below this offset. */
  void reportProgress(long logEndOffset);

  /** Under {@code read_committed}, whether the current batch belongs to an aborted transaction. */
  boolean isAborted();

  /**
   * Says that the user is done with the current batch, and may not call {@link #next} for a while.
   * The feed gives up a buffer of over {@code keptBytes} that only that batch needed.
   */
  default void release(int keptBytes) {}

  /** The bytes behind the current batch that were fetched, and wait in the client's memory. */
  default long fetchedBytes() {
    return 0;
  }

  /** A paused feed fetches nothing ahead, and what it has does not hold up the others. */
  default void pause(boolean paused) {}

  /** Stops reading. Harmless once the link has failed or been closed. */
  @Override
  void close();
}
