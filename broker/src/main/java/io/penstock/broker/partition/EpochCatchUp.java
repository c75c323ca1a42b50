package io.penstock.broker.partition;

import io.penstock.broker.metadata.MetadataLevel;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.ReplicaReports;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Holds back a log that has a later leader epoch than the metadata, which was then rolled back. To
 * use an epoch twice would let replicas that differ pass for equal, and cut the wrong one.
 */
final class EpochCatchUp {
  private static final Logger LOG = LoggerFactory.getLogger(EpochCatchUp.class);

  private final ReplicaReports metadata;
  private final Runnable onRaised;
  private boolean holding;
  private @Nullable CompletableFuture<Void> raise;

  EpochCatchUp(ReplicaReports metadata, Runnable onRaised) {
    this.metadata = metadata;
    this.onRaised = onRaised;
  }

  boolean isHolding() {
    return holding;
  }

  /** Whether the replica must neither lead nor follow yet. Asks the controller to catch up. */
  boolean holdsBack(Partition partition, PartitionInfo info) {
    int logEpoch = partition.log().latestEpoch();
    if (!holding && logEpoch > info.leaderEpoch()) {
      holding = true;
      raise = null;
      LOG.warn(
          "The log of {} has leader epoch {}, but the metadata only {}; it waits for a new election"
              + " among all replicas, which needs every broker upgraded",
          partition,
          logEpoch,
          info.leaderEpoch());
    }
    if (!holding) {
      return false;
    }
    if (raise != null && raise.state() == Future.State.SUCCESS) {
      holding = logEpoch >= info.leaderEpoch();
    } else if ((raise == null || raise.isDone())
        && metadata.image().level() >= MetadataLevel.SECOND) {
      raise = metadata.raiseLeaderEpoch(partition.topicId(), info.index(), logEpoch);
      var _ = raise.thenRun(onRaised);
    }
    return holding;
  }
}
