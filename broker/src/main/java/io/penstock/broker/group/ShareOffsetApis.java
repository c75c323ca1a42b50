package io.penstock.broker.group;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.network.Apis;
import io.penstock.broker.network.Request;
import io.penstock.broker.security.Authorizer;
import io.penstock.broker.share.state.ShareCoordinator;
import io.penstock.broker.share.state.ShareKey;
import io.penstock.broker.share.state.ShareProgress;
import io.penstock.broker.share.state.ShareState;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.message.AlterShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.AlterShareGroupOffsetsRequestData.AlterShareGroupOffsetsRequestPartition;
import org.apache.kafka.common.message.AlterShareGroupOffsetsResponseData;
import org.apache.kafka.common.message.AlterShareGroupOffsetsResponseData.AlterShareGroupOffsetsResponsePartition;
import org.apache.kafka.common.message.AlterShareGroupOffsetsResponseData.AlterShareGroupOffsetsResponseTopic;
import org.apache.kafka.common.message.DeleteShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.DeleteShareGroupOffsetsResponseData;
import org.apache.kafka.common.message.DeleteShareGroupOffsetsResponseData.DeleteShareGroupOffsetsResponseTopic;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsRequestData.DescribeShareGroupOffsetsRequestGroup;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsResponseData;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsResponseData.DescribeShareGroupOffsetsResponseGroup;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsResponseData.DescribeShareGroupOffsetsResponsePartition;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsResponseData.DescribeShareGroupOffsetsResponseTopic;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.types.RawTaggedField;
import org.apache.kafka.common.requests.ApiError;
import org.apache.kafka.coordinator.group.GroupCoordinatorShard.DeleteShareGroupOffsetsResultHolder;
import org.jspecify.annotations.Nullable;

/**
 * Describes, alters and deletes the offsets of share groups. The group's coordinator knows which
 * share-partitions it has and whether it is empty; their states are with the share coordinators.
 */
final class ShareOffsetApis {
  /** The tagged field of a described partition that counts its records in flight, as an int64. */
  private static final int IN_FLIGHT_TAG = 32_000;

  private final MetadataView metadata;
  private final GroupRequests requests;
  private final Authorizer authorizer;
  private final ShareCoordinator states;

  ShareOffsetApis(
      MetadataView metadata,
      GroupRequests requests,
      Authorizer authorizer,
      ShareCoordinator states) {
    this.metadata = metadata;
    this.requests = requests;
    this.authorizer = authorizer;
    this.states = states;
  }

  void register(Apis apis) {
    apis.register(
            ApiKeys.DESCRIBE_SHARE_GROUP_OFFSETS,
            DescribeShareGroupOffsetsRequestData.class,
            this::describe)
        .register(
            ApiKeys.ALTER_SHARE_GROUP_OFFSETS, AlterShareGroupOffsetsRequestData.class, this::alter)
        .register(
            ApiKeys.DELETE_SHARE_GROUP_OFFSETS,
            DeleteShareGroupOffsetsRequestData.class,
            this::delete);
  }

  /** Describes each group once, or a short request could ask for a vast response. */
  private CompletableFuture<DescribeShareGroupOffsetsResponseData> describe(
      Request<DescribeShareGroupOffsetsRequestData> request) {
    Set<String> seen = new HashSet<>();
    return GroupRequests.all(
            request.body().groups().stream()
                .filter(group -> seen.add(group.groupId()))
                .map(group -> describe(request, group))
                .toList())
        .thenApply(groups -> new DescribeShareGroupOffsetsResponseData().setGroups(groups));
  }

  private CompletableFuture<DescribeShareGroupOffsetsResponseGroup> describe(
      Request<?> request, DescribeShareGroupOffsetsRequestGroup asked) {
    String groupId = asked.groupId();
    var group = new DescribeShareGroupOffsetsResponseGroup().setGroupId(groupId);
    return requests
        .call(request, AclOperation.DESCRIBE, groupId, machine -> machine.sharePartitions(groupId))
        .thenComposeAsync(
            own -> describeTopics(request, groupId, own, wanted(request, asked, own)),
            request.connection().eventLoop())
        .thenApply(group::setTopics)
        .exceptionally(failure -> group.setErrorCode(GroupRequests.errorOf(failure).code()));
  }

