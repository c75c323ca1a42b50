package io.penstock.broker.group;

import io.penstock.broker.group.GroupRecord.StoredOffset;
import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.network.Apis;
import io.penstock.broker.network.Request;
import io.penstock.broker.security.Authorizer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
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
import org.jspecify.annotations.Nullable;

/** Serves OffsetFetch. Older versions, which ask for one group, are turned into a batch of one. */
final class OffsetFetchApi {
  private static final int BATCHED_VERSION = 8;
  private static final int TOPIC_ID_VERSION = 10;

  /** A topic of the request: its name, or why the client gets no offsets for it. */
  private record Asked(OffsetFetchRequestTopics topic, String name, Errors error) {}

  private final MetadataView metadata;
  private final GroupRequests requests;
  private final Authorizer authorizer;

  OffsetFetchApi(MetadataView metadata, GroupRequests requests, Authorizer authorizer) {
    this.metadata = metadata;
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
            (group.topics() == null
                    ? fetchAll(request, group.groupId())
                    : fetchSome(request, group))
                .thenApply(
                    topics ->
                        new OffsetFetchResponseGroup()
                            .setGroupId(group.groupId())
                            .setTopics(topics))
                .exceptionally(
                    failure ->
                        OffsetFetchResponse.groupError(
                            group, Errors.forException(failure), request.version())));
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

  private CompletableFuture<List<OffsetFetchResponseTopics>> fetchAll(
      Request<?> request, String groupId) {
    return requests
        .call(
            request,
            AclOperation.DESCRIBE,
            groupId,
            (shard, _) -> shard.offsets.fetch(groupId, null))
        .thenApply(
            offsets -> {
              Map<String, OffsetFetchResponseTopics> topics = new TreeMap<>();
              offsets.forEach(
                  (partition, offset) ->
                      topics
                          .computeIfAbsent(
                              partition.topic(),
                              name ->
                                  new OffsetFetchResponseTopics()
                                      .setName(name)
                                      .setTopicId(offset.topicId()))
                          .partitions()
                          .add(answer(partition.partition(), offset)));
              return topics.values().stream()
                  .filter(topic -> mayDescribe(request, topic.name()))
                  .toList();
            });
  }

  private CompletableFuture<List<OffsetFetchResponseTopics>> fetchSome(
      Request<?> request, OffsetFetchRequestGroup group) {
    List<Asked> topics = group.topics().stream().map(topic -> resolve(request, topic)).toList();
    List<TopicPartition> wanted =
        topics.stream()
            .filter(asked -> asked.error() == Errors.NONE)
            .flatMap(
                asked ->
                    asked.topic().partitionIndexes().stream()
                        .map(index -> new TopicPartition(asked.name(), index)))
            .toList();
    return requests
        .call(
            request,
            AclOperation.DESCRIBE,
            group.groupId(),
            (shard, _) -> shard.offsets.fetch(group.groupId(), wanted))
        .thenApply(
            offsets -> {
              Set<TopicPartition> answered = new HashSet<>();
              List<OffsetFetchResponseTopics> answers = new ArrayList<>();
              for (Asked asked : topics) {
                answers.add(
                    new OffsetFetchResponseTopics()
                        .setName(asked.name())
                        .setTopicId(asked.topic().topicId()));
                for (int index : asked.topic().partitionIndexes()) {
                  TopicPartition partition = new TopicPartition(asked.name(), index);
                  StoredOffset offset = offsets.get(partition);
                  if (offset == null || answered.add(partition)) {
                    answers
                        .getLast()
                        .partitions()
                        .add(answer(index, offset).setErrorCode(asked.error().code()));
                  }
                }
              }
              return answers;
            });
  }

  private Asked resolve(Request<?> request, OffsetFetchRequestTopics topic) {
    String name = topic.name();
    if (request.version() >= TOPIC_ID_VERSION) {
      TopicInfo known = metadata.image().topic(topic.topicId());
      if (known == null) {
        return new Asked(topic, name, Errors.UNKNOWN_TOPIC_ID);
      }
      name = known.name();
    }
    return new Asked(
        topic, name, mayDescribe(request, name) ? Errors.NONE : Errors.TOPIC_AUTHORIZATION_FAILED);
  }

  private boolean mayDescribe(Request<?> request, String topic) {
    return authorizer.authorizeTopic(request.connection(), AclOperation.DESCRIBE, topic);
  }

  private static OffsetFetchResponsePartitions answer(
      int partition, @Nullable StoredOffset offset) {
    OffsetFetchResponsePartitions answer =
        new OffsetFetchResponsePartitions().setPartitionIndex(partition);
    return offset == null
        ? answer.setCommittedOffset(-1)
        : answer
            .setCommittedOffset(offset.offset())
            .setCommittedLeaderEpoch(offset.leaderEpoch())
            .setMetadata(offset.metadata());
  }
}
