package io.penstock.broker.replication;

import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.IsrChange;
import io.penstock.broker.metadata.PartitionInfo;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * One broker's term as leader of one partition: its followers' progress, the high watermark, and
 * the in-sync set it should ask for. Appends and reports allocate nothing.
 *
 * <p>The rule behind it all: any replica that the controller might elect has every record below the
 * watermark. So the watermark waits for the committed set, and for each replica that a proposal may
 * have added to it, and stands still while that set is below its minimum.
 */
public final class Leadership {
  /** How long a proposal may go without a new partition epoch before another is made. */
  private static final long PROPOSAL_RETRY_NS = Duration.ofMillis(500).toNanos();

  private final Uuid topicId;
  private final long brokerEpoch;
  private final long maxLagNs;
  private final long epochStartOffset;
  private PartitionInfo assignment;
  private FollowerProgress[] followers = {};
  private int minInSync;
  private boolean belowMinimum;
  private long endOffset;
  private long storedOffset;
  private long watermark;
  private boolean proposing;
  private long proposedNs;

  /**
   * Begins a term. The watermark stays as given until the first {@link #onStored}.
   *
   * @param minInSync as for {@link PartitionInfo#minInSync}
   * @param brokerEpoch the leader's own incarnation
   * @param watermark the last one this replica knew, which may trail the previous leader's
   */
  public Leadership(
      Uuid topicId,
      PartitionInfo assignment,
      int minInSync,
      long brokerEpoch,
      long endOffset,
      long watermark,
      long maxLagNs,
      long nowNs) {
    this.topicId = topicId;
    this.assignment = assignment;
    this.brokerEpoch = brokerEpoch;
    this.maxLagNs = maxLagNs;
    this.epochStartOffset = endOffset;
    this.endOffset = endOffset;
    this.watermark = Math.min(watermark, endOffset);
    onAssignment(assignment, minInSync, nowNs);
  }

  public int leaderEpoch() {
    return assignment.leaderEpoch();
  }

  /** The offset below which every record is committed. It never falls. */
  public long watermark() {
    return watermark;
  }

  /** The offset below which the leader itself holds every record as durably as the topic asks. */
  public long storedOffset() {
    return storedOffset;
  }

  /** Whether the watermark is known to be no lower than any that an earlier leader gave out. */
  public boolean hasCaughtUp() {
    return watermark >= epochStartOffset;
  }

  /** The smallest in-sync set that commits. */
  public int minInSync() {
    return minInSync;
  }

  /** Whether too few replicas are in sync for anything more to be committed. */
  public boolean isBelowMinimum() {
    return belowMinimum;
  }

  /** Takes a later state of the partition within this leader epoch. */
  public void onAssignment(PartitionInfo next, int minInSync, long nowNs) {
    if (next.leaderEpoch() != assignment.leaderEpoch()) {
      throw new IllegalArgumentException("Another leader epoch is another term");
    }
    // Only a new partition epoch settles a proposal. A refusal does not: a copy of the request that
    // timed out earlier could still be granted.
    boolean settled = next.partitionEpoch() > assignment.partitionEpoch();
    proposing &= !settled;
    assignment = next;
    this.minInSync = next.minInSync(minInSync);
    // Eligible replicas hold the watermark whatever this broker's minimum is: the controller's may
    // differ, and it would elect them.
    belowMinimum = next.isr().size() < this.minInSync || next.eligibility().holdsWatermark();
    followers =
        next.replicas().stream()
            .filter(id -> id != next.leader())
            .map(id -> carryOver(id, settled, nowNs))
            .toArray(FollowerProgress[]::new);
    advanceWatermark();
  }

  /** The leader's log has grown to {@code newEndOffset}. */
  public void onAppend(long newEndOffset, long nowNs) {
    for (FollowerProgress follower : followers) {
      follower.onLeaderAppend(endOffset, newEndOffset, nowNs);
    }
    endOffset = newEndOffset;
  }

  /** The leader holds everything below {@code offset} as durably as the topic asks. */
  public void onStored(long offset) {
    storedOffset = Math.max(storedOffset, offset);
    advanceWatermark();
  }

