package io.penstock.broker.metadata;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclBinding;
import org.jspecify.annotations.Nullable;
import org.pcollections.PMap;
import org.pcollections.PSortedMap;

/**
 * Applies records to an image, checking epochs and copying only the parts that they touch. What
 * grows with the number of topics is in persistent maps, or creating thousands would take quadratic
 * time.
 */
final class ImageBuilder {
  private final ClusterImage base;
  private final Map<Uuid, List<PartitionInfo>> changedPartitions = new HashMap<>();
  private int level;
  private long revision;
  private PMap<Discard, Long> discards;
  private long nextProducerId;
  private @Nullable SortedMap<Integer, BrokerInfo> brokers;
  private PSortedMap<String, TopicInfo> topics;
  private PMap<Uuid, String> topicNames;
  private @Nullable Set<AclBinding> acls;
  private @Nullable Map<ScramCredential.Key, ScramCredential> credentials;
  private PMap<String, Map<String, String>> groupConfigs;
  private PMap<Integer, Map<String, String>> brokerConfigs;
  private PMap<QuotaEntity, Map<String, Double>> quotas;

  ImageBuilder(ClusterImage base) {
    this.base = base;
    this.level = base.level();
    this.revision = base.revision();
    this.discards = base.discards;
    this.topics = base.topicsByName;
    this.topicNames = base.topicNames;
    this.nextProducerId = base.nextProducerId();
    this.groupConfigs = base.groupConfigs;
    this.brokerConfigs = base.brokerConfigs;
    this.quotas = base.quotas;
  }

  void apply(MetadataRecord record) {
    switch (record) {
      case MetadataRecord.Level(int next) -> {
        check(next >= level, record);
        level = next;
      }
      case MetadataRecord.PutBroker(BrokerInfo broker) -> {
        BrokerInfo old = brokers().put(broker.id(), broker);
        check(old == null || old.epoch() <= broker.epoch(), record);
      }
      case MetadataRecord.RemoveBroker(int id) -> {
        brokers().remove(id);
        brokerConfigs = brokerConfigs.minus(id);
        removeDiscards(id, Long.MAX_VALUE);
      }
      case MetadataRecord.PutDiscard(Discard discard, long at) ->
          discards = discards.plus(discard, at);
      case MetadataRecord.RemoveDiscards(int id, long upTo) -> removeDiscards(id, upTo);
      case MetadataRecord.Revision(long next) -> revision = next;
      case MetadataRecord.PutTopic put -> putTopic(put);
      case MetadataRecord.RemoveTopic(Uuid id) -> {
        for (PartitionInfo partition : changedPartitions.getOrDefault(id, topic(id).partitions())) {
          noteReplicas(id, partition, List.of());
        }
        topics = topics.minus(topic(id).name());
        topicNames = topicNames.minus(id);
        changedPartitions.remove(id);
      }
      case MetadataRecord.PutPartition put -> putPartition(put);
      case MetadataRecord.ProducerIds(long next) -> {
        check(next >= nextProducerId, record);
        nextProducerId = next;
      }
      case MetadataRecord.PutAcl(AclBinding acl) -> acls().add(acl);
      case MetadataRecord.RemoveAcl(AclBinding acl) -> acls().remove(acl);
      case MetadataRecord.PutCredential(ScramCredential value) ->
          credentials().put(value.key(), value);
      case MetadataRecord.RemoveCredential(ScramCredential.Key key) -> credentials().remove(key);
      case MetadataRecord.PutQuotas(QuotaEntity entity, Map<String, Double> rates) ->
          quotas = rates.isEmpty() ? quotas.minus(entity) : quotas.plus(entity, Map.copyOf(rates));
      case MetadataRecord.PutBrokerConfigs(int id, Map<String, String> configs) -> {
        // They hold topics' defaults, and a former retention must not run.
        revise();
        brokerConfigs =
            configs.isEmpty()
                ? brokerConfigs.minus(id)
                : brokerConfigs.plus(id, Map.copyOf(configs));
      }
      case MetadataRecord.PutGroupConfigs(String id, Map<String, String> configs) ->
          groupConfigs =
              configs.isEmpty()
                  ? groupConfigs.minus(id)
                  : groupConfigs.plus(id, Map.copyOf(configs));
    }
  }

