package io.penstock.broker.partition;

import io.penstock.broker.replication.ReplicaLog;
import io.penstock.storage.EpochEnd;
import io.penstock.storage.disk.Room;
import io.penstock.storage.log.Log;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.apache.kafka.common.errors.FencedLeaderEpochException;

/**
 * The right to write a log as the follower of one leader in one epoch. The copying thread writes
 * directly, with no hop through the agent; a monitor that nobody else wants until the epoch ends
 * makes the hand-over safe. While the replica is in sync, its status lets consumers read here.
 */
public final class FollowedLog implements ReplicaLog {
  private final Partition partition;
  private final Log log;
  private final Shared shared;
  private final PartitionListener readers;
  private final PartitionStatus draft = new PartitionStatus();
  private final Room room;
  private final int leaderId;
  private final int leaderEpoch;
  private volatile boolean revoked;
  private volatile boolean inSync;
  private volatile Runnable listener = () -> {};
  private long storedOffset;

  FollowedLog(Partition partition, Shared shared, Room room, int leaderId, int leaderEpoch) {
    this.shared = shared;
    readers = shared.listeners().forFollower();
    this.room = room;
    this.partition = partition;
    this.log = partition.log();
    this.leaderId = leaderId;
    this.leaderEpoch = leaderEpoch;
  }

  public Partition partition() {
    return partition;
  }

  public int leaderId() {
    return leaderId;
  }

  public int leaderEpoch() {
    return leaderEpoch;
  }

  /** Whether the right has ended, for good. */
  public boolean isRevoked() {
    return revoked || !partition.isOnline();
  }

  /** Whether the metadata, as this broker last saw it, has the replica in the in-sync set. */
  public boolean isInSync() {
    return inSync;
  }

  /**
   * Runs the listener, on any thread, when the log is revoked, joins the in-sync set or leaves it.
   */
  public void onChange(Runnable newListener) {
    listener = newListener;
  }

  /** Whether the disk is too full to copy anything. */
  public boolean lacksRoom() {
    return room.shortage().isPresent();
  }

  @Override
  public synchronized long startOffset() {
    return writable().startOffset();
  }

  @Override
  public synchronized long endOffset() {
    return writable().endOffset();
  }

  @Override
  public synchronized long watermark() {
    return writable().highWatermark();
  }

  @Override
  public boolean isCompacted() {
    return partition.rules().log().compact();
  }

  @Override
  public synchronized int lastEpoch() {
    return endOffset() == log.startOffset() ? -1 : log.epochAt(log.endOffset() - 1);
  }

  @Override
  public synchronized EpochEnd endOfEpoch(int epoch) {
    return writable().endOffsetFor(epoch);
  }

  @Override
  public synchronized void append(ByteBuffer batches, int length) {
    try {
      writable().appendAsFollower(batches, 0, length, System.currentTimeMillis());
    } catch (RuntimeException e) {
      publish(); // The log may have emptied itself.
      throw partition.onLogError(e);
    }
  }

  @Override
  public synchronized long store() {
    // With nothing to report, a full replica stays out of the in-sync set. Each attempt to follow
    // still adopts the leader's log start, so DeleteRecords frees its disk too.
    room.require();
    if (partition.rules().waitsForDisk()) {
      write(Log::flush);
    } else {
      partition.flusher().flushIfDue();
    }
    storedOffset = endOffset();
    return storedOffset;
  }

  @Override
  public void truncateTo(long offset) {
    write(own -> own.truncateTo(offset));
  }

  @Override
  public void restartAt(long offset) {
    write(own -> own.resetTo(offset));
  }

  @Override
  public synchronized void advance(long watermark, long startOffset) {
    try {
      writable().advanceHighWatermark(watermark);
      log.advanceStartOffset(startOffset);
      publish();
    } catch (RuntimeException e) {
      throw partition.onLogError(e);
    }
  }

  synchronized void write(Consumer<Log> change) {
    try {
      change.accept(writable());
      publish();
    } catch (RuntimeException e) {
      throw partition.onLogError(e);
    }
  }

  void setInSync(boolean member) {
    if (inSync == member) {
      return;
    }
    inSync = member;
    publishSoon();
    listener.run();
  }

  /** Readers can use no grant until the status has what retention and compaction did. */
  void publishIfLogChanged() {
    PartitionStatus status = partition.status();
    if (status.generation() != log.generation() || status.logStartOffset() != log.startOffset()) {
      publishSoon();
    }
  }

  /** For a caller that must not wait for the monitor, whose holder may be waiting for the disk. */
  void publishSoon() {
    shared.flushers().execute(this::publish);
  }

  /** Tells readers of the log as it is now, and whether they may still read it. */
  private synchronized void publish() {
    if (revoked) {
      return; // The status may have another publisher by now.
    }
    if (inSync && partition.isOnline() && shared.metadata().holdsLease(System.nanoTime())) {
      draft.setFollowing(leaderEpoch, log);
    } else {
      draft.stopServing();
    }
    partition.board().publish(draft, partition, readers);
  }

  /** Waits out a write in progress, and returns the most that the leader may have been told of. */
  synchronized long revoke() {
    inSync = false;
    publish();
    revoked = true;
    listener.run();
    return storedOffset;
  }

  private Log writable() {
    if (isRevoked()) {
      throw new FencedLeaderEpochException(
          "Leader epoch " + leaderEpoch + " of " + partition + " is over");
    }
    return log;
  }
}