  /** The partitions that were named, or else all of the group's that the caller may see. */
  private Map<String, Set<Integer>> wanted(
      Request<?> request,
      DescribeShareGroupOffsetsRequestGroup asked,
      Map<Uuid, Set<Integer>> own) {
    Map<String, Set<Integer>> wanted = new TreeMap<>();
    if (asked.topics() != null) {
      for (var topic : asked.topics()) {
        wanted.computeIfAbsent(topic.topicName(), _ -> new TreeSet<>()).addAll(topic.partitions());
      }
      return wanted;
    }
    own.forEach(
        (topicId, partitions) -> {
          TopicInfo topic = metadata.image().topic(topicId);
          if (topic != null && allows(request, AclOperation.DESCRIBE, topic.name())) {
            wanted.put(topic.name(), new TreeSet<>(partitions));
          }
        });
    return wanted;
  }

  private CompletableFuture<List<DescribeShareGroupOffsetsResponseTopic>> describeTopics(
      Request<?> request,
      String groupId,
      Map<Uuid, Set<Integer>> own,
      Map<String, Set<Integer>> wanted) {
    List<DescribeShareGroupOffsetsResponseTopic> topics = new ArrayList<>();
    Map<ShareKey, DescribeShareGroupOffsetsResponsePartition> toFill = new HashMap<>();
    wanted.forEach(
        (name, indexes) -> {
          boolean allowed = allows(request, AclOperation.DESCRIBE, name);
          TopicInfo info = allowed ? metadata.image().topic(name) : null;
          Uuid topicId = info == null ? Uuid.ZERO_UUID : info.id();
          var topic =
              new DescribeShareGroupOffsetsResponseTopic().setTopicName(name).setTopicId(topicId);
          topics.add(topic);
          for (int index : indexes) {
            var partition =
                new DescribeShareGroupOffsetsResponsePartition().setPartitionIndex(index);
            topic.partitions().add(partition);
            if (own.getOrDefault(topicId, Set.of()).contains(index)) {
              toFill.put(new ShareKey(groupId, topicId, index), partition);
            } else {
              Errors error = allowed ? Errors.NONE : Errors.TOPIC_AUTHORIZATION_FAILED;
              fill(partition, ShareProgress.unknown(error));
            }
          }
        });
    List<CompletableFuture<Void>> filled = new ArrayList<>();
    states
        .describe(toFill.keySet())
        .forEach(
            (key, progress) ->
                filled.add(
                    progress.thenAccept(
                        found -> fill(Objects.requireNonNull(toFill.get(key)), found))));
    return GroupRequests.all(filled).thenApply(_ -> topics);
  }

  private static void fill(
      DescribeShareGroupOffsetsResponsePartition partition, ShareProgress progress) {
    partition
        .setStartOffset(progress.startOffset())
        .setLeaderEpoch(progress.leaderEpoch())
        .setLag(progress.lag());
    if (progress.error() != Errors.NONE) {
      partition.setErrorCode(progress.error().code()).setErrorMessage(progress.error().message());
    } else if (progress.inFlight() != ShareProgress.UNKNOWN) {
      byte[] count = ByteBuffer.allocate(Long.BYTES).putLong(progress.inFlight()).array();
      partition.unknownTaggedFields().add(new RawTaggedField(IN_FLIGHT_TAG, count));
    }
  }

  private CompletableFuture<AlterShareGroupOffsetsResponseData> alter(
      Request<AlterShareGroupOffsetsRequestData> request) {
    String groupId = request.body().groupId();
    return requests
        .call(
            request,
            AclOperation.READ,
            groupId,
            machine -> {
              requireName(groupId);
              GroupRequests.requireSecondLevel(machine.image(), "A share group");
              machine.admission().admitGroup(groupId);
              return alter(request, machine);
            })
        .exceptionally(
            failure -> {
              ApiError error = explain(failure);
              return new AlterShareGroupOffsetsResponseData()
                  .setErrorCode(error.error().code())
                  .setErrorMessage(error.message());
            });
  }

