package io.penstock.broker.api;

import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.network.Connection;
import io.penstock.broker.partition.Partition;
import io.penstock.broker.partition.Partitions;
import io.penstock.broker.security.Authorizer;
import java.util.Optional;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.protocol.Errors;

/** Finds the partition that a request names, if the connection may use it. */
public record PartitionAccess(MetadataView metadata, Partitions partitions, Authorizer authorizer) {

  /** A topic by its name. Permission comes first, so that a refusal does not say what exists. */
  TopicInfo topic(Connection connection, AclOperation operation, String name) {
    require(connection, operation, name);
    TopicInfo topic = metadata.image().topic(name);
    if (topic == null) {
      throw Errors.UNKNOWN_TOPIC_OR_PARTITION.exception();
    }
    return topic;
  }

  /** A topic by its id or, in versions that send none, by its name. */
  public TopicInfo topic(
      Connection connection, AclOperation operation, boolean byId, Uuid id, String name) {
    if (!byId) {
      return topic(connection, operation, name);
    }
    TopicInfo topic = metadata.image().topic(id);
    if (topic == null) {
      throw Errors.UNKNOWN_TOPIC_ID.exception();
    }
    require(connection, operation, topic.name());
    return topic;
  }

  public Partition partition(TopicInfo topic, int index) {
    return partitions.get(topic.id(), index);
  }

  Partition partition(Connection connection, AclOperation operation, String topic, int index) {
    return partition(topic(connection, operation, topic), index);
  }

  /** Where a client that was refused with this error should go instead, if that is known. */
  public Optional<LeaderHint> hint(Connection connection, Errors error, Uuid topicId, int index) {
    if (error != Errors.NOT_LEADER_OR_FOLLOWER && error != Errors.FENCED_LEADER_EPOCH) {
      return Optional.empty();
    }
    var view = AdvertisedCluster.of(metadata, connection);
    PartitionInfo info = view.image().partition(topicId, index);
    return info == null
        ? Optional.empty()
        : view.liveNode(info.leader()).map(node -> new LeaderHint(node, info.leaderEpoch()));
  }

  public record LeaderHint(Node node, int leaderEpoch) {}

  void require(Connection connection, AclOperation operation, String topic) {
    // Followers hold this one right in place of rights to each topic.
    boolean allowed =
        operation == AclOperation.CLUSTER_ACTION
            ? authorizer.authorizeCluster(connection, operation)
            : authorizer.authorizeTopic(connection, operation, topic);
    if (!allowed) {
      throw Errors.TOPIC_AUTHORIZATION_FAILED.exception();
    }
  }

  /** The right to ask of a request that both followers and consumers send. */
  AclOperation describing(Connection connection) {
    return authorizer.authorizeCluster(connection, AclOperation.CLUSTER_ACTION)
        ? AclOperation.CLUSTER_ACTION
        : AclOperation.DESCRIBE;
  }
}
