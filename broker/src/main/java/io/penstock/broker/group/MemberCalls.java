package io.penstock.broker.group;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupResponseData.MemberResponse;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** What a member asks once it has joined: SyncGroup, Heartbeat and LeaveGroup. */
final class MemberCalls {
  private final Groups groups;
  private final Rebalances rebalances;

  MemberCalls(Groups groups, Rebalances rebalances) {
    this.groups = groups;
    this.rebalances = rebalances;
  }

  void sync(
      Step step, SyncGroupRequestData request, CompletableFuture<SyncGroupResponseData> reply) {
    Group group = groups.get(request.groupId(), Errors.UNKNOWN_MEMBER_ID);
    Member member =
        group.identifyCurrent(
            new MemberIdentity(
                group.id, request.memberId(), request.groupInstanceId(), request.generationId()));
    if ((request.protocolType() != null && !request.protocolType().equals(group.protocolType))
        || (request.protocolName() != null && !request.protocolName().equals(group.protocol))) {
      throw Errors.INCONSISTENT_GROUP_PROTOCOL.exception();
    }
    if (group.state == GroupState.PREPARING_REBALANCE) {
      throw Errors.REBALANCE_IN_PROGRESS.exception();
    }
    rebalances.refuseSync(step, group, member, Errors.REBALANCE_IN_PROGRESS);
    member.awaitingSync = reply;
    group.unsynced.remove(member);
    if (group.unsynced.isEmpty()) {
      group.syncDeadline.cancel();
    }
    if (group.state == GroupState.STABLE) {
      rebalances.answerSync(step, group, member);
    } else if (member.id.equals(group.leaderId)) {
      Map<String, byte[]> assignments = new HashMap<>();
      request.assignments().forEach(each -> assignments.put(each.memberId(), each.assignment()));
      rebalances.completeSync(step, group, assignments);
    }
  }

  Errors heartbeat(Step step, MemberIdentity identity) {
    Group group = groups.get(identity.groupId(), Errors.UNKNOWN_MEMBER_ID);
    rebalances.keepAlive(step, group, group.identifyCurrent(identity));
    return group.state == GroupState.PREPARING_REBALANCE
        ? Errors.REBALANCE_IN_PROGRESS
        : Errors.NONE;
  }

  List<MemberResponse> leave(
      Step step, String groupId, List<LeaveGroupRequestData.MemberIdentity> leavers) {
    Group group = groups.find(groupId);
    int sizeBefore = group == null ? 0 : group.members().size();
    List<MemberResponse> results = new ArrayList<>();
    for (LeaveGroupRequestData.MemberIdentity leaver : leavers) {
      Errors error =
          group == null
              ? Errors.UNKNOWN_MEMBER_ID
              : remove(step, group, leaver.memberId(), leaver.groupInstanceId());
      results.add(
          new MemberResponse()
              .setMemberId(leaver.memberId())
              .setGroupInstanceId(leaver.groupInstanceId())
              .setErrorCode(error.code()));
    }
    if (group != null && group.members().size() < sizeBefore) {
      rebalances.membershipChanged(step, group);
    } else if (group != null) {
      rebalances.completeJoinIfReady(step, group);
    }
    return results;
  }

  private Errors remove(Step step, Group group, String memberId, @Nullable String instanceId) {
    Timers.Timer promise = group.promisedIds.remove(memberId);
    if (promise != null) {
      promise.cancel();
      return Errors.NONE;
    }
    Member member = instanceId == null ? group.member(memberId) : group.staticMember(instanceId);
    if (member == null) {
      return Errors.UNKNOWN_MEMBER_ID;
    }
    // An administrator removes a static member by its instance id alone.
    if (!memberId.isEmpty() && !memberId.equals(member.id)) {
      return Errors.FENCED_INSTANCE_ID;
    }
    rebalances.remove(step, group, member, Errors.UNKNOWN_MEMBER_ID);
    return Errors.NONE;
  }
}
