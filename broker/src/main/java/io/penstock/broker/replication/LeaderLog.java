package io.penstock.broker.replication;

import java.nio.ByteBuffer;

/** What a follower sees of its leader's log in one epoch: batches in order, up to the log end. */
public interface LeaderLog {
  /** Moves to the next batch, if there is one yet. */
  boolean next();

  /** Holds the current batch, which the leader may still be able to change. */
  ByteBuffer buffer();

  int position();

  int sizeBytes();

  /** False if the current batch is known to begin where the last one ended. */
  boolean mayFollowGap();

  /** Throws unless the leader is still in the epoch, and so all that was read belongs to it. */
  void confirm();

  /** The last watermark seen, or -1. */
  long highWatermark();

  /** The last log start seen, or -1. */
  long logStartOffset();

  /** Tells the leader, under its epoch and this broker's, how far the follower's log reaches. */
  void reportProgress(long endOffset);
}
