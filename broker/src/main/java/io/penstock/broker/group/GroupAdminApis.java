package io.penstock.broker.group;

import io.penstock.broker.network.Apis;
import io.penstock.broker.network.Request;
import io.penstock.broker.security.Authorizer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.message.ConsumerGroupDescribeRequestData;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.DeleteGroupsResponseData;
import org.apache.kafka.common.message.DeleteGroupsResponseData.DeletableGroupResult;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.DescribeGroupsResponseData;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.ListGroupsResponseData;
import org.apache.kafka.common.message.ShareGroupDescribeRequestData;
import org.apache.kafka.common.message.ShareGroupDescribeResponseData;
import org.apache.kafka.common.message.StreamsGroupDescribeRequestData;
import org.apache.kafka.common.message.StreamsGroupDescribeResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.utils.internals.BufferSupplier;
import org.jspecify.annotations.Nullable;

/** Lists, describes and deletes groups of every kind. */
final class GroupAdminApis {
  private final GroupRequests requests;
  private final Authorizer authorizer;

  GroupAdminApis(GroupRequests requests, Authorizer authorizer) {
    this.requests = requests;
    this.authorizer = authorizer;
  }

  void register(Apis apis) {
    apis.register(ApiKeys.LIST_GROUPS, ListGroupsRequestData.class, this::list)
        .register(ApiKeys.DESCRIBE_GROUPS, DescribeGroupsRequestData.class, this::describeClassic)
        .register(
            ApiKeys.CONSUMER_GROUP_DESCRIBE,
            ConsumerGroupDescribeRequestData.class,
            this::describeConsumers)
        .register(
            ApiKeys.STREAMS_GROUP_DESCRIBE,
            StreamsGroupDescribeRequestData.class,
            this::describeStreams)
        .register(
            ApiKeys.SHARE_GROUP_DESCRIBE, ShareGroupDescribeRequestData.class, this::describeShares)
        .register(ApiKeys.DELETE_GROUPS, DeleteGroupsRequestData.class, this::delete);
  }

  private CompletableFuture<ListGroupsResponseData> list(Request<ListGroupsRequestData> request) {
    ListGroupsRequestData body = request.body();
    boolean seesAll = authorizer.authorizeCluster(request.connection(), AclOperation.DESCRIBE);
    return GroupRequests.all(
            requests.callEach(
                (machine, id) ->
                    machine
                        .runtime()
                        .scheduleReadOperation(
                            "list-groups",
                            id,
                            (shard, watermark) ->
                                shard.listGroups(
                                    body.statesFilter(), body.typesFilter(), watermark))))
        .thenApplyAsync(
            shards ->
                new ListGroupsResponseData()
                    .setGroups(
                        shards.stream()
                            .flatMap(List::stream)
                            .filter(
                                group ->
                                    seesAll
                                        || requests.allows(
                                            request, AclOperation.DESCRIBE, group.groupId()))
                            .toList()),
            request.connection().eventLoop())
        .exceptionally(
            failure -> {
              // A partition that has just moved is no reason to give up: it is asked for again.
              Errors error = Errors.forException(failure);
              return new ListGroupsResponseData()
                  .setErrorCode(
                      (error == Errors.NOT_COORDINATOR ? Errors.COORDINATOR_NOT_AVAILABLE : error)
                          .code());
            });
  }

  private CompletableFuture<DescribeGroupsResponseData> describeClassic(
      Request<DescribeGroupsRequestData> request) {
    return each(
            request,
            AclOperation.DESCRIBE,
            request.body().groups(),
            (machine, groupId) ->
                machine.service().describeGroups(new Caller(request), List.of(groupId)),
            (groupId, error) ->
                new DescribeGroupsResponseData.DescribedGroup()
                    .setGroupId(groupId)
                    .setErrorCode(error.code()))
        .thenApply(
            groups -> {
              for (var group : groups) {
                if (request.body().includeAuthorizedOperations() && group.errorCode() == 0) {
                  group.setAuthorizedOperations(operations(request, group.groupId()));
                }
              }
              return new DescribeGroupsResponseData().setGroups(groups);
            });
  }

  private CompletableFuture<ConsumerGroupDescribeResponseData> describeConsumers(
      Request<ConsumerGroupDescribeRequestData> request) {
    BiFunction<String, Errors, ConsumerGroupDescribeResponseData.DescribedGroup> refusal =
        (groupId, error) ->
            new ConsumerGroupDescribeResponseData.DescribedGroup()
                .setGroupId(groupId)
                .setErrorCode(error.code());
    return each(
            request,
            AclOperation.DESCRIBE,
            request.body().groupIds(),
            (machine, groupId) ->
                machine.service().consumerGroupDescribe(new Caller(request), List.of(groupId)),
            refusal)
        .thenApply(
            groups -> {
              var response = new ConsumerGroupDescribeResponseData();
              for (var group : groups) {
                Stream<String> topics =
                    group.members().stream()
                        .flatMap(
                            member -> Stream.of(member.assignment(), member.targetAssignment()))
                        .flatMap(assignment -> assignment.topicPartitions().stream())
                        .map(topic -> topic.topicName());
                if (request.body().includeAuthorizedOperations() && group.errorCode() == 0) {
                  group.setAuthorizedOperations(operations(request, group.groupId()));
                }
                response
                    .groups()
                    .add(
                        mayDescribe(request, topics)
                            ? group
                            : refusal.apply(group.groupId(), Errors.TOPIC_AUTHORIZATION_FAILED));
              }
              return response;
            });
  }

