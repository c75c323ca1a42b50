package io.penstock.broker.group;

import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.network.Apis;
import io.penstock.broker.network.Request;
import io.penstock.broker.security.Authorizer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopics;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponseGroup;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponsePartitions;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponseTopics;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.OffsetFetchResponse;
import org.apache.kafka.coordinator.common.runtime.CoordinatorResult;

/** Serves OffsetFetch. Older versions, which ask for one group, are turned into a batch of one. */
final class OffsetFetchApi {
  private static final int BATCHED_VERSION = 8;
  private static final int TOPIC_ID_VERSION = 10;

  private final GroupRequests requests;
  private final Authorizer authorizer;

  OffsetFetchApi(GroupRequests requests, Authorizer authorizer) {
    this.requests = requests;
    this.authorizer = authorizer;
  }

  void register(Apis apis) {
    apis.register(ApiKeys.OFFSET_FETCH, OffsetFetchRequestData.class, this::fetch);
  }

  private CompletableFuture<OffsetFetchResponseData> fetch(
      Request<OffsetFetchRequestData> request) {
    // Each group is answered once, or a short request could ask for a vast response.
    Set<String> seen = new HashSet<>();
    List<CompletableFuture<OffsetFetchResponseGroup>> groups = new ArrayList<>();
    for (OffsetFetchRequestGroup group : groupsOf(request)) {
      if (seen.add(group.groupId())) {
        groups.add(
            requests
                .call(
                    request,
                    AclOperation.DESCRIBE,
                    group.groupId(),
                    machine ->
                        group.topics() == null
                            ? fetchAll(machine, request, group)
                            : fetchSome(machine, request, group))
                .exceptionally(
                    failure ->
                        OffsetFetchResponse.groupError(
                            group, GroupRequests.errorOf(failure), request.version())));
      }
    }
    return GroupRequests.all(groups)
        .thenApply(
            answers -> new OffsetFetchResponse.Builder(answers).build(request.version()).data());
  }

  private static List<OffsetFetchRequestGroup> groupsOf(Request<OffsetFetchRequestData> request) {
    OffsetFetchRequestData body = request.body();
    if (request.version() >= BATCHED_VERSION) {
      return body.groups();
    }
    List<OffsetFetchRequestTopics> topics =
        body.topics() == null
            ? null
            : body.topics().stream()
                .map(
                    topic ->
                        new OffsetFetchRequestTopics()
                            .setName(topic.name())
                            .setPartitionIndexes(topic.partitionIndexes()))
                .toList();
    return List.of(new OffsetFetchRequestGroup().setGroupId(body.groupId()).setTopics(topics));
  }

  private CompletableFuture<OffsetFetchResponseGroup> fetchAll(
      GroupMachine machine,
      Request<OffsetFetchRequestData> request,
      OffsetFetchRequestGroup group) {
    ClusterImage image = machine.image();
    return read(machine, request, group)
        .thenApply(
            answer -> {
              List<OffsetFetchResponseTopics> visible = new ArrayList<>();
              for (OffsetFetchResponseTopics topic : answer.topics()) {
                TopicInfo known = image.topic(topic.name());
                if (known != null && mayDescribe(request, known.name())) {
                  visible.add(topic.setTopicId(known.id()));
                }
              }
              return answer.setTopics(visible);
            });
  }

  private CompletableFuture<OffsetFetchResponseGroup> fetchSome(
      GroupMachine machine,
      Request<OffsetFetchRequestData> request,
      OffsetFetchRequestGroup group) {
    boolean byId = request.version() >= TOPIC_ID_VERSION;
    List<OffsetFetchRequestTopics> wanted = new ArrayList<>();
    List<OffsetFetchResponseTopics> offsetless = new ArrayList<>();
    Set<TopicPartition> seen = new HashSet<>();
    for (OffsetFetchRequestTopics asked : group.topics()) {
      TopicInfo topic =
          byId ? machine.image().topic(asked.topicId()) : machine.image().topic(asked.name());
      if (byId && topic == null) {
        offsetless.add(noOffsets(asked, Errors.UNKNOWN_TOPIC_ID));
      } else if (!mayDescribe(request, topic == null ? asked.name() : topic.name())) {
        offsetless.add(noOffsets(asked, Errors.TOPIC_AUTHORIZATION_FAILED));
      } else if (topic == null) {
        offsetless.add(noOffsets(asked, Errors.NONE));
      } else {
        wanted.add(
            new OffsetFetchRequestTopics()
                .setName(topic.name())
                .setTopicId(topic.id())
                .setPartitionIndexes(
                    asked.partitionIndexes().stream()
                        .filter(index -> seen.add(new TopicPartition(topic.name(), index)))
                        .toList()));
      }
    }
    var valid =
        new OffsetFetchRequestGroup()
            .setGroupId(group.groupId())
            .setMemberId(group.memberId())
            .setMemberEpoch(group.memberEpoch())
            .setTopics(wanted);
    return read(machine, request, valid)
        .thenApply(
            answer ->
                answer.setTopics(
                    Stream.concat(answer.topics().stream(), offsetless.stream()).toList()));
  }

  /**
   * Reads after every earlier write is replicated. Kafka does so only for {@code require_stable},
   * but here those may be the last commits of the asker's predecessor.
   */
  private static CompletableFuture<OffsetFetchResponseGroup> read(
      GroupMachine machine,
      Request<OffsetFetchRequestData> request,
      OffsetFetchRequestGroup group) {
    TopicPartition id = machine.partitionOf(group.groupId());
    var runtime = machine.runtime();
    if (request.body().requireStable()) {
      // To Kafka, reading beyond the watermark is also what asks for stable offsets.
      return runtime.scheduleWriteOperation(
          "fetch-stable-offsets",
          id,
          shard -> new CoordinatorResult<>(List.of(), shard.fetchOffsets(group, Long.MAX_VALUE)));
    }
    return runtime
        .scheduleWriteOperation("await-writes", id, _ -> new CoordinatorResult<>(List.of()))
        .thenCompose(
            _ ->
                runtime.scheduleReadOperation(
                    "fetch-offsets",
                    id,
                    (shard, watermark) -> shard.fetchOffsets(group, watermark)));
  }

  private boolean mayDescribe(Request<?> request, String topic) {
    return authorizer.authorizeTopic(request.connection(), AclOperation.DESCRIBE, topic);
  }

  private static OffsetFetchResponseTopics noOffsets(OffsetFetchRequestTopics asked, Errors error) {
    return new OffsetFetchResponseTopics()
        .setName(asked.name())
        .setTopicId(asked.topicId())
        .setPartitions(
            asked.partitionIndexes().stream()
                .map(
                    index ->
                        new OffsetFetchResponsePartitions()
                            .setPartitionIndex(index)
                            .setCommittedOffset(-1)
                            .setErrorCode(error.code()))
                .toList());
  }
}