  ClusterImage build(long version) {
    changedPartitions.forEach(
        (id, partitions) -> {
          TopicInfo topic = topic(id);
          topics =
              topics.plus(
                  topic.name(), new TopicInfo(topic.name(), id, topic.configs(), partitions));
        });
    return new ClusterImage(
        version,
        level,
        revision,
        discards,
        Objects.requireNonNullElse(brokers, base.brokers),
        topics,
        topicNames,
        nextProducerId,
        Objects.requireNonNullElse(acls, base.acls),
        Objects.requireNonNullElse(credentials, base.credentials),
        brokerConfigs,
        quotas,
        groupConfigs);
  }

  private void putTopic(MetadataRecord.PutTopic put) {
    TopicInfo old = topics.get(put.name());
    check(old == null ? !topicNames.containsKey(put.id()) : old.id().equals(put.id()), put);
    topicNames = topicNames.plus(put.id(), put.name());
    if (old != null && !old.configs().equals(put.configs())) {
      revise();
    }
    List<PartitionInfo> partitions = old == null ? List.of() : old.partitions();
    topics =
        topics.plus(put.name(), new TopicInfo(put.name(), put.id(), put.configs(), partitions));
  }

  private void putPartition(MetadataRecord.PutPartition put) {
    List<PartitionInfo> partitions =
        changedPartitions.computeIfAbsent(
            put.topicId(), id -> new ArrayList<>(topic(id).partitions()));
    PartitionInfo next = put.partition();
    check(next.index() >= 0 && next.index() <= partitions.size(), put);
    check(next.replicas().containsAll(next.isr()), put);
    check(!next.hasLeader() || next.isr().contains(next.leader()), put);
    if (next.index() == partitions.size()) {
      partitions.add(next);
      return;
    }
    PartitionInfo old = partitions.set(next.index(), next);
    check(next.partitionEpoch() == old.partitionEpoch() + 1, put);
    check(next.leaderEpoch() >= old.leaderEpoch() + (next.leader() == old.leader() ? 0 : 1), put);
    if (!old.replicas().equals(next.replicas())) {
      revise();
      noteReplicas(put.topicId(), old, next.replicas());
    }
  }

  /** A snapshot of the first level could hold neither a revision nor a discard. */
  private void revise() {
    if (level >= MetadataLevel.SECOND) {
      revision++;
    }
  }

  private void noteReplicas(Uuid topicId, PartitionInfo old, List<Integer> replicas) {
    if (level >= MetadataLevel.SECOND) {
      for (int id : old.replicas()) {
        discards = discards.plus(new Discard(id, topicId, old.index()), base.version() + 1);
      }
      for (int id : replicas) {
        discards = discards.minus(new Discard(id, topicId, old.index()));
      }
    }
  }

  private void removeDiscards(int brokerId, long upToVersion) {
    for (Map.Entry<Discard, Long> entry : discards.entrySet()) {
      if (entry.getKey().brokerId() == brokerId && entry.getValue() <= upToVersion) {
        discards = discards.minus(entry.getKey());
      }
    }
  }

  private TopicInfo topic(Uuid id) {
    String name = topicNames.get(id);
    TopicInfo topic = name == null ? null : topics.get(name);
    if (topic == null) {
      throw new IllegalStateException("No topic has id " + id + " at version " + base.version());
    }
    return topic;
  }

  private void check(boolean follows, MetadataRecord record) {
    if (!follows) {
      throw new IllegalStateException(record + " does not follow from version " + base.version());
    }
  }

  private SortedMap<Integer, BrokerInfo> brokers() {
    if (brokers == null) {
      brokers = new TreeMap<>(base.brokers);
    }
    return brokers;
  }

  private Set<AclBinding> acls() {
    if (acls == null) {
      acls = new LinkedHashSet<>(base.acls);
    }
    return acls;
  }

  private Map<ScramCredential.Key, ScramCredential> credentials() {
    if (credentials == null) {
      credentials = new LinkedHashMap<>(base.credentials);
    }
    return credentials;
  }
}