  private CompletableFuture<StreamsGroupDescribeResponseData> describeStreams(
      Request<StreamsGroupDescribeRequestData> request) {
    StreamsGroupDescribeRequestData body = request.body();
    BiFunction<String, Errors, StreamsGroupDescribeResponseData.DescribedGroup> refusal =
        (groupId, error) ->
            new StreamsGroupDescribeResponseData.DescribedGroup()
                .setGroupId(groupId)
                .setErrorCode(error.code());
    return each(
            request,
            AclOperation.DESCRIBE,
            body.groupIds(),
            (machine, groupId) ->
                machine
                    .service()
                    .streamsGroupDescribe(
                        new Caller(request), List.of(groupId), body.includeTopologyDescription()),
            refusal)
        .thenApply(
            groups -> {
              var response = new StreamsGroupDescribeResponseData();
              for (var group : groups) {
                if (body.includeAuthorizedOperations() && group.errorCode() == 0) {
                  group.setAuthorizedOperations(operations(request, group.groupId()));
                }
                response
                    .groups()
                    .add(
                        mayDescribe(request, topicsOf(group.topology()))
                            ? group
                            : refusal.apply(group.groupId(), Errors.TOPIC_AUTHORIZATION_FAILED));
              }
              return response;
            });
  }

  private CompletableFuture<ShareGroupDescribeResponseData> describeShares(
      Request<ShareGroupDescribeRequestData> request) {
    BiFunction<String, Errors, ShareGroupDescribeResponseData.DescribedGroup> refusal =
        (groupId, error) ->
            new ShareGroupDescribeResponseData.DescribedGroup()
                .setGroupId(groupId)
                .setErrorCode(error.code());
    return each(
            request,
            AclOperation.DESCRIBE,
            request.body().groupIds(),
            (machine, groupId) ->
                machine.service().shareGroupDescribe(new Caller(request), List.of(groupId)),
            refusal)
        .thenApply(
            groups -> {
              var response = new ShareGroupDescribeResponseData();
              for (var group : groups) {
                Stream<String> topics =
                    group.members().stream()
                        .flatMap(member -> member.assignment().topicPartitions().stream())
                        .map(topic -> topic.topicName());
                if (request.body().includeAuthorizedOperations() && group.errorCode() == 0) {
                  group.setAuthorizedOperations(operations(request, group.groupId()));
                }
                response
                    .groups()
                    .add(
                        mayDescribe(request, topics)
                            ? group
                            : refusal.apply(group.groupId(), Errors.TOPIC_AUTHORIZATION_FAILED));
              }
              return response;
            });
  }

  private static Stream<String> topicsOf(
      StreamsGroupDescribeResponseData.@Nullable Topology topology) {
    List<String> topics = new ArrayList<>();
    if (topology != null && topology.subtopologies() != null) {
      for (var part : topology.subtopologies()) {
        topics.addAll(part.sourceTopics());
        topics.addAll(part.repartitionSinkTopics());
        part.repartitionSourceTopics().forEach(topic -> topics.add(topic.name()));
        part.stateChangelogTopics().forEach(topic -> topics.add(topic.name()));
      }
    }
    return topics.stream();
  }

  private CompletableFuture<DeleteGroupsResponseData> delete(
      Request<DeleteGroupsRequestData> request) {
    return this.<DeletableGroupResult>each(
            request,
            AclOperation.DELETE,
            request.body().groupsNames(),
            (machine, groupId) ->
                machine.hasWorkers(groupId)
                    ? CompletableFuture.failedFuture(Errors.NON_EMPTY_GROUP.exception())
                    : machine
                        .service()
                        .deleteGroups(
                            new Caller(request), List.of(groupId), BufferSupplier.NO_CACHING),
            (groupId, error) ->
                new DeletableGroupResult().setGroupId(groupId).setErrorCode(error.code()))
        .thenApply(
            results -> {
              DeleteGroupsResponseData response = new DeleteGroupsResponseData();
              // A result can be in only one of Kafka's collections.
              results.forEach(result -> response.results().add(result.duplicate()));
              return response;
            });
  }

  /** Asks about each group once, or a short request could ask for a vast response. */
  private <T> CompletableFuture<List<T>> each(
      Request<?> request,
      AclOperation operation,
      List<String> groupIds,
      BiFunction<GroupMachine, String, CompletableFuture<? extends Iterable<T>>> ask,
      BiFunction<String, Errors, T> refusal) {
    return GroupRequests.all(
        groupIds.stream()
            .distinct()
            .map(
                groupId ->
                    requests
                        .<T>call(
                            request,
                            operation,
                            groupId,
                            machine ->
                                ask.apply(machine, groupId).thenApply(one -> one.iterator().next()))
                        .exceptionally(
                            failure -> refusal.apply(groupId, Errors.forException(failure))))
            .toList());
  }

  private boolean mayDescribe(Request<?> request, Stream<String> topics) {
    return topics
        .distinct()
        .allMatch(
            topic -> authorizer.authorizeTopic(request.connection(), AclOperation.DESCRIBE, topic));
  }

  private int operations(Request<?> request, String groupId) {
    return authorizer.authorizedOperations(request.connection(), ResourceType.GROUP, groupId);
  }
}
