package io.penstock.broker.api;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.penstock.broker.audit.ChangeLog;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.TopicAdmin;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.metadata.TopicSpec;
import io.penstock.broker.network.ApiHandler;
import io.penstock.broker.network.Request;
import io.penstock.broker.security.Authorizer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.internals.Topic;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataRequestData.MetadataRequestTopic;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponseBroker;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponsePartition;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponseTopic;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.resource.Resource;
import org.apache.kafka.common.resource.ResourceType;

/** Describes brokers and topics, and creates the missing topics that a client may. */
final class MetadataHandler implements ApiHandler<MetadataRequestData> {
  private static final short FIRST_VERSION_WITH_IDS = 12;
  // Clients ask again for a topic that is still unknown, so both limits only cost a retry.
  private static final int MAX_CREATIONS = 100;
  private static final long CREATION_WAIT_MS = 1000;

  private final TopicAdmin metadata;
  private final Authorizer authorizer;
  private final boolean autoCreate;

  MetadataHandler(TopicAdmin metadata, Authorizer authorizer, boolean autoCreate) {
    this.metadata = metadata;
    this.authorizer = authorizer;
    this.autoCreate = autoCreate;
  }

  @Override
  public CompletableFuture<MetadataResponseData> handle(Request<MetadataRequestData> request) {
    if (wantsAllTopics(request)) {
      return completedFuture(describe(request));
    }
    List<CompletableFuture<?>> creations = new ArrayList<>();
    for (MetadataRequestTopic topic : request.body().topics()) {
      if (isById(topic) && request.version() < FIRST_VERSION_WITH_IDS) {
        throw new InvalidRequestException("Topic ids need Metadata version 12 or later");
      }
      if (!isById(topic)
          && creations.size() < MAX_CREATIONS
          && shouldCreate(request, topic.name())) {
        creations.add(
            ChangeLog.creating(request, metadata.createTopic(TopicSpec.of(topic.name()), false)));
      }
    }
    if (creations.isEmpty()) {
      return completedFuture(describe(request));
    }
    return Outcomes.after(creations, request)
        .completeOnTimeout(request, CREATION_WAIT_MS, TimeUnit.MILLISECONDS)
        .handleAsync((_, _) -> describe(request), request.connection().eventLoop());
  }

  private static boolean wantsAllTopics(Request<MetadataRequestData> request) {
    List<MetadataRequestTopic> topics = request.body().topics();
    return topics == null || (request.version() == 0 && topics.isEmpty());
  }

  private static boolean isById(MetadataRequestTopic topic) {
    return topic.name() == null || !topic.topicId().equals(Uuid.ZERO_UUID);
  }

  private boolean shouldCreate(Request<MetadataRequestData> request, String name) {
    return metadata.image().topic(name) == null
        && mayDescribe(request, name)
        && asksToCreate(request, name)
        && mayCreate(request, name);
  }

  private boolean asksToCreate(Request<MetadataRequestData> request, String name) {
    return autoCreate
        && request.body().allowAutoTopicCreation()
        && isUsable(request, name)
        && !TopicInfo.isInternal(name);
  }

  /** A reserved name is merely unknown to a client that only looks. */
  private static boolean isUsable(Request<MetadataRequestData> request, String name) {
    return Topic.isValid(name)
        && !(request.body().allowAutoTopicCreation() && TopicInfo.RESERVED_NAMES.contains(name));
  }

  private boolean mayCreate(Request<?> request, String name) {
    return authorizer.authorizeCluster(request.connection(), AclOperation.CREATE)
        || authorizer.authorizeTopic(request.connection(), AclOperation.CREATE, name);
  }

  private boolean mayDescribe(Request<?> request, String name) {
    return authorizer.authorizeTopic(request.connection(), AclOperation.DESCRIBE, name);
  }

