package io.penstock.client.cluster;

import io.penstock.link.wire.ErrorCodes;
import io.penstock.link.wire.MetadataApi.Partition;
import io.penstock.link.wire.MetadataApi.Reply;
import io.penstock.link.wire.MetadataApi.Topic;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/** The brokers and the watched topics at one moment. Immutable: a change makes another instance. */
public final class ClusterView {
  static final ClusterView EMPTY = new ClusterView(new Reply("", Map.of(), Map.of()), null);

  private final Reply state;
  private final @Nullable KafkaException failure;
  private final Map<String, List<PartitionInfo>> described = new ConcurrentHashMap<>();

  private ClusterView(Reply state, @Nullable KafkaException failure) {
    this.state = state;
    this.failure = failure;
  }

  /** What one reply says. */
  public static ClusterView of(Reply reply) {
    return new ClusterView(reply, null);
  }

  /** Takes in a reply. One from a broker that lags never turns a leader epoch back. */
  ClusterView updatedWith(Reply reply) {
    Map<String, Topic> topics = new HashMap<>(reply.topics());
    topics.replaceAll((name, topic) -> merge(state.topics().get(name), topic));
    Reply merged = new Reply(reply.clusterId(), reply.brokers(), topics);
    return failure == null && merged.equals(state) ? this : new ClusterView(merged, null);
  }

  ClusterView failedWith(KafkaException cause) {
    return new ClusterView(state, cause);
  }

  private static Topic merge(@Nullable Topic old, Topic fresh) {
    if (old == null || fresh.errorCode() != ErrorCodes.NONE || !old.id().equals(fresh.id())) {
      return fresh;
    }
    List<Partition> partitions = new ArrayList<>(fresh.partitions());
    for (Partition known : old.partitions()) {
      if (known.index() >= partitions.size()) {
        partitions.add(known);
      } else if (known.leaderEpoch() > partitions.get(known.index()).leaderEpoch()) {
        partitions.set(known.index(), known);
      }
    }
    return new Topic(fresh.name(), fresh.errorCode(), fresh.id(), partitions);
  }

  /** Empty until a broker has answered. */
  public String clusterId() {
    return state.clusterId();
  }

  public Collection<Node> brokers() {
    return state.brokers().values();
  }

  public Set<String> topics() {
    return state.topics().keySet();
  }

  /** Null until a broker has been asked about the topic. */
  public @Nullable Topic topic(String name) {
    return state.topics().get(name);
  }

  /** Zero unless the topic is known to exist. */
  public int partitionCount(String name) {
    Topic topic = topic(name);
    return topic == null ? 0 : topic.partitions().size();
  }

  /** Whether a broker has said that the topic does not exist. */
  public boolean isMissing(String name) {
    Topic topic = topic(name);
    return topic != null && topic.errorCode() == ErrorCodes.UNKNOWN_TOPIC_OR_PARTITION;
  }

  /** Whether a broker has said that the topic does not exist, or has fewer partitions. */
  public boolean isMissing(TopicPartition name) {
    int count = partitionCount(name.topic());
    return count == 0 ? isMissing(name.topic()) : name.partition() >= count;
  }

  /** Whether a broker has said that no topic has this name, or that one with another id has. */
  public boolean denies(String name, Uuid id) {
    Topic topic = topic(name);
    return isMissing(name)
        || (topic != null && topic.errorCode() == ErrorCodes.NONE && !topic.id().equals(id));
  }

  /** Whether a topic has gone, been replaced or changed its size since an earlier view. */
  public boolean isReshapedSince(ClusterView earlier) {
    for (Topic topic : state.topics().values()) {
      Topic old = earlier.topic(topic.name());
      if (old == null
          ? isMissing(topic.name())
          : !old.id().equals(topic.id()) || old.partitions().size() != topic.partitions().size()) {
        return true;
      }
    }
    return false;
  }

  /** What makes a topic unusable and would not pass with time: a refusal, or a bad name. */
  public @Nullable KafkaException refusal(String name) {
    if (failure != null) {
      return failure;
    }
    Topic topic = topic(name);
    if (topic == null || topic.errorCode() == ErrorCodes.NONE) {
      return null;
    }
    KafkaException error = ErrorCodes.forTopic(topic.errorCode(), name);
    return error instanceof RetriableException ? null : error;
  }

  /** Null while the partition is unknown or has no leader. */
  public @Nullable Leader leader(TopicPartition name) {
    Topic topic = topic(name.topic());
    if (topic == null || name.partition() < 0 || name.partition() >= topic.partitions().size()) {
      return null;
    }
    Partition partition = topic.partitions().get(name.partition());
    Node broker = state.brokers().get(partition.leaderId());
    return broker == null
        ? null
        : new Leader(broker, topic.id(), partition.leaderEpoch(), partition.replicas().size() > 1);
  }

  /** The running followers that are in sync; none unless this view is of that leader's term. */
  public List<Node> inSyncFollowers(TopicPartition name, Leader leader) {
    Topic topic = topic(name.topic());
    Leader named = leader(name);
    if (topic == null || named == null || !named.isSameTerm(leader)) {
      return List.of();
    }
    return topic.partitions().get(name.partition()).inSync().stream()
        .filter(id -> id != leader.broker().id() && state.brokers().containsKey(id))
        .sorted()
        .map(state.brokers()::get)
        .toList();
  }

  /** A topic's partitions in Kafka's terms; none unless it is known to exist. */
  public List<PartitionInfo> partitions(String name) {
    Topic topic = topic(name);
    return topic == null ? List.of() : described.computeIfAbsent(name, known -> describe(topic));
  }

  private List<PartitionInfo> describe(Topic topic) {
    return topic.partitions().stream()
        .map(
            partition ->
                new PartitionInfo(
                    topic.name(),
                    partition.index(),
                    state.brokers().get(partition.leaderId()),
                    nodes(partition.replicas()),
                    nodes(partition.inSync()),
                    nodes(partition.offline())))
        .toList();
  }

  /** The whole view in Kafka's terms, for a custom partitioner. */
  public Cluster toCluster() {
    List<PartitionInfo> all =
        state.topics().keySet().stream().flatMap(name -> partitions(name).stream()).toList();
    return new Cluster(clusterId(), brokers(), all, Set.of(), Set.of());
  }

  private Node[] nodes(List<Integer> ids) {
    return ids.stream()
        .map(id -> state.brokers().getOrDefault(id, new Node(id, "", -1)))
        .toArray(Node[]::new);
  }
}
