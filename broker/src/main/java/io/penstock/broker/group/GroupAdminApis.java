package io.penstock.broker.group;

import io.penstock.broker.network.Apis;
import io.penstock.broker.network.Request;
import io.penstock.broker.security.Authorizer;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.DeleteGroupsResponseData;
import org.apache.kafka.common.message.DeleteGroupsResponseData.DeletableGroupResult;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.DescribeGroupsResponseData;
import org.apache.kafka.common.message.DescribeGroupsResponseData.DescribedGroup;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.ListGroupsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.resource.ResourceType;

/** Serves ListGroups, DescribeGroups and DeleteGroups. */
final class GroupAdminApis {
  /** Before this version, a group that does not exist is described as dead, with no error. */
  private static final int NOT_FOUND_VERSION = 6;

  private final CoordinatorThread thread;
  private final GroupRequests requests;
  private final Authorizer authorizer;

  GroupAdminApis(CoordinatorThread thread, GroupRequests requests, Authorizer authorizer) {
    this.thread = thread;
    this.requests = requests;
    this.authorizer = authorizer;
  }

  void register(Apis apis) {
    apis.register(ApiKeys.LIST_GROUPS, ListGroupsRequestData.class, this::list)
        .register(ApiKeys.DESCRIBE_GROUPS, DescribeGroupsRequestData.class, this::describe)
        .register(ApiKeys.DELETE_GROUPS, DeleteGroupsRequestData.class, this::delete);
  }

  private CompletableFuture<ListGroupsResponseData> list(Request<ListGroupsRequestData> request) {
    boolean seesAll = authorizer.authorizeCluster(request.connection(), AclOperation.DESCRIBE);
    Predicate<String> state = filter(request.body().statesFilter());
    Predicate<String> type = filter(request.body().typesFilter());
    return thread
        .askEachShard(false, GroupShard::list)
        .thenApplyAsync(
            shards ->
                new ListGroupsResponseData()
                    .setGroups(
                        shards.stream()
                            .flatMap(List::stream)
                            .filter(
                                group ->
                                    state.test(group.groupState()) && type.test(group.groupType()))
                            .filter(
                                group ->
                                    seesAll
                                        || requests.allows(
                                            request, AclOperation.DESCRIBE, group.groupId()))
                            .toList()),
            request.connection().eventLoop())
        .exceptionally(
            failure ->
                new ListGroupsResponseData().setErrorCode(Errors.forException(failure).code()));
  }

  private CompletableFuture<DescribeGroupsResponseData> describe(
      Request<DescribeGroupsRequestData> request) {
    return GroupRequests.all(
            request.body().groups().stream()
                .distinct()
                .map(groupId -> describeOne(request, groupId))
                .toList())
        .thenApply(groups -> new DescribeGroupsResponseData().setGroups(groups));
  }

  private CompletableFuture<DescribedGroup> describeOne(
      Request<DescribeGroupsRequestData> request, String groupId) {
    int operations =
        request.body().includeAuthorizedOperations()
            ? authorizer.authorizedOperations(request.connection(), ResourceType.GROUP, groupId)
            : Integer.MIN_VALUE;
    return requests
        .call(request, AclOperation.DESCRIBE, groupId, (shard, _) -> shard.describe(groupId))
        .exceptionally(
            failure -> undescribed(groupId, Errors.forException(failure), request.version()))
        .thenApply(
            group ->
                group.errorCode() == Errors.NONE.code()
                    ? group.setAuthorizedOperations(operations)
                    : group);
  }

  private static DescribedGroup undescribed(String groupId, Errors error, short version) {
    DescribedGroup group = new DescribedGroup().setGroupId(groupId);
    if (error != Errors.GROUP_ID_NOT_FOUND) {
      return group.setErrorCode(error.code());
    }
    group.setGroupState(GroupState.DEAD.toString());
    return version < NOT_FOUND_VERSION
        ? group
        : group.setErrorCode(error.code()).setErrorMessage("Group " + groupId + " not found.");
  }

  private CompletableFuture<DeleteGroupsResponseData> delete(
      Request<DeleteGroupsRequestData> request) {
    return GroupRequests.all(
            request.body().groupsNames().stream()
                .distinct()
                .map(groupId -> deleteOne(request, groupId))
                .toList())
        .thenApply(
            results -> {
              DeleteGroupsResponseData response = new DeleteGroupsResponseData();
              response.results().addAll(results);
              return response;
            });
  }

  private CompletableFuture<DeletableGroupResult> deleteOne(Request<?> request, String groupId) {
    return requests
        .call(
            request,
            AclOperation.DELETE,
            groupId,
            (shard, step) -> {
              shard.delete(step, groupId);
              return Errors.NONE;
            })
        .exceptionally(Errors::forException)
        .thenApply(
            error -> new DeletableGroupResult().setGroupId(groupId).setErrorCode(error.code()));
  }

  private static Predicate<String> filter(List<String> wanted) {
    Set<String> names =
        wanted.stream()
            .map(name -> name.strip().toLowerCase(Locale.ROOT))
            .collect(Collectors.toSet());
    return name -> names.isEmpty() || names.contains(name.toLowerCase(Locale.ROOT));
  }
}
