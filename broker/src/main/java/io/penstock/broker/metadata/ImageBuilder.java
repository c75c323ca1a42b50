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

/** Applies records to an image, checking epochs and copying only the parts that they touch. */
final class ImageBuilder {
  private final ClusterImage base;
  private final Map<Uuid, List<PartitionInfo>> changedPartitions = new HashMap<>();
  private int level;
  private long revision;
  private @Nullable Map<Discard, Long> discards;
  private long nextProducerId;
  private @Nullable SortedMap<Integer, BrokerInfo> brokers;
  private @Nullable SortedMap<String, TopicInfo> topics;
  private @Nullable Map<Uuid, String> topicNames;
  private @Nullable Set<AclBinding> acls;
  private @Nullable Map<ScramCredential.Key, ScramCredential> credentials;

  ImageBuilder(ClusterImage base) {
    this.base = base;
    this.level = base.level();
    this.revision = base.revision();
    this.nextProducerId = base.nextProducerId();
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
        removeDiscards(id, Long.MAX_VALUE);
      }
      case MetadataRecord.PutDiscard(Discard discard, long at) -> discards().put(discard, at);
      case MetadataRecord.RemoveDiscards(int id, long upTo) -> removeDiscards(id, upTo);
      case MetadataRecord.Revision(long next) -> revision = next;
      case MetadataRecord.PutTopic put -> putTopic(put);
      case MetadataRecord.RemoveTopic(Uuid id) -> {
        for (PartitionInfo partition : changedPartitions.getOrDefault(id, topic(id).partitions())) {
          noteReplicas(id, partition, List.of());
        }
        topics().remove(topic(id).name());
        topicNames().remove(id);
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
    }
  }

  ClusterImage build(long version) {
    changedPartitions.forEach(
        (id, partitions) -> {
          TopicInfo topic = topic(id);
          topics().put(topic.name(), new TopicInfo(topic.name(), id, topic.configs(), partitions));
        });
    return new ClusterImage(
        version,
        level,
        revision,
        Objects.requireNonNullElse(discards, base.discards),
        Objects.requireNonNullElse(brokers, base.brokers),
        Objects.requireNonNullElse(topics, base.topicsByName),
        Objects.requireNonNullElse(topicNames, base.topicNames),
        nextProducerId,
        Objects.requireNonNullElse(acls, base.acls),
        Objects.requireNonNullElse(credentials, base.credentials));
  }

  private void putTopic(MetadataRecord.PutTopic put) {
    TopicInfo old = topics().get(put.name());
    check(
        old == null ? topicNames().put(put.id(), put.name()) == null : old.id().equals(put.id()),
        put);
    if (old != null && !old.configs().equals(put.configs())) {
      revise();
    }
    List<PartitionInfo> partitions = old == null ? List.of() : old.partitions();
    topics().put(put.name(), new TopicInfo(put.name(), put.id(), put.configs(), partitions));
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
        discards().put(new Discard(id, topicId, old.index()), base.version() + 1);
      }
      replicas.forEach(id -> discards().remove(new Discard(id, topicId, old.index())));
    }
  }

  private void removeDiscards(int brokerId, long upToVersion) {
    discards()
        .entrySet()
        .removeIf(e -> e.getKey().brokerId() == brokerId && e.getValue() <= upToVersion);
  }

  private Map<Discard, Long> discards() {
    if (discards == null) {
      discards = new LinkedHashMap<>(base.discards);
    }
    return discards;
  }

  private TopicInfo topic(Uuid id) {
    String name = Objects.requireNonNullElse(topicNames, base.topicNames).get(id);
    TopicInfo topic = name == null ? null : topics().get(name);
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

  private SortedMap<String, TopicInfo> topics() {
    if (topics == null) {
      topics = new TreeMap<>(base.topicsByName);
    }
    return topics;
  }

  private Map<Uuid, String> topicNames() {
    if (topicNames == null) {
      topicNames = new HashMap<>(base.topicNames);
    }
    return topicNames;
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