  private MetadataResponseData describe(Request<MetadataRequestData> request) {
    AdvertisedCluster view = AdvertisedCluster.of(metadata, request);
    var response =
        new MetadataResponseData()
            .setClusterId(metadata.clusterId())
            .setControllerId(view.controllerId(metadata.brokerId()));
    for (Node node : view.liveNodes()) {
      response
          .brokers()
          .add(
              new MetadataResponseBroker()
                  .setNodeId(node.id())
                  .setHost(node.host())
                  .setPort(node.port())
                  .setRack(node.rack()));
    }
    if (request.body().includeClusterAuthorizedOperations()) {
      response.setClusterAuthorizedOperations(
          authorizer.authorizedOperations(
              request.connection(), ResourceType.CLUSTER, Resource.CLUSTER_NAME));
    }
    if (wantsAllTopics(request)) {
      view.image().topics().stream()
          .filter(topic -> mayDescribe(request, topic.name()))
          .forEach(topic -> response.topics().add(describe(request, view, topic)));
    } else {
      // Answering each repetition would let a small request ask for a huge response.
      Set<Object> seen = new HashSet<>();
      for (MetadataRequestTopic topic : request.body().topics()) {
        if (isById(topic) && seen.add(topic.topicId())) {
          response.topics().add(lookUp(request, view, topic.topicId()));
        } else if (!isById(topic) && seen.add(topic.name())) {
          response.topics().add(lookUp(request, view, topic.name()));
        }
      }
    }
    return response;
  }

  private MetadataResponseTopic lookUp(
      Request<MetadataRequestData> request, AdvertisedCluster view, Uuid id) {
    TopicInfo topic = view.image().topic(id);
    if (topic != null && mayDescribe(request, topic.name())) {
      return describe(request, view, topic);
    }
    Errors error = topic == null ? Errors.UNKNOWN_TOPIC_ID : Errors.TOPIC_AUTHORIZATION_FAILED;
    return new MetadataResponseTopic().setName(null).setTopicId(id).setErrorCode(error.code());
  }

  private MetadataResponseTopic lookUp(
      Request<MetadataRequestData> request, AdvertisedCluster view, String name) {
    TopicInfo topic = view.image().topic(name);
    Errors error;
    if (!mayDescribe(request, name)) {
      error = Errors.TOPIC_AUTHORIZATION_FAILED;
    } else if (topic != null) {
      return describe(request, view, topic);
    } else if (!isUsable(request, name)) {
      error = Errors.INVALID_TOPIC_EXCEPTION;
    } else if (asksToCreate(request, name) && !mayCreate(request, name)) {
      error = Errors.TOPIC_AUTHORIZATION_FAILED;
    } else {
      error = Errors.UNKNOWN_TOPIC_OR_PARTITION;
    }
    return new MetadataResponseTopic().setName(name).setErrorCode(error.code());
  }

  private MetadataResponseTopic describe(
      Request<MetadataRequestData> request, AdvertisedCluster view, TopicInfo topic) {
    var result =
        new MetadataResponseTopic()
            .setName(topic.name())
            .setTopicId(topic.id())
            .setIsInternal(topic.isInternal());
    // Clients of version 0 expect to find every replica among the brokers.
    boolean onlyLive = request.version() == 0;
    for (PartitionInfo partition : topic.partitions()) {
      result
          .partitions()
          .add(
              new MetadataResponsePartition()
                  .setErrorCode(view.leaderError(partition).code())
                  .setPartitionIndex(partition.index())
                  .setLeaderId(view.leaderOf(partition))
                  .setLeaderEpoch(partition.leaderEpoch())
                  .setReplicaNodes(
                      onlyLive ? view.reachable(partition.replicas()) : partition.replicas())
                  .setIsrNodes(onlyLive ? view.reachable(partition.isr()) : partition.isr())
                  .setOfflineReplicas(view.offlineReplicas(partition)));
    }
    if (request.body().includeTopicAuthorizedOperations()) {
      result.setTopicAuthorizedOperations(
          authorizer.authorizedOperations(request.connection(), ResourceType.TOPIC, topic.name()));
    }
    return result;
  }
}