  /**
   * The group notes the partitions, their states are reset, and the group notes that. So a failure
   * between the steps leaves no state that the group's deletion would miss.
   */
  private CompletableFuture<AlterShareGroupOffsetsResponseData> alter(
      Request<AlterShareGroupOffsetsRequestData> request, GroupMachine machine) {
    String groupId = request.body().groupId();
    var response = new AlterShareGroupOffsetsResponseData();
    AlterShareGroupOffsetsRequestData valid = request.body().duplicate();
    Map<ShareKey, Long> starts = new HashMap<>();
    Map<Uuid, Set<Integer>> partitions = new HashMap<>();
    for (var asked : valid.topics()) {
      boolean allowed = allows(request, AclOperation.READ, asked.topicName());
      TopicInfo info = allowed ? machine.image().topic(asked.topicName()) : null;
      var topic =
          new AlterShareGroupOffsetsResponseTopic()
              .setTopicName(asked.topicName())
              .setTopicId(info == null ? Uuid.ZERO_UUID : info.id());
      response.responses().add(topic);
      List<AlterShareGroupOffsetsRequestPartition> kept = new ArrayList<>();
      for (var each : asked.partitions()) {
        int index = each.partitionIndex();
        Errors error = allowed ? check(info, each) : Errors.TOPIC_AUTHORIZATION_FAILED;
        var result = new AlterShareGroupOffsetsResponsePartition().setPartitionIndex(index);
        topic.partitions().add(result);
        if (error == Errors.NONE) {
          kept.add(each);
          starts.put(new ShareKey(groupId, topic.topicId(), index), each.startOffset());
          partitions.computeIfAbsent(topic.topicId(), _ -> new HashSet<>()).add(index);
        } else {
          result.setErrorCode(error.code()).setErrorMessage(error.message());
        }
      }
      asked.setPartitions(kept);
    }
    valid.topics().removeIf(topic -> topic.partitions().isEmpty());
    return machine
        .write(groupId, shard -> shard.alterShareGroupOffsets(groupId, valid))
        .thenCompose(_ -> machine.persister().reset(groupId, starts))
        .thenCompose(
            _ ->
                machine.write(
                    groupId, shard -> shard.initializeShareGroupState(groupId, partitions)))
        .thenApply(_ -> response);
  }

  private static Errors check(
      @Nullable TopicInfo topic, AlterShareGroupOffsetsRequestPartition asked) {
    if (topic == null || topic.partition(asked.partitionIndex()) == null) {
      return Errors.UNKNOWN_TOPIC_OR_PARTITION;
    }
    return asked.startOffset() < ShareState.NO_START ? Errors.OFFSET_OUT_OF_RANGE : Errors.NONE;
  }

  private CompletableFuture<DeleteShareGroupOffsetsResponseData> delete(
      Request<DeleteShareGroupOffsetsRequestData> request) {
    String groupId = request.body().groupId();
    var allowed = new DeleteShareGroupOffsetsRequestData().setGroupId(groupId);
    List<DeleteShareGroupOffsetsResponseTopic> refused = new ArrayList<>();
    for (var topic : new LinkedHashSet<>(request.body().topics())) {
      if (allows(request, AclOperation.READ, topic.topicName())) {
        allowed.topics().add(topic);
      } else {
        refused.add(
            new DeleteShareGroupOffsetsResponseTopic()
                .setTopicName(topic.topicName())
                .setErrorCode(Errors.TOPIC_AUTHORIZATION_FAILED.code())
                .setErrorMessage(Errors.TOPIC_AUTHORIZATION_FAILED.message()));
      }
    }
    return requests
        .call(
            request,
            AclOperation.DELETE,
            groupId,
            machine -> {
              requireName(groupId);
              return machine
                  .write(groupId, shard -> shard.initiateDeleteShareGroupOffsets(groupId, allowed))
                  .thenCompose(begun -> finishDeleting(machine, groupId, begun, refused));
            })
        .exceptionally(
            failure -> {
              ApiError error = explain(failure);
              return new DeleteShareGroupOffsetsResponseData()
                  .setErrorCode(error.error().code())
                  .setErrorMessage(error.message());
            });
  }

  private CompletableFuture<DeleteShareGroupOffsetsResponseData> finishDeleting(
      GroupMachine machine,
      String groupId,
      DeleteShareGroupOffsetsResultHolder begun,
      List<DeleteShareGroupOffsetsResponseTopic> refused) {
    if (begun.topLevelErrorCode() != Errors.NONE.code()) {
      throw Errors.forCode(begun.topLevelErrorCode()).exception(begun.topLevelErrorMessage());
    }
    refused.addAll(begun.errorTopicResponseList());
    var doomed = begun.deleteStateRequestParameters();
    if (doomed == null) {
      return completedFuture(new DeleteShareGroupOffsetsResponseData().setResponses(refused));
    }
    Map<Uuid, String> names = new HashMap<>();
    for (var topic : doomed.groupTopicPartitionData().topicsData()) {
      TopicInfo info = metadata.image().topic(topic.topicId());
      names.put(topic.topicId(), info == null ? "" : info.name());
    }
    return machine
        .persister()
        .deleteState(doomed)
        .thenCompose(
            _ ->
                machine.write(
                    groupId,
                    shard -> shard.completeDeleteShareGroupOffsets(groupId, names, refused)));
  }

  private boolean allows(Request<?> request, AclOperation operation, String topic) {
    return authorizer.authorizeTopic(request.connection(), operation, topic);
  }

  private static void requireName(String groupId) {
    if (groupId.isEmpty()) {
      throw Errors.INVALID_GROUP_ID.exception();
    }
  }

  private static ApiError explain(Throwable failure) {
    return new ApiError(GroupRequests.errorOf(failure), ApiError.fromThrowable(failure).message());
  }
}
