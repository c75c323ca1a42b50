package io.penstock.broker.partition;

import java.util.concurrent.atomic.AtomicLong;

/** What has gone into a partition, and out of it, since its log was opened. For any thread. */
public final class PartitionTraffic {
  private final AtomicLong recordsIn = new AtomicLong();
  private final AtomicLong bytesIn = new AtomicLong();
  private final AtomicLong bytesOut = new AtomicLong();
  private final AtomicLong replicationBytesOut = new AtomicLong();

  PartitionTraffic() {}

  /** Records that producers have appended here. */
  public long recordsIn() {
    return recordsIn.getOpaque();
  }

  /** The bytes of {@link #recordsIn}. */
  public long bytesIn() {
    return bytesIn.getOpaque();
  }

  /** Counts batches that went to a reader. */
  public void onRead(long sizeBytes, boolean follower) {
    (follower ? replicationBytesOut : bytesOut).addAndGet(sizeBytes);
  }

  /** The bytes of {@link #onRead} that went to followers, or those that went to others. */
  public long bytesOut(boolean followers) {
    return (followers ? replicationBytesOut : bytesOut).get();
  }

  /** Only the agent calls this, so the sums need no atomic add. */
  void onAppended(int records, int sizeBytes) {
    recordsIn.setOpaque(recordsIn.getPlain() + records);
    bytesIn.setOpaque(bytesIn.getPlain() + sizeBytes);
  }
}
