package io.penstock.broker.group;

import io.penstock.broker.network.Apis;
import io.penstock.broker.network.Request;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupResponseData.MemberResponse;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.JoinGroupResponse;
import org.apache.kafka.common.requests.SyncGroupRequest;

/** Serves JoinGroup, SyncGroup, Heartbeat and LeaveGroup. */
final class MembershipApis {
  private static final int BATCHED_LEAVE_VERSION = 3;

  private final GroupRequests requests;

  MembershipApis(GroupRequests requests) {
    this.requests = requests;
  }

  void register(Apis apis) {
    apis.register(ApiKeys.JOIN_GROUP, JoinGroupRequestData.class, this::join)
        .register(ApiKeys.SYNC_GROUP, SyncGroupRequestData.class, this::sync)
        .register(ApiKeys.HEARTBEAT, HeartbeatRequestData.class, this::heartbeat)
        .register(ApiKeys.LEAVE_GROUP, LeaveGroupRequestData.class, this::leave);
  }

  private CompletableFuture<JoinGroupResponseData> join(Request<JoinGroupRequestData> request) {
    JoinGroupRequestData body = request.body();
    ClientOrigin origin =
        new ClientOrigin(
            request.clientId(),
            "/" + request.connection().remoteAddress().getAddress().getHostAddress());
    CompletableFuture<JoinGroupResponseData> reply = new CompletableFuture<>();
    submit(
        request,
        body.groupId(),
        reply,
        (shard, step) -> shard.joins.join(step, body, request.version(), origin, reply));
    return reply
        .exceptionally(
            failure ->
                new JoinGroupResponseData()
                    .setMemberId(body.memberId())
                    .setErrorCode(Errors.forException(failure).code()))
        .thenApply(response -> new JoinGroupResponse(response, request.version()).data());
  }

  private CompletableFuture<SyncGroupResponseData> sync(Request<SyncGroupRequestData> request) {
    SyncGroupRequestData body = request.body();
    if (!new SyncGroupRequest(body, request.version()).areMandatoryProtocolTypeAndNamePresent()) {
      return CompletableFuture.completedFuture(
          new SyncGroupResponseData().setErrorCode(Errors.INCONSISTENT_GROUP_PROTOCOL.code()));
    }
    CompletableFuture<SyncGroupResponseData> reply = new CompletableFuture<>();
    submit(request, body.groupId(), reply, (shard, step) -> shard.members.sync(step, body, reply));
    // Clients don't expect a loading coordinator here, and the rebalance is lost in any case.
    return reply.exceptionally(
        failure ->
            new SyncGroupResponseData()
                .setErrorCode(whileLoading(failure, Errors.REBALANCE_IN_PROGRESS).code()));
  }

  private CompletableFuture<HeartbeatResponseData> heartbeat(
      Request<HeartbeatRequestData> request) {
    HeartbeatRequestData body = request.body();
    MemberIdentity member =
        new MemberIdentity(
            body.groupId(), body.memberId(), body.groupInstanceId(), body.generationId());
    CompletableFuture<Errors> reply = new CompletableFuture<>();
    // It reveals nothing that is stored, so it does not wait for the log.
    submit(
        request,
        body.groupId(),
        reply,
        (shard, step) -> reply.complete(shard.members.heartbeat(step, member)));
    return reply
        .exceptionally(failure -> whileLoading(failure, Errors.NONE))
        .thenApply(error -> new HeartbeatResponseData().setErrorCode(error.code()));
  }

  private CompletableFuture<LeaveGroupResponseData> leave(Request<LeaveGroupRequestData> request) {
    LeaveGroupRequestData body = request.body();
    boolean batched = request.version() >= BATCHED_LEAVE_VERSION;
    List<LeaveGroupRequestData.MemberIdentity> leavers =
        batched
            ? body.members()
            : List.of(new LeaveGroupRequestData.MemberIdentity().setMemberId(body.memberId()));
    CompletableFuture<List<MemberResponse>> reply = new CompletableFuture<>();
    submit(
        request,
        body.groupId(),
        reply,
        (shard, step) -> step.reply(reply, shard.members.leave(step, body.groupId(), leavers)));
    return reply
        .thenApply(
            results ->
                batched
                    ? new LeaveGroupResponseData().setMembers(results)
                    : new LeaveGroupResponseData().setErrorCode(results.getFirst().errorCode()))
        .exceptionally(
            failure ->
                new LeaveGroupResponseData().setErrorCode(Errors.forException(failure).code()));
  }

  private void submit(
      Request<?> request, String groupId, CompletableFuture<?> reply, ShardRunner.Event event) {
    if (groupId.isEmpty()) {
      reply.completeExceptionally(Errors.INVALID_GROUP_ID.exception());
    } else {
      requests.submit(request, AclOperation.READ, groupId, reply, event);
    }
  }

  private static Errors whileLoading(Throwable failure, Errors instead) {
    Errors error = Errors.forException(failure);
    return error == Errors.COORDINATOR_LOAD_IN_PROGRESS ? instead : error;
  }
}
