package io.penstock.broker.metadata;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.errors.EligibleLeadersNotAvailableException;
import org.apache.kafka.common.errors.TimeoutException;

/**
 * A broker's view of the cluster, and its way to change it. No method blocks.
 *
 * <p>A future completes, normally or with a refusal, once this broker's image and listeners are at
 * least as new as the decision. Refusals are Kafka's exceptions. After a {@link TimeoutException}
 * the change may still happen. Futures complete on the service's threads, which must not be held
 * up.
 */
public interface MetadataService {
  int brokerId();

  /** The epoch of this run of the broker. */
  long brokerEpoch();

  String clusterId();

  /** The broker that leads the metadata quorum, or -1 if none is known. */
  int controllerId();

  /** The latest image, which is never older than this broker's registration. */
  ClusterImage image();

  /** This broker's defaults for topic configs. */
  TopicDefaults topicDefaults();

  /** Gives the listener the current image before returning, and then each later one. */
  void addListener(MetadataListener listener);

  /**
   * Whether the cluster cannot yet have given up on this broker for its silence. Without the lease
   * a leader may be stale, and must not act as one. Cheap enough for a hot path.
   *
   * @param nowNs a reading of {@link System#nanoTime}
   */
  default boolean holdsLease(long nowNs) {
    return leaseRemainingNs(nowNs) > 0;
  }

  /** How long the lease lasts unless it is renewed; zero or less if it has ended. */
  long leaseRemainingNs(long nowNs);

  /** Runs the listener whenever the lease is regained, and shortly after it ends. */
  void addLeaseListener(Runnable listener);

  /**
   * Creates a topic, or with {@code validateOnly} says what it would be. The offsets topic, if its
   * replication factor is left to the default, gets a replica for each voter, up to three.
   */
  CompletableFuture<TopicInfo> createTopic(TopicSpec spec, boolean validateOnly);

  CompletableFuture<Void> deleteTopic(Uuid topicId);

  /**
   * Grows a topic to {@code count} partitions.
   *
   * @param assignments the replicas of each new partition, or empty to let the cluster choose
   */
  CompletableFuture<Void> addPartitions(
      String topic, int count, List<List<Integer>> assignments, boolean validateOnly);

  /** Changes some of a topic's configs, as IncrementalAlterConfigs does. */
  CompletableFuture<Void> alterConfigs(
      String topic, List<AlterConfigOp> changes, boolean validateOnly);

  /** Replaces all of a topic's configs, as AlterConfigs does. */
  CompletableFuture<Void> replaceConfigs(
      String topic, Map<String, String> configs, boolean validateOnly);

  /** Reserves the next block of ids that begins no lower than {@code atLeast}. */
  CompletableFuture<ProducerIdBlock> allocateProducerIds(long atLeast);

  /** Says that this broker has acted on its discards up to a version of the image. */
  CompletableFuture<Void> confirmDiscards(long version);

  /**
   * Has all replicas of a partition elect a leader, in an epoch after that of this broker's log.
   */
  CompletableFuture<Void> raiseLeaderEpoch(Uuid topicId, int partition, int logEpoch);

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
   * Moves leadership to the preferred replica. An unclean election, which may lose acknowledged
   * records, instead gives a partition that has no leader to the best log among its live replicas.
   */
  CompletableFuture<Void> electLeader(TopicPartition partition, ElectionType type);

  /** Starts moving a partition to the given replicas. */
  CompletableFuture<Void> reassign(TopicPartition partition, List<Integer> replicas);

  CompletableFuture<Void> cancelReassignment(TopicPartition partition);

  /** Forgets a broker that is stopped, holds no replica and has no vote. */
  CompletableFuture<Void> unregisterBroker(int id);

  CompletableFuture<Void> createAcl(AclBinding acl);

  /** Deletes the ACLs that match, and returns them. */
  CompletableFuture<List<AclBinding>> deleteAcls(AclBindingFilter filter);

  CompletableFuture<Void> putCredential(ScramCredential credential);

  CompletableFuture<Void> deleteCredential(ScramCredential.Key key);

  CompletableFuture<QuorumStatus> describeQuorum();

  /** Gives a vote to a running broker that has none. */
  CompletableFuture<Void> addVoter(int id);

  /** Takes a broker's vote away. If it is running, it carries on without one. */
  CompletableFuture<Void> removeVoter(int id);
}
