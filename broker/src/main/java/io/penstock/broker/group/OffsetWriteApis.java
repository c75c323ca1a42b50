package io.penstock.broker.group;

import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.network.Apis;
import io.penstock.broker.network.Request;
import io.penstock.broker.security.Authorizer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.OffsetCommitResponseData.OffsetCommitResponsePartition;
import org.apache.kafka.common.message.OffsetCommitResponseData.OffsetCommitResponseTopic;
import org.apache.kafka.common.message.OffsetDeleteRequestData;
import org.apache.kafka.common.message.OffsetDeleteRequestData.OffsetDeleteRequestPartition;
import org.apache.kafka.common.message.OffsetDeleteRequestData.OffsetDeleteRequestTopic;
import org.apache.kafka.common.message.OffsetDeleteResponseData;
import org.apache.kafka.common.message.OffsetDeleteResponseData.OffsetDeleteResponsePartition;
import org.apache.kafka.common.message.OffsetDeleteResponseData.OffsetDeleteResponseTopic;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Serves OffsetCommit and OffsetDelete. */
final class OffsetWriteApis {
  /** Before this version, a commit to a group that does not exist has an illegal generation. */
  private static final int NOT_FOUND_VERSION = 9;

  private static final int TOPIC_ID_VERSION = 10;

  private final MetadataView metadata;
  private final GroupRequests requests;
  private final Authorizer authorizer;

  OffsetWriteApis(MetadataView metadata, GroupRequests requests, Authorizer authorizer) {
    this.metadata = metadata;
    this.requests = requests;
    this.authorizer = authorizer;
  }

  void register(Apis apis) {
    apis.register(ApiKeys.OFFSET_COMMIT, OffsetCommitRequestData.class, this::commit)
        .register(ApiKeys.OFFSET_DELETE, OffsetDeleteRequestData.class, this::delete);
  }

  private CompletableFuture<OffsetCommitResponseData> commit(
      Request<OffsetCommitRequestData> request) {
    OffsetCommitRequestData body = request.body();
    if (!requests.allows(request, AclOperation.READ, body.groupId())) {
      return CompletableFuture.failedFuture(Errors.GROUP_AUTHORIZATION_FAILED.exception());
    }
    ClusterImage image = metadata.image();
    boolean byId = request.version() >= TOPIC_ID_VERSION;
    OffsetCommitResponseData response = new OffsetCommitResponseData();
    List<Offsets.Commit> commits = new ArrayList<>();
    List<OffsetCommitResponsePartition> results = new ArrayList<>();
    for (OffsetCommitRequestTopic asked : body.topics()) {
      TopicInfo topic = byId ? image.topic(asked.topicId()) : image.topic(asked.name());
      OffsetCommitResponseTopic answered =
          new OffsetCommitResponseTopic().setName(asked.name()).setTopicId(asked.topicId());
      response.topics().add(answered);
      for (OffsetCommitRequestPartition partition : asked.partitions()) {
        Errors error =
            byId && topic == null
                ? Errors.UNKNOWN_TOPIC_ID
                : check(
                    request,
                    topic == null ? asked.name() : topic.name(),
                    topic,
                    partition.partitionIndex());
        answered
            .partitions()
            .add(
                new OffsetCommitResponsePartition()
                    .setPartitionIndex(partition.partitionIndex())
                    .setErrorCode(error.code()));
        if (topic != null && error == Errors.NONE) {
          commits.add(toCommit(topic, partition));
          results.add(answered.partitions().getLast());
        }
      }
    }
    if (commits.isEmpty()) {
      return CompletableFuture.completedFuture(response);
    }
    return store(request, commits)
        .thenApply(
            errors -> {
              for (int i = 0; i < errors.size(); i++) {
                results.get(i).setErrorCode(errors.get(i).code());
              }
              return response;
            });
  }

  private CompletableFuture<List<Errors>> store(
      Request<OffsetCommitRequestData> request, List<Offsets.Commit> commits) {
    OffsetCommitRequestData body = request.body();
    MemberIdentity member =
        new MemberIdentity(
            body.groupId(),
            body.memberId(),
            body.groupInstanceId(),
            body.generationIdOrMemberEpoch());
    return requests
        .call(
            request,
            AclOperation.READ,
            body.groupId(),
            (shard, step) -> shard.offsets.commit(step, member, body.retentionTimeMs(), commits))
        .exceptionally(
            failure -> {
              Errors error = Errors.forException(failure);
              boolean tooNew =
                  error == Errors.GROUP_ID_NOT_FOUND && request.version() < NOT_FOUND_VERSION;
              return Collections.nCopies(
                  commits.size(), tooNew ? Errors.ILLEGAL_GENERATION : error);
            });
  }

  private static Offsets.Commit toCommit(TopicInfo topic, OffsetCommitRequestPartition from) {
    TopicIdPartition partition =
        new TopicIdPartition(topic.id(), from.partitionIndex(), topic.name());
    return new Offsets.Commit(
        new PartitionOffset(partition, from.committedOffset(), from.committedLeaderEpoch()),
        Objects.requireNonNullElse(from.committedMetadata(), ""));
  }

  private CompletableFuture<OffsetDeleteResponseData> delete(
      Request<OffsetDeleteRequestData> request) {
    String groupId = request.body().groupId();
    if (groupId.isEmpty()) {
      return CompletableFuture.completedFuture(
          new OffsetDeleteResponseData().setErrorCode(Errors.INVALID_GROUP_ID.code()));
    }
    ClusterImage image = metadata.image();
    OffsetDeleteResponseData response = new OffsetDeleteResponseData();
    Map<TopicPartition, OffsetDeleteResponsePartition> results = new HashMap<>();
    for (OffsetDeleteRequestTopic asked : request.body().topics()) {
      OffsetDeleteResponseTopic answered = new OffsetDeleteResponseTopic().setName(asked.name());
      response.topics().add(answered);
      for (OffsetDeleteRequestPartition partition : asked.partitions()) {
        int index = partition.partitionIndex();
        Errors error = check(request, asked.name(), image.topic(asked.name()), index);
        OffsetDeleteResponsePartition result =
            new OffsetDeleteResponsePartition().setPartitionIndex(index).setErrorCode(error.code());
        if (error != Errors.NONE
            || results.putIfAbsent(new TopicPartition(asked.name(), index), result) == null) {
          answered.partitions().add(result);
        }
      }
    }
    return requests
        .call(
            request,
            AclOperation.DELETE,
            groupId,
            (shard, step) -> shard.offsets.delete(step, groupId, results.keySet()))
        .thenApply(
            refused -> {
              results.forEach(
                  (partition, result) ->
                      result.setErrorCode(refused.getOrDefault(partition, Errors.NONE).code()));
              return response;
            })
        .exceptionally(
            failure ->
                new OffsetDeleteResponseData().setErrorCode(Errors.forException(failure).code()));
  }

  /** Authorization comes first, so that the answer does not reveal which topics exist. */
  private Errors check(Request<?> request, String name, @Nullable TopicInfo topic, int partition) {
    if (!authorizer.authorizeTopic(request.connection(), AclOperation.READ, name)) {
      return Errors.TOPIC_AUTHORIZATION_FAILED;
    }
    return topic == null || topic.partition(partition) == null
        ? Errors.UNKNOWN_TOPIC_OR_PARTITION
        : Errors.NONE;
  }
}
