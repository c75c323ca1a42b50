package io.penstock.broker.group;

import io.penstock.broker.network.Request;
import io.penstock.broker.security.Authorizer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.resource.ResourceType;

/** Takes a client's request to the coordinator thread, if the client may act on the group. */
final class GroupRequests {
  private final CoordinatorThread thread;
  private final Authorizer authorizer;

  GroupRequests(CoordinatorThread thread, Authorizer authorizer) {
    this.thread = thread;
    this.authorizer = authorizer;
  }

  /** The results in order, once all have arrived. */
  static <T> CompletableFuture<List<T>> all(List<CompletableFuture<T>> parts) {
    return CompletableFuture.allOf(parts.toArray(CompletableFuture<?>[]::new))
        .thenApply(_ -> parts.stream().map(CompletableFuture::join).toList());
  }

  boolean allows(Request<?> request, AclOperation operation, String groupId) {
    return authorizer.authorize(request.connection(), operation, ResourceType.GROUP, groupId);
  }

  void submit(
      Request<?> request,
      AclOperation operation,
      String groupId,
      CompletableFuture<?> reply,
      ShardRunner.Event event) {
    if (allows(request, operation, groupId)) {
      thread.submit(groupId, reply, event);
    } else {
      reply.completeExceptionally(Errors.GROUP_AUTHORIZATION_FAILED.exception());
    }
  }

  /** For an event that has its answer at once. */
  <T> CompletableFuture<T> call(
      Request<?> request,
      AclOperation operation,
      String groupId,
      BiFunction<GroupShard, Step, T> call) {
    CompletableFuture<T> reply = new CompletableFuture<>();
    submit(
        request,
        operation,
        groupId,
        reply,
        (shard, step) -> step.reply(reply, call.apply(shard, step)));
    return reply;
  }
}
