package io.penstock.broker.group;

import io.penstock.broker.network.Apis;
import io.penstock.broker.network.Request;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupResponseData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.JoinGroupResponse;
import org.apache.kafka.common.requests.SyncGroupRequest;
import org.apache.kafka.common.utils.internals.BufferSupplier;

/** Serves the classic protocol: JoinGroup, SyncGroup, Heartbeat and LeaveGroup. */
final class ClassicApis {
  private static final int BATCHED_LEAVE_VERSION = 3;

  private final GroupRequests requests;

  ClassicApis(GroupRequests requests) {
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
    if (request.version() == 0) {
      body.setRebalanceTimeoutMs(body.sessionTimeoutMs());
    }
    return call(request, body.groupId(), machine -> machine.join(new Caller(request), body))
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
    return call(
            request,
            body.groupId(),
            machine ->
                machine.service().syncGroup(new Caller(request), body, BufferSupplier.NO_CACHING))
        // Clients don't expect a loading coordinator here, and the rebalance is lost in any case.
        .exceptionally(
            failure ->
                new SyncGroupResponseData()
                    .setErrorCode(whileLoading(failure, Errors.REBALANCE_IN_PROGRESS).code()));
  }

  private CompletableFuture<HeartbeatResponseData> heartbeat(
      Request<HeartbeatRequestData> request) {
    HeartbeatRequestData body = request.body();
    return call(
            request,
            body.groupId(),
            machine -> machine.service().heartbeat(new Caller(request), body))
        .exceptionally(
            failure ->
                new HeartbeatResponseData()
                    .setErrorCode(whileLoading(failure, Errors.NONE).code()));
  }

  private CompletableFuture<LeaveGroupResponseData> leave(Request<LeaveGroupRequestData> request) {
    LeaveGroupRequestData body = request.body();
    boolean batched = request.version() >= BATCHED_LEAVE_VERSION;
    if (!batched) {
      body.setMembers(
          List.of(new LeaveGroupRequestData.MemberIdentity().setMemberId(body.memberId())));
    }
    return call(
            request,
            body.groupId(),
            machine -> {
              var reply = machine.service().leaveGroup(new Caller(request), body);
              machine.reviewSources(body.groupId(), null);
              return reply;
            })
        .thenApply(
            response ->
                batched || response.members().isEmpty()
                    ? response
                    : new LeaveGroupResponseData()
                        .setErrorCode(response.members().getFirst().errorCode()))
        .exceptionally(
            failure ->
                new LeaveGroupResponseData().setErrorCode(Errors.forException(failure).code()));
  }

  private <T> CompletableFuture<T> call(
      Request<?> request, String groupId, Function<GroupMachine, CompletableFuture<T>> call) {
    return groupId.isEmpty()
        ? CompletableFuture.failedFuture(Errors.INVALID_GROUP_ID.exception())
        : requests.call(request, AclOperation.READ, groupId, call);
  }

  private static Errors whileLoading(Throwable failure, Errors instead) {
    Errors error = Errors.forException(failure);
    return error == Errors.COORDINATOR_LOAD_IN_PROGRESS ? instead : error;
  }
}
