package io.penstock.broker.group;

import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.TopicInfo;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.coordinator.common.runtime.CoordinatorMetadataDelta;
import org.apache.kafka.coordinator.common.runtime.CoordinatorMetadataImage;

/** The cluster's topics as Kafka's coordinator sees them. It copies nothing until it is asked. */
record TopicsView(ClusterImage cluster) implements CoordinatorMetadataImage {
  /** What happened to the topics of an image. */
  record Changes(
      TopicsView image,
      Collection<Uuid> createdTopicIds,
      Collection<Uuid> changedTopicIds,
      Set<Uuid> deletedTopicIds)
      implements CoordinatorMetadataDelta {
    boolean isEmpty() {
      return changedTopicIds.isEmpty() && deletedTopicIds.isEmpty();
    }
  }

  private record Topic(ClusterImage cluster, TopicInfo topic) implements TopicMetadata {
    @Override
    public String name() {
      return topic.name();
    }

    @Override
    public Uuid id() {
      return topic.id();
    }

    @Override
    public int partitionCount() {
      return topic.partitions().size();
    }

    @Override
    public List<String> partitionRacks(int index) {
      PartitionInfo partition = topic.partition(index);
      List<String> racks = new ArrayList<>(); // Kafka sorts it.
      for (int id : partition == null ? List.<Integer>of() : partition.replicas()) {
        BrokerInfo broker = cluster.broker(id);
        if (broker != null && broker.rack() != null) {
          racks.add(broker.rack());
        }
      }
      return racks;
    }
  }

  Changes changesTo(ClusterImage next) {
    List<Uuid> changed = next.topicsNotSharedWith(cluster).stream().map(TopicInfo::id).toList();
    return new Changes(
        this,
        changed.stream().filter(id -> cluster.topic(id) == null).toList(),
        changed,
        cluster.topicsNotSharedWith(next).stream()
            .map(TopicInfo::id)
            .filter(id -> next.topic(id) == null)
            .collect(Collectors.toSet()));
  }

  @Override
  public Set<Uuid> topicIds() {
    return cluster.topics().stream().map(TopicInfo::id).collect(Collectors.toSet());
  }

  @Override
  public Set<String> topicNames() {
    return cluster.topics().stream().map(TopicInfo::name).collect(Collectors.toSet());
  }

  @Override
  public Optional<TopicMetadata> topicMetadata(String name) {
    return Optional.ofNullable(cluster.topic(name)).map(topic -> new Topic(cluster, topic));
  }

  @Override
  public Optional<TopicMetadata> topicMetadata(Uuid id) {
    return Optional.ofNullable(cluster.topic(id)).map(topic -> new Topic(cluster, topic));
  }

  @Override
  public CoordinatorMetadataDelta emptyDelta() {
    return new Changes(this, List.of(), List.of(), Set.of());
  }

  @Override
  public long version() {
    return cluster.version();
  }

  @Override
  public boolean isEmpty() {
    return false;
  }
}
