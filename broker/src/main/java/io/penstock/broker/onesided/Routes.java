package io.penstock.broker.onesided;

import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.network.Connection;
import io.penstock.broker.onesided.OneSidedService.Dependencies;
import io.penstock.broker.partition.Partition;
import io.penstock.protocol.Words;
import io.penstock.protocol.ring.Frame;
import java.util.Set;
import org.agrona.collections.Long2ObjectHashMap;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.ClusterAuthorizationException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicIdException;

/**
 * Finds the partition of a ring's frame, with the checks that Produce would make. Answers are kept
 * until the metadata changes, ACLs included, so the usual frame costs one look-up and no garbage.
 */
final class Routes {
  private final Connection connection;
  private final Dependencies broker;
  private final Long2ObjectHashMap<Partition> batches = new Long2ObjectHashMap<>();
  private final Long2ObjectHashMap<Partition> reports = new Long2ObjectHashMap<>();
  private ClusterImage image = ClusterImage.EMPTY;

  Routes(Connection connection, Dependencies broker) {
    this.connection = connection;
    this.broker = broker;
  }

  /** The frame's partition, or Kafka's exception for why the connection may not use it. */
  Partition of(Frame frame) {
    ClusterImage current = broker.metadata().image();
    if (current.version() != image.version()) {
      image = current;
      batches.clear();
      reports.clear();
    }
    Long2ObjectHashMap<Partition> known = frame.isBatch() ? batches : reports;
    long key = Words.mix(frame.topicIdHigh() ^ frame.topicIdLow(), frame.partition());
    Partition partition = known.get(key);
    if (partition == null || !partition.isOnline() || !addresses(frame, partition)) {
      partition = resolve(frame);
      known.put(key, partition);
    }
    return partition;
  }

  private Partition resolve(Frame frame) {
    var topicId = new Uuid(frame.topicIdHigh(), frame.topicIdLow());
    TopicInfo topic = image.topic(topicId);
    if (topic == null) {
      throw new UnknownTopicIdException("The broker knows no topic with id " + topicId);
    }
    if (!frame.isBatch()) {
      if (!broker.authorizer().authorizeCluster(connection, AclOperation.CLUSTER_ACTION)) {
        throw new ClusterAuthorizationException("Only a broker may report progress");
      }
    } else if (!broker.authorizer().authorizeTopic(connection, AclOperation.WRITE, topic.name())) {
      throw new TopicAuthorizationException(Set.of(topic.name()));
    } else if (topic.isInternal()) {
      throw new InvalidTopicException("Only the broker writes to " + topic.name());
    }
    return broker.partitions().get(topicId, frame.partition());
  }

  private static boolean addresses(Frame frame, Partition partition) {
    return partition.topicId().getMostSignificantBits() == frame.topicIdHigh()
        && partition.topicId().getLeastSignificantBits() == frame.topicIdLow()
        && partition.topicPartition().partition() == frame.partition();
  }
}
