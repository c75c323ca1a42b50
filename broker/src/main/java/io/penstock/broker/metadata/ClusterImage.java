package io.penstock.broker.metadata;

import io.penstock.broker.config.SettingLayers;
import io.penstock.broker.config.Settings;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclBinding;
import org.jspecify.annotations.Nullable;
import org.pcollections.HashTreePMap;
import org.pcollections.OrderedPMap;
import org.pcollections.PMap;
import org.pcollections.PSortedMap;
import org.pcollections.TreePMap;

/**
 * The cluster's metadata at one version. Immutable.
 *
 * <p>Whatever a change leaves alone is shared with the previous image, so {@code ==} on a {@link
 * TopicInfo} or {@link PartitionInfo} is a quick test for "unchanged".
 */
public final class ClusterImage {
  public static final ClusterImage EMPTY =
      new ClusterImage(
          0,
          MetadataLevel.FIRST,
          0,
          OrderedPMap.empty(),
          new TreeMap<>(),
          TreePMap.empty(),
          HashTreePMap.empty(),
          0,
          Set.of(),
          Map.of(),
          TreePMap.empty(),
          OrderedPMap.empty(),
          TreePMap.empty());

  private final long version;
  private final int level;
  private final long revision;
  final PMap<Discard, Long> discards;
  final SortedMap<Integer, BrokerInfo> brokers;
  final PSortedMap<String, TopicInfo> topicsByName;
  final PMap<Uuid, String> topicNames;
  private final long nextProducerId;
  final Set<AclBinding> acls;
  final Map<ScramCredential.Key, ScramCredential> credentials;
  final PMap<QuotaEntity, Map<String, Double>> quotas;
  final PMap<Integer, Map<String, String>> brokerConfigs;
  final PMap<String, Map<String, String>> groupConfigs;

  ClusterImage(
      long version,
      int level,
      long revision,
      PMap<Discard, Long> discards,
      SortedMap<Integer, BrokerInfo> brokers,
      PSortedMap<String, TopicInfo> topicsByName,
      PMap<Uuid, String> topicNames,
      long nextProducerId,
      Set<AclBinding> acls,
      Map<ScramCredential.Key, ScramCredential> credentials,
      PMap<Integer, Map<String, String>> brokerConfigs,
      PMap<QuotaEntity, Map<String, Double>> quotas,
      PMap<String, Map<String, String>> groupConfigs) {
    this.version = version;
    this.level = level;
    this.revision = revision;
    this.discards = discards;
    this.brokers = brokers;
    this.topicsByName = topicsByName;
    this.topicNames = topicNames;
    this.nextProducerId = nextProducerId;
    this.acls = acls;
    this.credentials = credentials;
    this.quotas = quotas;
    this.brokerConfigs = brokerConfigs;
    this.groupConfigs = groupConfigs;
  }

  /** How many changes led to this image. Equal versions are equal images on every broker. */
  public long version() {
    return version;
  }

  /** The {@link MetadataLevel}. It never falls. */
  public int level() {
    return level;
  }

  /**
   * How often live settings, or a topic's settings or replicas, have changed from the second level
   * on. Restarts and elections leave it alone, so they can't hide that such a change was lost.
   */
  public long revision() {
    return revision;
  }

  /** The discards that are yet to be confirmed, each with the version that brought it. */
  public Map<Discard, Long> discards() {
    return discards;
  }

  /** Every registered broker, fenced ones too, in order of id. */
  public Collection<BrokerInfo> brokers() {
    return Collections.unmodifiableCollection(brokers.values());
  }

  public @Nullable BrokerInfo broker(int id) {
    return brokers.get(id);
  }

  /** Whether the broker may be given leadership or join an in-sync set. */
  public boolean isActive(int brokerId) {
    BrokerInfo broker = brokers.get(brokerId);
    return broker != null && broker.state() == BrokerInfo.State.ACTIVE;
  }

  /** Every topic, in order of name. */
  public Collection<TopicInfo> topics() {
    return Collections.unmodifiableCollection(topicsByName.values());
  }

  public @Nullable TopicInfo topic(String name) {
    return topicsByName.get(name);
  }

  public @Nullable TopicInfo topic(Uuid id) {
    String name = topicNames.get(id);
    return name == null ? null : topicsByName.get(name);
  }

  public @Nullable PartitionInfo partition(TopicPartition partition) {
    TopicInfo topic = topic(partition.topic());
    return topic == null ? null : topic.partition(partition.partition());
  }

  public @Nullable PartitionInfo partition(Uuid topicId, int index) {
    TopicInfo topic = topic(topicId);
    return topic == null ? null : topic.partition(index);
  }

