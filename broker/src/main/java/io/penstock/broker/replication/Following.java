package io.penstock.broker.replication;

import io.penstock.protocol.record.Batch;
import io.penstock.storage.EpochEnd;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.errors.UnknownLeaderEpochException;
import org.jspecify.annotations.Nullable;

/**
 * One attempt to follow a leader in one epoch: cut off what the leader does not have, adopt its log
 * start, then copy. After any exception the attempt is over, and the next begins with the check.
 */
public final class Following {
  /** What must happen next. */
  public enum Step {
    /** Ask the leader where {@link #epochToCheck} ends, and call {@link #onEpochEnd}. */
    ASK_EPOCH_END,
    /** Ask the leader where its log starts, and call {@link #onLeaderStart}. */
    ASK_LOG_START,
    /** Read from {@link #endOffset}, and call {@link #copy} for as long as that works. */
    COPY
  }

  private final ReplicaLog log;
  private final int leaderEpoch;
  private final boolean outOfRange;
  private final CRC32C crc = new CRC32C();
  private Step step;
  private int lastEpoch;
  private long endOffset;
  private long adoptedWatermark = -1;
  private long adoptedStart = -1;

  /**
   * Begins an attempt.
   *
   * @param outOfRange whether the last attempt ended because the leader's log lacks this one's end
   */
  public Following(ReplicaLog log, int leaderEpoch, boolean outOfRange) {
    this.outOfRange = outOfRange;
    this.log = log;
    this.leaderEpoch = leaderEpoch;
    lastEpoch = log.lastEpoch();
    step = lastEpoch < 0 ? Step.ASK_LOG_START : Step.ASK_EPOCH_END;
  }

  public Step step() {
    return step;
  }

  public int epochToCheck() {
    return lastEpoch;
  }

  /** While copying: the offset up to which this log is the leader's, and so what to report. */
  public long endOffset() {
    return endOffset;
  }

  /**
   * Cuts off the part of the log that the leader's answer shows to be divergent.
   *
   * @throws CommittedRecordsException instead of cutting below the watermark
   */
  public void onEpochEnd(EpochEnd leaders) {
    expect(Step.ASK_EPOCH_END);
    if (leaders.endOffset() < 0 || leaders.leaderEpoch() > lastEpoch) {
      throw new UnknownLeaderEpochException("The leader knows nothing of epoch " + lastEpoch);
    }
    long shared = Math.min(leaders.endOffset(), log.endOfEpoch(leaders.leaderEpoch()).endOffset());
    long watermark = log.watermark();
    if (shared < watermark && log.isCompacted() && leaders.endOffset() >= watermark) {
      // A leader that copied a compacted log may never have seen an epoch that we still have.
      log.truncateTo(watermark);
      step = Step.ASK_LOG_START;
      return;
    }
    if (shared < watermark && watermark > log.startOffset()) {
      throw new CommittedRecordsException(shared, watermark);
    }
    log.truncateTo(shared);
    // What is left may end in an older epoch, of which the answer said nothing.
    lastEpoch = log.lastEpoch();
    if (lastEpoch < 0 || lastEpoch == leaders.leaderEpoch()) {
      step = Step.ASK_LOG_START;
    }
  }

  /** Gives up what lies below the leader's log start, for which the epoch check cannot vouch. */
  public void onLeaderStart(long startOffset) {
    expect(Step.ASK_LOG_START);
    lastEpoch = log.lastEpoch();
    // Merely raising the start would hide such records only until a crash took the start back.
    boolean unvouched = log.endOffset() <= startOffset && log.watermark() < startOffset;
    // An empty log keeps its place unless the leader refuses it: all before that place is
    // committed.
    if (unvouched || (lastEpoch < 0 && outOfRange)) {
      log.restartAt(startOffset);
      lastEpoch = -1;
    }
    log.advance(startOffset, startOffset);
    endOffset = log.store();
    step = Step.COPY;
  }

