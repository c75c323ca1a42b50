package io.penstock.broker.metadata;

import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.EligibleLeadersNotAvailableException;

/**
 * What this broker's replicas tell the controller. See {@link MetadataService} for what its futures
 * mean.
 */
public interface ReplicaReports extends MetadataView {
  /**
   * Proposes an in-sync set for a partition that this broker leads. A proposal at the current
   * epochs always advances the partition epoch, even if it changes nothing or names an ineligible
   * replica, so that no copy of it can take effect later.
   */
  CompletableFuture<Void> alterIsr(IsrChange change);

  /**
   * Says where this broker's log ends. Call it once for each leader epoch in which a replica finds
   * its partition without a leader. The service repeats it for as long as that epoch lasts.
   */
  void reportLogEnd(LogEnd end);

  /**
   * Takes this broker's replica out of the in-sync set, and its leadership away, because its log is
   * damaged or offline. Refused with {@link EligibleLeadersNotAvailableException} if it is the only
   * member, since no other copy could repair it.
   */
  CompletableFuture<Void> leaveIsr(Uuid topicId, int partition);

  /**
   * Takes this broker's replica out of the in-sync set, and its leadership away, because it can
   * store no more. It stays eligible to lead. Refused unless another member is running.
   */
  CompletableFuture<Void> stepAside(Uuid topicId, int partition);

  /** Binds later leaders to a deletion. Refused once its leader epoch is over. */
  CompletableFuture<Void> noteDeletion(Uuid topicId, int partition, RecordDeletion deletion);

  /**
   * Has all replicas of a partition elect a leader, in an epoch after that of this broker's log.
   */
  CompletableFuture<Void> raiseLeaderEpoch(Uuid topicId, int partition, int logEpoch);

  /** Says that this broker has acted on its discards up to a version of the image. */
  CompletableFuture<Void> confirmDiscards(long version);
}
