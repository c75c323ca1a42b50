package io.penstock.broker.controller;

import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.IsrChange;
import io.penstock.broker.metadata.MetadataLevel;
import io.penstock.broker.metadata.MetadataRecord;
import io.penstock.broker.metadata.QuotaEntity;
import io.penstock.broker.metadata.RecordDeletion;
import io.penstock.broker.metadata.ScramCredential;
import io.penstock.broker.metadata.TopicSpec;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;

/** A request to change the metadata. Each is safe to repeat after its reply was lost. */
public sealed interface Command {
  /**
   * A broker has started. The reply is its {@link MetadataRecord.PutBroker}.
   *
   * @param broker its epoch is that of the last run if that ended cleanly, else {@link #KILLED} or
   *     {@link #UNCLEAN}
   * @param level the highest {@link MetadataLevel} that it reads
   */
  record Register(BrokerInfo broker, int level) implements Command {
    /** The last run may have lost whatever it had not flushed. */
    public static final long UNCLEAN = -1;

    /** The last run did not stop in order, but its machine has kept running. */
    public static final long KILLED = -2;

    /** From a broker of this release. */
    public Register(BrokerInfo broker) {
      this(broker, MetadataLevel.NEWEST);
    }
  }

  /** Forgets a drained broker. */
  record Unregister(int brokerId) implements Command {}

  /** The reply is the topic's records. The sender picks the id, by which a repeat is known. */
  record CreateTopic(Uuid id, TopicSpec spec, boolean validateOnly) implements Command {}

  /** Deletes a topic. */
  record DeleteTopic(Uuid id) implements Command {}

  /** Grows a topic to {@code count} partitions. */
  record AddPartitions(
      String topic, int count, List<List<Integer>> assignments, boolean validateOnly)
      implements Command {}

  /** Changes a topic's configs, starting from none if {@code replace} is set. */
  record AlterConfigs(
      String topic, boolean replace, List<AlterConfigOp> changes, boolean validateOnly)
      implements Command {}

  /** The reply is a {@link MetadataRecord.ProducerIds} that ends the block. */
  record AllocateProducerIds(int count, long atLeast) implements Command {}

  /** A broker has acted on its discards up to a version of the image. */
  record ConfirmDiscards(int brokerId, long version) implements Command {}

  /** A replica's log has a leader epoch that the metadata has yet to reach. */
  record RaiseLeaderEpoch(Uuid topicId, int partition, int logEpoch) implements Command {}

  /** A leader proposes an in-sync set. */
  record AlterIsr(int brokerId, long brokerEpoch, IsrChange change) implements Command {}

  /** A replica is damaged or offline. */
  record LeaveIsr(int brokerId, long brokerEpoch, Uuid topicId, int partition) implements Command {}

  /** A replica is whole, but can store no more. From {@link MetadataLevel#SECOND} on. */
  record StepAside(int brokerId, long brokerEpoch, Uuid topicId, int partition)
      implements Command {}

  /** A leader has served a DeleteRecords. */
  record NoteDeletion(Uuid topicId, int partition, RecordDeletion deletion) implements Command {}

  /** An operator asks for an election. */
  record ElectLeader(TopicPartition partition, ElectionType type) implements Command {}

  /** Starts moving a partition. */
  record Reassign(TopicPartition partition, List<Integer> replicas) implements Command {}

  /** Stops moving a partition. */
  record CancelReassignment(TopicPartition partition) implements Command {}

  /** Removes and then sets configs of a group. From {@link MetadataLevel#SECOND} on. */
  record AlterGroupConfigs(String groupId, Map<String, String> set, List<String> unset)
      implements Command {}

  /** Removes and then sets quotas of an entity. From {@link MetadataLevel#SECOND} on. */
  record AlterQuotas(QuotaEntity entity, Map<String, Double> set, List<String> unset)
      implements Command {}

  /** Removes and then sets live settings. From {@link MetadataLevel#SECOND} on. */
  record AlterBrokerConfigs(int brokerId, Map<String, String> set, List<String> unset)
      implements Command {
    /** Names no value, since some are secrets. */
    @Override
    public String toString() {
      return "AlterBrokerConfigs[brokerId=%d, set=%s, unset=%s]"
          .formatted(brokerId, set.keySet(), unset);
    }
  }

  /** Adds an ACL. */
  record CreateAcl(AclBinding acl) implements Command {}

  /** Removes ACLs. The reply has a {@link MetadataRecord.RemoveAcl} for each that matched. */
  record DeleteAcls(AclBindingFilter filter) implements Command {}

  /** Adds or replaces a credential. */
  record PutCredential(ScramCredential credential) implements Command {}

  /** Removes a credential. */
  record DeleteCredential(ScramCredential.Key key) implements Command {}
}