  /**
   * Appends what the leader has, up to one buffer's worth, and reports the new end.
   *
   * @return the bytes appended
   * @throws CorruptRecordException if the leader's copy is damaged; none of it is appended
   */
  public int copy(LeaderLog leader, CopyBuffer copy) {
    expect(Step.COPY);
    copy.clear();
    long nextOffset = endOffset;
    String damage = null;
    while (damage == null && !copy.isFull() && leader.next()) {
      int at = copy.add(leader.buffer(), leader.position(), leader.sizeBytes());
      damage = findDamage(copy.bytes(), at, leader.sizeBytes(), nextOffset, leader);
      if (damage == null) {
        nextOffset = Batch.nextOffset(copy.bytes(), at);
        lastEpoch = Batch.leaderEpoch(copy.bytes(), at);
      }
    }
    if (copy.length() > 0) {
      // A memory read is not checked by the leader. If it was deposed meanwhile, these bytes may
      // come from a log that has since been cut and has taken another course.
      leader.confirm();
      if (damage != null) {
        throw new CorruptRecordException(
            "The leader's batch at offset " + nextOffset + " " + damage);
      }
      append(copy);
      leader.reportProgress(endOffset);
    }
    adopt(
        Math.min(leader.highWatermark(), endOffset), Math.min(leader.logStartOffset(), endOffset));
    return copy.length();
  }

  /**
   * Whether the leader may lack the last report, which must then be repeated even while there is
   * nothing to copy. A leader forgets a replica that leaves the in-sync set. Otherwise silence is
   * enough: a follower that has everything never counts as lagging.
   *
   * @param inSync whether this broker's metadata has the replica in the set
   */
  public boolean mustRepeatReport(boolean inSync) {
    return !inSync || adoptedWatermark < endOffset;
  }

  private void append(CopyBuffer copy) {
    long baseOffset = Batch.baseOffset(copy.bytes(), 0);
    if (baseOffset < endOffset) {
      log.restartAt(baseOffset);
      adoptedWatermark = -1;
    }
    log.append(copy.bytes(), copy.length());
    endOffset = log.store();
  }

  private void adopt(long watermark, long startOffset) {
    if (watermark != adoptedWatermark || startOffset != adoptedStart) {
      log.advance(watermark, startOffset);
      adoptedWatermark = watermark;
      adoptedStart = startOffset;
    }
  }

  /** The CRC covers neither the base offset nor the leader epoch, so those are checked apart. */
  private @Nullable String findDamage(
      ByteBuffer bytes, int at, int sizeBytes, long expectedOffset, LeaderLog leader) {
    if (!Batch.isIntact(bytes, at, sizeBytes, crc)) {
      return "fails its CRC";
    }
    long baseOffset = Batch.baseOffset(bytes, at);
    // DeleteRecords can leave the log start inside a batch, which an empty log then takes whole.
    boolean holdsLogStart =
        lastEpoch < 0 && baseOffset >= 0 && Batch.nextOffset(bytes, at) > expectedOffset;
    if (baseOffset < expectedOffset
        ? !holdsLogStart
        : baseOffset > expectedOffset && !mayFollowGap(leader, baseOffset)) {
      return "claims offset " + baseOffset;
    }
    int epoch = Batch.leaderEpoch(bytes, at);
    if (epoch < Math.max(lastEpoch, 0) || epoch > leaderEpoch) {
      return "claims leader epoch " + epoch;
    }
    return null;
  }

  /** Only compaction leaves gaps. A topic that no longer compacts may have old ones. */
  private boolean mayFollowGap(LeaderLog leader, long baseOffset) {
    return leader.mayFollowGap() && (log.isCompacted() || baseOffset <= leader.highWatermark());
  }

  private void expect(Step expected) {
    if (step != expected) {
      throw new IllegalStateException("The next step is " + step + ", not " + expected);
    }
  }
}
