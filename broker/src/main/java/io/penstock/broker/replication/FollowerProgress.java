package io.penstock.broker.replication;

/** What a leader knows of one follower. */
final class FollowerProgress {
  static final long UNKNOWN = -1;

  final int brokerId;
  long brokerEpoch = UNKNOWN;
  long endOffset = UNKNOWN;

  /** In the set that the controller has committed. */
  boolean inSync;

  /** Proposed for the set at the current partition epoch, so it may be a member already. */
  boolean mayHaveJoined;

  /** The latest time at which the leader had no record that the follower does not have now. */
  long caughtUpNs;

  // Under steady load a follower is never quite at the end. So it is given a target, the leader's
  // end at some moment, and on reaching that it counts as caught up as of that moment.
  private long targetOffset;
  private long targetSetNs;

  FollowerProgress(int brokerId, long leaderEnd, long nowNs) {
    this.brokerId = brokerId;
    caughtUpNs = nowNs;
    aimAt(leaderEnd, nowNs);
  }

  void onReport(long offset, long leaderEnd, long nowNs) {
    // One incarnation's log only grows within a leader epoch: a lower offset is a late report.
    endOffset = Math.max(endOffset, offset);
    if (endOffset >= targetOffset) {
      caughtUpNs = Math.max(caughtUpNs, endOffset >= leaderEnd ? nowNs : targetSetNs);
      aimAt(leaderEnd, nowNs);
    }
  }

  /** A follower with nothing to copy is silent, yet it was caught up until this append. */
  void onLeaderAppend(long previousEnd, long newEnd, long nowNs) {
    if (endOffset == previousEnd) {
      caughtUpNs = nowNs;
      aimAt(newEnd, nowNs);
    }
  }

  boolean lags(long leaderEnd, long maxLagNs, long nowNs) {
    return endOffset != leaderEnd && nowNs - caughtUpNs > maxLagNs;
  }

  /** Drops what was reported, so that only a new report can bring the follower back. */
  void forget() {
    endOffset = UNKNOWN;
  }

  private void aimAt(long offset, long nowNs) {
    targetOffset = offset;
    targetSetNs = nowNs;
  }
}
