package io.penstock.broker.group;

import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** JoinGroup: who may join, under which id, and whether that takes a rebalance. */
final class Joins {
  /** From this version a new member first fetches an id, so that its retries add no members. */
  private static final int ID_FIRST_VERSION = 4;

  private static final int SKIP_ASSIGNMENT_VERSION = 9;
  private static final int MAX_ID_PREFIX_CHARS = 255;

  private record Join(
      JoinGroupRequestData request,
      short version,
      ClientOrigin origin,
      Map<String, ByteBuffer> protocols,
      CompletableFuture<JoinGroupResponseData> reply) {}

  private final GroupLimits limits;
  private final Groups groups;
  private final Rebalances rebalances;
  private final Timers timers;
  private final Supplier<UUID> ids;

  Joins(
      GroupLimits limits, Groups groups, Rebalances rebalances, Timers timers, Supplier<UUID> ids) {
    this.limits = limits;
    this.groups = groups;
    this.rebalances = rebalances;
    this.timers = timers;
    this.ids = ids;
  }

  void join(
      Step step,
      JoinGroupRequestData request,
      short version,
      ClientOrigin origin,
      CompletableFuture<JoinGroupResponseData> reply) {
    Map<String, ByteBuffer> protocols = new LinkedHashMap<>();
    request
        .protocols()
        .forEach(p -> protocols.putIfAbsent(p.name(), ByteBuffer.wrap(p.metadata())));
    Join join = new Join(request, version, origin, protocols, reply);
    checkRequest(join);

    boolean hasId = !request.memberId().isEmpty();
    Group group =
        hasId
            ? groups.get(request.groupId(), Errors.UNKNOWN_MEMBER_ID)
            : groups.getOrCreate(step, request.groupId());
    Member known =
        hasId ? group.member(request.memberId()) : group.staticMember(request.groupInstanceId());
    checkRoom(step, group, known, join);
    if (!group.supports(request.protocolType(), protocols.keySet())) {
      throw Errors.INCONSISTENT_GROUP_PROTOCOL.exception();
    }

    if (hasId
        && request.groupInstanceId() == null
        && group.promisedIds.containsKey(request.memberId())) {
      group.promisedIds.remove(request.memberId()).cancel();
      admit(step, group, request.memberId(), join);
    } else if (hasId) {
      rejoin(step, group, group.identify(request.memberId(), request.groupInstanceId()), join);
    } else if (known != null) {
      replaceStatic(step, group, known, join);
    } else if (request.groupInstanceId() == null && version >= ID_FIRST_VERSION) {
      promiseId(step, group, join);
    } else {
      admit(step, group, newId(join), join);
    }
  }

  private void checkRequest(Join join) {
    JoinGroupRequestData request = join.request();
    if (request.sessionTimeoutMs() < limits.minSessionTimeoutMs()
        || request.sessionTimeoutMs() > limits.maxSessionTimeoutMs()) {
      throw Errors.INVALID_SESSION_TIMEOUT.exception();
    }
    if (!GroupRecordFormat.fits(request.groupInstanceId())
        || !GroupRecordFormat.fits(request.protocolType())
        || !GroupRecordFormat.fits(join.origin().clientId())
        || !join.protocols().keySet().stream().allMatch(GroupRecordFormat::fits)) {
      throw Errors.INVALID_REQUEST.exception();
    }
  }

  private void checkRoom(Step step, Group group, @Nullable Member known, Join join) {
    // In a rebalance only those who have rejoined count, so that a lowered limit takes effect.
    boolean hasPlace =
        group.state == GroupState.PREPARING_REBALANCE
            ? (known != null && known.awaitingJoin != null)
                || group.joiningCount() < limits.maxMembers()
            : known != null || group.members().size() < limits.maxMembers();
    if (hasPlace
        && group.subscriptionBytesWith(known, join.protocols())
            <= GroupLimits.MAX_GENERATION_BYTES) {
      return;
    }
    Timers.Timer promise = group.promisedIds.remove(join.request().memberId());
    if (promise != null) {
      promise.cancel();
    }
    if (known != null && !hasPlace) {
      rebalances.remove(step, group, known, Errors.GROUP_MAX_SIZE_REACHED);
    }
    rebalances.completeJoinIfReady(step, group);
    throw Errors.GROUP_MAX_SIZE_REACHED.exception();
  }