  /**
   * A follower says that its log agrees with this one and holds everything below {@code offset}.
   *
   * @return false if the report is for another term, incarnation or log, and was ignored
   */
  public boolean onReport(
      int replicaId, long replicaEpoch, int leaderEpoch, long offset, long nowNs) {
    FollowerProgress follower = find(replicaId);
    if (follower == null
        || leaderEpoch != assignment.leaderEpoch()
        || replicaEpoch < follower.brokerEpoch
        || offset < 0
        || offset > endOffset) {
      return false;
    }
    if (replicaEpoch > follower.brokerEpoch) {
      follower.forget(); // It restarted, and may have lost what it reported before.
      follower.brokerEpoch = replicaEpoch;
    }
    follower.onReport(offset, endOffset, nowNs);
    advanceWatermark();
    return true;
  }

  /**
   * The change to ask of the controller now, if any. Call it periodically unless {@link #isAtRest},
   * and after each report: under load, that is the one moment at which a returning follower is
   * level with the watermark.
   */
  public @Nullable IsrChange propose(ClusterImage image, long nowNs) {
    if (proposing ? nowNs - proposedNs < PROPOSAL_RETRY_NS : !wantsChange(image, nowNs)) {
      return null;
    }
    // If nothing is wanted any more, this proposes the set as it is, which settles the last one.
    Map<Integer, Long> members = new LinkedHashMap<>();
    members.put(assignment.leader(), brokerEpoch);
    for (FollowerProgress follower : followers) {
      if (belongs(follower, image, nowNs)) {
        members.put(follower.brokerId, follower.brokerEpoch);
        follower.mayHaveJoined |= !follower.inSync;
      }
    }
    proposing = true;
    proposedNs = nowNs;
    return new IsrChange(
        topicId,
        assignment.index(),
        assignment.leaderEpoch(),
        assignment.partitionEpoch(),
        members);
  }

  /** Whether neither time nor a new image can give {@link #propose} anything to ask for. */
  public boolean isAtRest() {
    for (FollowerProgress follower : followers) {
      boolean mayLeave = follower.inSync && follower.endOffset != endOffset;
      boolean mayJoin =
          !follower.inSync && follower.endOffset >= Math.max(watermark, epochStartOffset);
      if (mayLeave || mayJoin) {
        return false;
      }
    }
    return !proposing;
  }

  private boolean wantsChange(ClusterImage image, long nowNs) {
    for (FollowerProgress follower : followers) {
      if (belongs(follower, image, nowNs) != follower.inSync) {
        return true;
      }
    }
    return false;
  }

  private boolean belongs(FollowerProgress follower, ClusterImage image, long nowNs) {
    if (follower.lags(endOffset, maxLagNs, nowNs)) {
      return false;
    }
    // Until the watermark has caught up, what earlier leaders committed may reach the epoch's
    // start.
    return follower.inSync
        || (follower.endOffset >= Math.max(watermark, epochStartOffset)
            && isEligible(follower, image));
  }

  private static boolean isEligible(FollowerProgress follower, ClusterImage image) {
    BrokerInfo broker = image.broker(follower.brokerId);
    return broker != null
        && broker.state() == BrokerInfo.State.ACTIVE
        && broker.epoch() == follower.brokerEpoch;
  }

  private void advanceWatermark() {
    if (belowMinimum) {
      return;
    }
    long lowest = storedOffset;
    for (FollowerProgress follower : followers) {
      if (follower.inSync || follower.mayHaveJoined) {
        lowest = Math.min(lowest, follower.endOffset);
      }
    }
    watermark = Math.max(watermark, lowest);
  }

  private FollowerProgress carryOver(int replicaId, boolean settled, long nowNs) {
    FollowerProgress follower = find(replicaId);
    if (follower == null) {
      follower = new FollowerProgress(replicaId, endOffset, nowNs);
    }
    boolean inSync = assignment.isr().contains(replicaId);
    if (follower.inSync && !inSync) {
      follower.forget();
    }
    follower.inSync = inSync;
    follower.mayHaveJoined &= !settled;
    return follower;
  }

  private @Nullable FollowerProgress find(int replicaId) {
    for (FollowerProgress follower : followers) {
      if (follower.brokerId == replicaId) {
        return follower;
      }
    }
    return null;
  }
}
