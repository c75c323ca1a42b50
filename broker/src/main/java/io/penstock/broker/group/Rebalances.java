package io.penstock.broker.group;

import io.penstock.broker.group.GroupRecord.StoredGeneration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Moves a group from one generation to the next.
 *
 * <pre>
 * Empty --join--> PreparingRebalance --all joined--> CompletingRebalance --leader syncs--> Stable
 *   ^--none left--'       ^-----------------'--- a member joins, changes or goes ----------'
 * </pre>
 */
final class Rebalances {
  private static final Logger LOG = LoggerFactory.getLogger(Rebalances.class);

  /** A client that gave up on its first join never uses the id, so the id must not live long. */
  private static final int FIRST_JOIN_TIMEOUT_MS = 5 * 60 * 1000;

  private final GroupLimits limits;
  private final CommitSources sources;

  Rebalances(GroupLimits limits, CommitSources sources) {
    this.limits = limits;
    this.sources = sources;
  }

  /** Starts a rebalance, or lets the one under way end if it now can. */
  void membershipChanged(Step step, Group group) {
    switch (group.state) {
      case EMPTY -> gather(step, group);
      case PREPARING_REBALANCE -> completeJoinIfReady(step, group);
      default -> {
        group
            .members()
            .forEach(member -> refuseSync(step, group, member, Errors.REBALANCE_IN_PROGRESS));
        group.syncDeadline.cancel();
        group.unsynced.clear();
        group.moveTo(step, GroupState.PREPARING_REBALANCE);
        group.joinDeadline.set(
            step, group.rebalanceTimeoutMs(), later -> completeJoin(later, group));
        completeJoinIfReady(step, group);
      }
    }
  }

  void completeJoinIfReady(Step step, Group group) {
    if (group.state == GroupState.PREPARING_REBALANCE
        && !group.gathering
        && group.allHaveJoined()) {
      completeJoin(step, group);
    }
  }

  /** Stores the leader's assignments, and hands each waiting member its own. */
  void completeSync(Step step, Group group, Map<String, byte[]> assignments) {
    group
        .members()
        .forEach(
            member -> member.assignment = assignments.getOrDefault(member.id, Member.NO_BYTES));
    if (!store(step, group)) {
      group
          .members()
          .forEach(member -> refuseSync(step, group, member, Errors.UNKNOWN_SERVER_ERROR));
      membershipChanged(step, group);
      return;
    }
    group.moveTo(step, GroupState.STABLE);
    group.members().forEach(member -> answerSync(step, group, member));
  }

  void answerSync(Step step, Group group, Member member) {
    if (member.awaitingSync != null) {
      step.reply(
          member.awaitingSync,
          new SyncGroupResponseData()
              .setProtocolType(group.protocolType)
              .setProtocolName(group.protocol)
              .setAssignment(member.assignment));
      member.awaitingSync = null;
      keepAlive(step, group, member);
    }
  }

  /** Writes the group's generation, unless it is too large. */
  boolean store(Step step, Group group) {
    StoredGeneration stored = group.toStored();
    if (GroupRecordFormat.maxBytes(stored) > GroupLimits.MAX_GENERATION_BYTES) {
      LOG.warn(
          "A group of {} members has over {} bytes of subscriptions and assignments. Split it into smaller groups.",
          stored.members().size(),
          GroupLimits.MAX_GENERATION_BYTES);
      return false;
    }
    step.write(new GroupRecord.Generation(group.id, stored));
    return true;
  }

  /** Starts the member's session timeout afresh. */
  void keepAlive(Step step, Group group, Member member) {
    member.session.set(
        step,
        member.isNew ? FIRST_JOIN_TIMEOUT_MS : member.sessionTimeoutMs,
        later -> {
          // A member can't send heartbeats while it waits for us. Our answer starts its session
          // again.
          if (member.isNew || (member.awaitingJoin == null && member.awaitingSync == null)) {
            remove(later, group, member, Errors.UNKNOWN_MEMBER_ID);
            membershipChanged(later, group);
          }
        });
  }