  private void promiseId(Step step, Group group, Join join) {
    if (group.promisedIds.size() >= limits.maxMembers()) {
      group.promisedIds.pollFirstEntry().getValue().cancel();
    }
    String id = newId(join);
    Timers.Timer expiry = timers.newTimer();
    expiry.set(
        step,
        join.request().sessionTimeoutMs(),
        later -> {
          group.promisedIds.remove(id);
          rebalances.completeJoinIfReady(later, group);
        });
    group.promisedIds.put(id, expiry);
    step.reply(
        join.reply(),
        new JoinGroupResponseData().setMemberId(id).setErrorCode(Errors.MEMBER_ID_REQUIRED.code()));
  }

  private void admit(Step step, Group group, String id, Join join) {
    Member member =
        new Member(id, join.request().groupInstanceId(), join.origin(), timers.newTimer());
    member.isNew = true;
    group.protocolType = join.request().protocolType();
    group.grewWhileGathering = true;
    group.add(member);
    awaitRebalance(step, group, member, join);
  }

  private void rejoin(Step step, Group group, Member member, Join join) {
    // The leader of a stable group rejoins to assign anew, as when a topic gains partitions.
    boolean missedOurAnswer =
        member.hasProtocols(join.protocols())
            && (group.state == GroupState.COMPLETING_REBALANCE
                || (group.state == GroupState.STABLE && !member.id.equals(group.leaderId)));
    if (missedOurAnswer) {
      step.reply(join.reply(), group.joinResponse(member));
    } else {
      awaitRebalance(step, group, member, join);
    }
  }

  /** A static member has restarted. It gets a new id, which fences its former self. */
  private void replaceStatic(Step step, Group group, Member former, Join join) {
    Member member = new Member(newId(join), former.instanceId, join.origin(), timers.newTimer());
    member.assignment = former.assignment;
    rebalances.remove(step, group, former, Errors.FENCED_INSTANCE_ID);
    group.add(member);
    update(step, group, member, join);
    boolean leads = former.id.equals(group.leaderId);
    if (leads) {
      group.leaderId = member.id;
    }
    // While the leader assigns, it knows only the former id, so that too takes a rebalance.
    if (group.state != GroupState.STABLE
        || !group.electProtocol().equals(group.protocol)
        || !rebalances.store(step, group)) {
      awaitRebalance(step, group, member, join);
      return;
    }
    JoinGroupResponseData response = group.joinResponse(member);
    if (join.version() >= SKIP_ASSIGNMENT_VERSION) {
      response.setSkipAssignment(leads);
    } else if (leads) {
      // An older client that heard it leads would assign, and a stable group would ignore that.
      response.setLeader(former.id).setMembers(List.of());
    }
    step.reply(join.reply(), response);
  }

  private void awaitRebalance(Step step, Group group, Member member, Join join) {
    update(step, group, member, join);
    CompletableFuture<JoinGroupResponseData> superseded = group.swapJoin(member, join.reply());
    if (superseded != null) {
      superseded.completeExceptionally(Errors.REBALANCE_IN_PROGRESS.exception());
    }
    rebalances.membershipChanged(step, group);
  }

  private void update(Step step, Group group, Member member, Join join) {
    member.sessionTimeoutMs = join.request().sessionTimeoutMs();
    member.rebalanceTimeoutMs =
        join.version() == 0 ? member.sessionTimeoutMs : join.request().rebalanceTimeoutMs();
    group.setProtocols(member, join.protocols());
    rebalances.keepAlive(step, group, member);
  }

  private String newId(Join join) {
    String prefix =
        Objects.requireNonNullElse(join.request().groupInstanceId(), join.origin().clientId());
    return (prefix.length() > MAX_ID_PREFIX_CHARS ? "member" : prefix) + "-" + ids.get();
  }
}
