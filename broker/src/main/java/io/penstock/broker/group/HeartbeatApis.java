package io.penstock.broker.group;

import io.penstock.broker.audit.ChangeLog;
import io.penstock.broker.metadata.TopicAdmin;
import io.penstock.broker.metadata.TopicConfig;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.metadata.TopicSpec;
import io.penstock.broker.network.Apis;
import io.penstock.broker.network.Request;
import io.penstock.broker.security.Authorizer;
import io.penstock.broker.thread.Runner;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.StreamsInvalidTopologyException;
import org.apache.kafka.common.internals.Topic;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.ShareGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ShareGroupHeartbeatResponseData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.ApiError;
import org.apache.kafka.common.requests.StreamsGroupHeartbeatResponse.Status;
import org.jspecify.annotations.Nullable;

/**
 * Serves the protocols in which the coordinator assigns: for consumer, streams and share groups.
 */
final class HeartbeatApis {
  /** A heartbeat waits this long to say why a topic could not be created. */
  private static final int CREATION_WAIT_MS = 1000;

  /** A share group's member asks again this soon while its assignment is on the way. */
  private static final int EAGER_HEARTBEAT_MS = 100;

  private final TopicAdmin metadata;
  private final GroupRequests requests;
  private final Authorizer authorizer;

  HeartbeatApis(TopicAdmin metadata, GroupRequests requests, Authorizer authorizer) {
    this.metadata = metadata;
    this.requests = requests;
    this.authorizer = authorizer;
  }

  void register(Apis apis) {
    apis.register(
            ApiKeys.CONSUMER_GROUP_HEARTBEAT,
            ConsumerGroupHeartbeatRequestData.class,
            this::consumer)
        .register(
            ApiKeys.STREAMS_GROUP_HEARTBEAT, StreamsGroupHeartbeatRequestData.class, this::streams)
        .register(ApiKeys.SHARE_GROUP_HEARTBEAT, ShareGroupHeartbeatRequestData.class, this::share);
  }

  private CompletableFuture<ConsumerGroupHeartbeatResponseData> consumer(
      Request<ConsumerGroupHeartbeatRequestData> request) {
    ConsumerGroupHeartbeatRequestData body = request.body();
    return heartbeat(
            request,
            body.groupId(),
            body.memberEpoch() > 0 ? body.memberId() : null,
            machine -> {
              requireDescribe(
                  request, Objects.requireNonNullElse(body.subscribedTopicNames(), List.of()));
              if (body.memberEpoch() == 0) {
                machine.admission().admitConversion(body.groupId());
              }
              return machine.service().consumerGroupHeartbeat(new Caller(request), body);
            })
        .exceptionally(
            failure -> {
              ApiError error = ApiError.fromThrowable(failure);
              return new ConsumerGroupHeartbeatResponseData()
                  .setErrorCode(error.error().code())
                  .setErrorMessage(error.message());
            });
  }

  private CompletableFuture<StreamsGroupHeartbeatResponseData> streams(
      Request<StreamsGroupHeartbeatRequestData> request) {
    StreamsGroupHeartbeatRequestData body = request.body();
    return heartbeat(
            request,
            body.groupId(),
            body.memberEpoch() > 0 ? body.memberId() : null,
            machine -> {
              if (body.topology() != null) {
                checkTopology(request, body.topology());
              }
              return machine.service().streamsGroupHeartbeat(new Caller(request), body);
            })
        .thenCompose(
            result -> createTopics(request, result.creatableTopics().values(), result.data()))
        .exceptionally(
            failure -> {
              ApiError error = ApiError.fromThrowable(failure);
              return new StreamsGroupHeartbeatResponseData()
                  .setErrorCode(error.error().code())
                  .setErrorMessage(error.message());
            });
  }

  private CompletableFuture<ShareGroupHeartbeatResponseData> share(
      Request<ShareGroupHeartbeatRequestData> request) {
    ShareGroupHeartbeatRequestData body = request.body();
    return admit(
            request,
            body.groupId(),
            "A share group",
            machine -> {
              requireDescribe(
                  request, Objects.requireNonNullElse(body.subscribedTopicNames(), List.of()));
              return machine
                  .service()
                  .shareGroupHeartbeat(new Caller(request), body)
                  .thenCombine(
                      machine.awaitsAssignment(body.groupId(), body.memberId()),
                      (reply, awaits) ->
                          awaits
                              ? reply.setHeartbeatIntervalMs(
                                  Math.min(reply.heartbeatIntervalMs(), EAGER_HEARTBEAT_MS))
                              : reply);
            })
        .exceptionally(
            failure -> {
              ApiError error = ApiError.fromThrowable(failure);
              return new ShareGroupHeartbeatResponseData()
                  .setErrorCode(error.error().code())
                  .setErrorMessage(error.message());
            });
  }