  /**
   * The topics here that another image lacks, or has in another state. It looks nothing up, and
   * costs nothing if no topic has changed.
   */
  @SuppressWarnings("ReferenceEquality") // Sharing is the question.
  public List<TopicInfo> topicsNotSharedWith(ClusterImage other) {
    List<TopicInfo> changed = new ArrayList<>();
    if (topicsByName == other.topicsByName) {
      return changed;
    }
    Iterator<TopicInfo> others = other.topicsByName.values().iterator();
    TopicInfo peer = others.hasNext() ? others.next() : null;
    for (TopicInfo topic : topicsByName.values()) {
      while (peer != null && peer != topic && peer.name().compareTo(topic.name()) < 0) {
        peer = others.hasNext() ? others.next() : null;
      }
      if (peer == topic) {
        peer = others.hasNext() ? others.next() : null;
      } else {
        changed.add(topic);
      }
    }
    return changed;
  }

  public long nextProducerId() {
    return nextProducerId;
  }

  /** Every ACL, in order of creation. */
  public Set<AclBinding> acls() {
    return Collections.unmodifiableSet(acls);
  }

  /** Whether the two images share their ACLs, which is so unless a change touched them. */
  @SuppressWarnings("ReferenceEquality") // Sharing is the question.
  public boolean sharesAclsWith(ClusterImage other) {
    return acls == other.acls;
  }

  public Map<ScramCredential.Key, ScramCredential> credentials() {
    return Collections.unmodifiableMap(credentials);
  }

  /** Clients' quotas, by Kafka's names for them. Images share it unless a change touched it. */
  public Map<QuotaEntity, Map<String, Double>> quotas() {
    return quotas;
  }

  /** What was set live on one broker, or on {@link BrokerAdmin#EVERY_BROKER}. */
  public Map<String, String> brokerConfigs(int brokerId) {
    return brokerConfigs.getOrDefault(brokerId, Map.of());
  }

  /** What this image lays over the settings that a broker started with. */
  public SettingLayers settingsOf(int brokerId, Settings file) {
    return new SettingLayers(
        file, brokerConfigs(BrokerAdmin.EVERY_BROKER), brokerConfigs(brokerId));
  }

  @SuppressWarnings("ReferenceEquality") // Sharing is the question.
  public boolean sharesQuotasWith(ClusterImage other) {
    return quotas == other.quotas;
  }

  /** What was set on single groups, by group id. Images share it unless a change touched it. */
  public Map<String, Map<String, String>> groupConfigs() {
    return groupConfigs;
  }

  /**
   * The next version.
   *
   * @throws IllegalStateException if a record does not follow from this image
   */
  public ClusterImage apply(List<? extends MetadataRecord> records) {
    ImageBuilder builder = new ImageBuilder(this);
    records.forEach(builder::apply);
    return builder.build(version + 1);
  }

  /** The records that rebuild this image from nothing. */
  public List<MetadataRecord> toRecords() {
    List<MetadataRecord> records = new ArrayList<>();
    if (level > MetadataLevel.FIRST) {
      records.add(new MetadataRecord.Level(level));
      // Before the revision, which applying them raises.
      brokerConfigs.forEach((id, own) -> records.add(new MetadataRecord.PutBrokerConfigs(id, own)));
      records.add(new MetadataRecord.Revision(revision));
      discards.forEach((discard, at) -> records.add(new MetadataRecord.PutDiscard(discard, at)));
    }
    brokers.values().forEach(broker -> records.add(new MetadataRecord.PutBroker(broker)));
    for (TopicInfo topic : topicsByName.values()) {
      records.add(new MetadataRecord.PutTopic(topic.id(), topic.name(), topic.configs()));
      for (PartitionInfo partition : topic.partitions()) {
        records.add(new MetadataRecord.PutPartition(topic.id(), partition));
      }
    }
    records.add(new MetadataRecord.ProducerIds(nextProducerId));
    acls.forEach(acl -> records.add(new MetadataRecord.PutAcl(acl)));
    credentials.values().forEach(value -> records.add(new MetadataRecord.PutCredential(value)));
    quotas.forEach((entity, rates) -> records.add(new MetadataRecord.PutQuotas(entity, rates)));
    groupConfigs.forEach((id, own) -> records.add(new MetadataRecord.PutGroupConfigs(id, own)));
    return records;
  }

  /** The reverse of {@link #toRecords}. */
  public static ClusterImage fromRecords(long version, List<? extends MetadataRecord> records) {
    ImageBuilder builder = new ImageBuilder(EMPTY);
    records.forEach(builder::apply);
    return builder.build(version);
  }
}
