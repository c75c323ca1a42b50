package io.penstock.broker.metadata;

import java.util.Map;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclBinding;

/** One change to the {@link ClusterImage}. Its components, in order, are its stored bytes. */
public sealed interface MetadataRecord {
  /** Raises the {@link MetadataLevel}. */
  record Level(int level) implements MetadataRecord {}

  /** Registers a broker, or changes its state. */
  record PutBroker(BrokerInfo broker) implements MetadataRecord {}

  /** Forgets a broker. */
  record RemoveBroker(int id) implements MetadataRecord {}

  /** Creates a topic with no partitions yet, or replaces its configs. */
  record PutTopic(Uuid id, String name, Map<String, String> configs) implements MetadataRecord {}

  /** Deletes a topic and its partitions. */
  record RemoveTopic(Uuid id) implements MetadataRecord {}

  /** Adds a topic's next partition, or replaces one with its next partition epoch. */
  record PutPartition(Uuid topicId, PartitionInfo partition) implements MetadataRecord {}

  /** Carries a discard into a snapshot. In the log, the deletion or move itself implies it. */
  record PutDiscard(Discard discard, long version) implements MetadataRecord {}

  /** Forgets a broker's discards up to a version of the image. */
  record RemoveDiscards(int brokerId, long version) implements MetadataRecord {}

  /** Carries {@link ClusterImage#revision} into a snapshot. */
  record Revision(long revision) implements MetadataRecord {}

  /** Marks every producer id below {@code next} as handed out. */
  record ProducerIds(long next) implements MetadataRecord {}

  /** Replaces a group's configs. With none, the group is forgotten. */
  record PutGroupConfigs(String groupId, Map<String, String> configs) implements MetadataRecord {}

  /** Replaces an entity's quotas. With none, the entity is forgotten. */
  record PutQuotas(QuotaEntity entity, Map<String, Double> rates) implements MetadataRecord {}

  /** Replaces the live settings of a broker, or of {@link BrokerAdmin#EVERY_BROKER}. */
  record PutBrokerConfigs(int brokerId, Map<String, String> configs) implements MetadataRecord {
    /** Names no value, since some are secrets. */
    @Override
    public String toString() {
      return "PutBrokerConfigs[brokerId=" + brokerId + ", configs=" + configs.keySet() + "]";
    }
  }

  /** Adds an ACL. */
  record PutAcl(AclBinding acl) implements MetadataRecord {}

  /** Removes an ACL. */
  record RemoveAcl(AclBinding acl) implements MetadataRecord {}

  /** Adds or replaces a credential. */
  record PutCredential(ScramCredential credential) implements MetadataRecord {}

  /** Removes a credential. */
  record RemoveCredential(ScramCredential.Key key) implements MetadataRecord {}
}