  /**
   * Sends a heartbeat on.
   *
   * @param settledMember null if it joins or leaves. Any other heartbeat moves only its own member.
   */
  private <T> CompletableFuture<T> heartbeat(
      Request<?> request,
      String groupId,
      @Nullable String settledMember,
      Function<GroupMachine, CompletableFuture<T>> send) {
    return admit(
        request,
        groupId,
        "A group.protocol other than classic",
        machine -> {
          CompletableFuture<T> reply = send.apply(machine);
          machine.reviewSources(groupId, settledMember);
          return reply;
        });
  }

  private <T> CompletableFuture<T> admit(
      Request<?> request,
      String groupId,
      String feature,
      Function<GroupMachine, CompletableFuture<T>> send) {
    try {
      GroupRequests.requireSecondLevel(metadata.image(), feature);
    } catch (ApiException e) {
      return CompletableFuture.failedFuture(e); // So that the reply has its message.
    }
    return requests.call(
        request,
        AclOperation.READ,
        groupId,
        machine -> {
          machine.admission().admitGroup(groupId);
          return send.apply(machine);
        });
  }

  private void requireDescribe(Request<?> request, List<String> topics) {
    for (String topic : topics) {
      if (!authorizer.authorizeTopic(request.connection(), AclOperation.DESCRIBE, topic)) {
        throw Errors.TOPIC_AUTHORIZATION_FAILED.exception();
      }
    }
  }

  private void checkTopology(
      Request<?> request, StreamsGroupHeartbeatRequestData.Topology topology) {
    List<String> topics = new ArrayList<>();
    for (var part : topology.subtopologies()) {
      topics.addAll(part.sourceTopics());
      topics.addAll(part.repartitionSinkTopics());
      part.repartitionSourceTopics().forEach(topic -> topics.add(topic.name()));
      part.stateChangelogTopics().forEach(topic -> topics.add(topic.name()));
    }
    for (String topic : topics) {
      if (Topic.isInternal(topic) || TopicInfo.RESERVED_NAMES.contains(topic)) {
        throw new StreamsInvalidTopologyException(
            "A topology may not use the internal topic " + topic);
      } else if (!Topic.isValid(topic)) {
        throw new StreamsInvalidTopologyException(topic + " is not a valid topic name");
      }
    }
    requireDescribe(request, topics);
  }

  /** Creates an application's own topics with its permissions, and tells it of those that fail. */
  private CompletableFuture<StreamsGroupHeartbeatResponseData> createTopics(
      Request<?> request,
      Collection<CreatableTopic> topics,
      StreamsGroupHeartbeatResponseData response) {
    return GroupRequests.all(topics.stream().map(topic -> create(request, topic)).toList())
        .thenApply(
            problems -> {
              for (var status :
                  Objects.requireNonNullElse(
                      response.status(), List.<StreamsGroupHeartbeatResponseData.Status>of())) {
                if (status.statusCode() == Status.MISSING_INTERNAL_TOPICS.code()) {
                  status.setStatusDetail(status.statusDetail() + String.join("", problems));
                }
              }
              return response;
            });
  }

  /** Yields a clause about what went wrong, or nothing. */
  private CompletableFuture<String> create(Request<?> request, CreatableTopic topic) {
    return Runner.attemptGet(
            () -> ChangeLog.creating(request, metadata.createTopic(specOf(request, topic), false)),
            CompletableFuture::<TopicInfo>failedFuture)
        .handle(
            (_, failure) ->
                failure == null || Errors.forException(failure) == Errors.TOPIC_ALREADY_EXISTS
                    ? ""
                    : "; %s was not created: %s"
                        .formatted(
                            topic.name(), ApiError.fromThrowable(failure).messageWithFallback()))
        .completeOnTimeout("", CREATION_WAIT_MS, TimeUnit.MILLISECONDS);
  }

  private TopicSpec specOf(Request<?> request, CreatableTopic topic) {
    if (!authorizer.authorizeCluster(request.connection(), AclOperation.CREATE)
        && !authorizer.authorizeTopic(request.connection(), AclOperation.CREATE, topic.name())) {
      throw Errors.TOPIC_AUTHORIZATION_FAILED.exception();
    }
    Map<String, String> configs = new HashMap<>();
    topic.configs().forEach(config -> configs.put(config.name(), config.value()));
    TopicConfig.validate(configs);
    int replicas = topic.replicationFactor() > 0 ? topic.replicationFactor() : TopicSpec.DEFAULT;
    return TopicSpec.of(topic.name(), topic.numPartitions(), replicas, configs);
  }
}
