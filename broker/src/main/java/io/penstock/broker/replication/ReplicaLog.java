package io.penstock.broker.replication;

import io.penstock.storage.EpochEnd;
import java.nio.ByteBuffer;

/** What a follower needs of its log. Once the leader epoch is over, every method throws. */
public interface ReplicaLog {
  long startOffset();

  long endOffset();

  long watermark();

  boolean isCompacted();

  /** The leader epoch of the last batch, or -1 if there is none. */
  int lastEpoch();

  /** The last epoch at or below {@code epoch} in this log, and the offset at which it ends. */
  EpochEnd endOfEpoch(int epoch);

  /** Appends whole batches from the start of the buffer, with their offsets and epochs. */
  void append(ByteBuffer batches, int length);

  /** Makes the log as durable as the topic asks of an acknowledgement, and returns its end. */
  long store();

  /** Removes every batch that holds {@code offset} or a later one. */
  void truncateTo(long offset);

  /** Removes everything; the log then starts and ends at {@code offset}. */
  void restartAt(long offset);

  /** Raises the watermark, to the log end at most, and the start, to the watermark at most. */
  void advance(long watermark, long startOffset);
}
