package io.penstock.broker.api;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.network.ApiHandler;
import io.penstock.broker.network.Request;
import io.penstock.broker.security.Authorizer;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.internals.Topic;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData;
import org.apache.kafka.common.message.DescribeTopicPartitionsResponseData;
import org.apache.kafka.common.message.DescribeTopicPartitionsResponseData.DescribeTopicPartitionsResponsePartition;
import org.apache.kafka.common.message.DescribeTopicPartitionsResponseData.DescribeTopicPartitionsResponseTopic;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.resource.ResourceType;

/** Describes topics a page of partitions at a time. */
final class DescribeTopicPartitionsHandler
    implements ApiHandler<DescribeTopicPartitionsRequestData> {
  private static final int MAX_PAGE_PARTITIONS = 2000;

  private final MetadataView metadata;
  private final Authorizer authorizer;

  DescribeTopicPartitionsHandler(MetadataView metadata, Authorizer authorizer) {
    this.metadata = metadata;
    this.authorizer = authorizer;
  }

  @Override
  public CompletableFuture<DescribeTopicPartitionsResponseData> handle(
      Request<DescribeTopicPartitionsRequestData> request) {
    AdvertisedCluster view = AdvertisedCluster.of(metadata, request);
    var cursor = request.body().cursor();
    var response = new DescribeTopicPartitionsResponseData();
    int room = Math.clamp(request.body().responsePartitionLimit(), 1, MAX_PAGE_PARTITIONS);
    for (String name : namesFromCursor(request, view.image())) {
      TopicInfo topic = view.image().topic(name);
      var result = new DescribeTopicPartitionsResponseTopic().setName(name);
      if (room == 0) {
        response.setNextCursor(cursorAt(name, 0));
        break;
      }
      response.topics().add(result);
      if (!mayDescribe(request, name)) {
        result.setErrorCode(Errors.TOPIC_AUTHORIZATION_FAILED.code());
      } else if (topic == null) {
        Errors error =
            Topic.isValid(name)
                ? Errors.UNKNOWN_TOPIC_OR_PARTITION
                : Errors.INVALID_TOPIC_EXCEPTION;
        result.setErrorCode(error.code());
      } else {
        int count = topic.partitions().size();
        boolean resumes = cursor != null && cursor.topicName().equals(name);
        int from = resumes ? Math.min(cursor.partitionIndex(), count) : 0;
        int to = Math.min(count, from + room);
        room -= to - from;
        result
            .setTopicId(topic.id())
            .setIsInternal(topic.isInternal())
            .setPartitions(
                topic.partitions().subList(from, to).stream().map(p -> describe(view, p)).toList())
            .setTopicAuthorizedOperations(
                authorizer.authorizedOperations(request.connection(), ResourceType.TOPIC, name));
        if (to < count) {
          response.setNextCursor(cursorAt(name, to));
          break;
        }
      }
    }
    return completedFuture(response);
  }

  private NavigableSet<String> namesFromCursor(
      Request<DescribeTopicPartitionsRequestData> request, ClusterImage image) {
    NavigableSet<String> names = new TreeSet<>();
    request.body().topics().forEach(topic -> names.add(topic.name()));
    var cursor = request.body().cursor();
    if (cursor != null
        && (cursor.partitionIndex() < 0
            || !(names.isEmpty() || names.contains(cursor.topicName())))) {
      throw new InvalidRequestException("The cursor is not within the requested topics");
    }
    if (names.isEmpty()) {
      image.topics().stream()
          .map(TopicInfo::name)
          .filter(name -> mayDescribe(request, name))
          .forEach(names::add);
    }
    return cursor == null ? names : names.tailSet(cursor.topicName(), true);
  }

  private boolean mayDescribe(Request<?> request, String name) {
    return authorizer.authorizeTopic(request.connection(), AclOperation.DESCRIBE, name);
  }

  private static DescribeTopicPartitionsResponseData.Cursor cursorAt(String topic, int partition) {
    return new DescribeTopicPartitionsResponseData.Cursor()
        .setTopicName(topic)
        .setPartitionIndex(partition);
  }

  private static DescribeTopicPartitionsResponsePartition describe(
      AdvertisedCluster view, PartitionInfo partition) {
    return new DescribeTopicPartitionsResponsePartition()
        .setPartitionIndex(partition.index())
        .setLeaderId(view.leaderOf(partition))
        .setLeaderEpoch(partition.leaderEpoch())
        .setReplicaNodes(partition.replicas())
        .setIsrNodes(partition.isr())
        .setEligibleLeaderReplicas(partition.eligibility().eligible())
        .setLastKnownElr(partition.eligibility().lastKnown())
        .setOfflineReplicas(view.offlineReplicas(partition));
  }
}