  /** Takes a member out, after its last commits, and fails what it was waiting for. */
  void remove(Step step, Group group, Member member, Errors reason) {
    sources.endMember(step, group, member.id, reason);
    CompletableFuture<JoinGroupResponseData> join = group.swapJoin(member, null);
    if (join != null) {
      join.completeExceptionally(reason.exception());
    }
    refuseSync(step, group, member, reason);
    member.session.cancel();
    group.remove(member);
  }

  void refuseSync(Step step, Group group, Member member, Errors reason) {
    if (member.awaitingSync != null) {
      member.awaitingSync.completeExceptionally(reason.exception());
      member.awaitingSync = null;
      keepAlive(step, group, member);
    }
  }

  /** Members tend to start together, so the first rebalance waits for as long as more arrive. */
  private void gather(Step step, Group group) {
    sources.endGeneration(step, group, Errors.UNKNOWN_MEMBER_ID);
    group.moveTo(step, GroupState.PREPARING_REBALANCE);
    group.gathering = true;
    gatherFor(step, group, group.rebalanceTimeoutMs());
  }

  private void gatherFor(Step step, Group group, int remainingMs) {
    int delayMs = Math.min(limits.initialRebalanceDelayMs(), remainingMs);
    group.grewWhileGathering = false;
    group.joinDeadline.set(
        step,
        delayMs,
        later -> {
          if (group.grewWhileGathering && remainingMs > delayMs) {
            gatherFor(later, group, remainingMs - delayMs);
          } else {
            completeJoin(later, group);
          }
        });
  }

  private void completeJoin(Step step, Group group) {
    group.joinDeadline.cancel();
    group.gathering = false;
    for (Member member : List.copyOf(group.members())) {
      // A static member keeps its place until its session ends: it may just be restarting.
      if (member.awaitingJoin == null && member.instanceId == null) {
        remove(step, group, member, Errors.UNKNOWN_MEMBER_ID);
      }
    }
    if (group.joiningCount() == 0 && !group.members().isEmpty()) {
      // Nobody could lead. The next join or expiry ends the wait, or sets it again.
      group.joinDeadline.set(
          step, Math.max(group.rebalanceTimeoutMs(), 1000), later -> completeJoin(later, group));
      return;
    }
    sources.endGeneration(step, group, Errors.ILLEGAL_GENERATION);
    group.generation++;
    if (group.members().isEmpty()) {
      group.protocol = null;
      group.leaderId = null;
      group.moveTo(step, GroupState.EMPTY);
      step.write(new GroupRecord.Generation(group.id, group.toStored()));
    } else {
      startGeneration(step, group);
    }
  }

  private void startGeneration(Step step, Group group) {
    Member leader = group.leaderId == null ? null : group.member(group.leaderId);
    if (leader == null || leader.awaitingJoin == null) {
      group.leaderId =
          group.members().stream()
              .filter(member -> member.awaitingJoin != null)
              .findFirst()
              .orElseThrow()
              .id;
    }
    group.protocol = group.electProtocol();
    group.moveTo(step, GroupState.COMPLETING_REBALANCE);
    for (Member member : group.members()) {
      CompletableFuture<JoinGroupResponseData> join = group.swapJoin(member, null);
      member.isNew = false;
      member.assignment = Member.NO_BYTES;
      if (join != null) {
        step.reply(join, group.joinResponse(member));
        group.unsynced.add(member);
        keepAlive(step, group, member);
      }
    }
    group.syncDeadline.set(step, group.rebalanceTimeoutMs(), later -> removeUnsynced(later, group));
  }

  /** Heartbeats alone must not keep a member that never takes up its partitions. */
  private void removeUnsynced(Step step, Group group) {
    if (!group.unsynced.isEmpty()) {
      List.copyOf(group.unsynced)
          .forEach(member -> remove(step, group, member, Errors.UNKNOWN_MEMBER_ID));
      membershipChanged(step, group);
    }
  }
}
