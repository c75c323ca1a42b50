package io.penstock.broker.group;

import static java.util.Objects.requireNonNull;

import io.penstock.broker.group.GroupRecord.StoredGeneration;
import io.penstock.broker.group.GroupRecord.StoredMember;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.internals.ConsumerProtocol;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.JoinGroupResponseData.JoinGroupResponseMember;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.types.SchemaException;
import org.jspecify.annotations.Nullable;

/**
 * A group's live membership. It starts from the last stored generation and runs ahead of it during
 * a rebalance; what is lost in a failover, members repeat by joining again.
 */
final class Group {
  final String id;
  final Timers.Timer joinDeadline;
  final Timers.Timer syncDeadline;

  /** Ids given out with MEMBER_ID_REQUIRED that have not come back yet, oldest first. */
  final LinkedHashMap<String, Timers.Timer> promisedIds = new LinkedHashMap<>();

  /** Members of this generation that have not asked for their assignment yet. */
  final Set<Member> unsynced = new LinkedHashSet<>();

  /** By member id, which is empty for consumers that assign their own partitions. */
  final Map<String, Set<MemberCommits.Source>> sources = new HashMap<>();

  GroupState state = GroupState.EMPTY;
  long changedAtMs;
  int generation;

  /** Empty for a group that only stores offsets. */
  String protocolType = "";

  @Nullable String protocol;
  @Nullable String leaderId;

  /** True while the first rebalance waits for more members to turn up. */
  boolean gathering;

  boolean grewWhileGathering;

  private final Map<String, Member> members = new LinkedHashMap<>();
  private final Map<String, Member> staticMembers = new HashMap<>();
  private final Map<String, Integer> supporters = new HashMap<>();
  private int joiningCount;
  private long subscriptionBytes;

  Group(String id, Timers timers) {
    this.id = id;
    this.joinDeadline = timers.newTimer();
    this.syncDeadline = timers.newTimer();
  }

  static Group restore(String id, StoredGeneration stored, Timers timers) {
    Group group = new Group(id, timers);
    group.state = stored.members().isEmpty() ? GroupState.EMPTY : GroupState.STABLE;
    group.changedAtMs = stored.changedAtMs();
    group.generation = stored.generation();
    group.protocolType = stored.protocolType();
    group.protocol = stored.protocol();
    group.leaderId = stored.leaderId();
    for (StoredMember from : stored.members()) {
      Member member = new Member(from.id(), from.instanceId(), from.origin(), timers.newTimer());
      member.sessionTimeoutMs = from.sessionTimeoutMs();
      member.rebalanceTimeoutMs = from.rebalanceTimeoutMs();
      member.assignment = from.assignment().array();
      group.add(member);
      group.setProtocols(member, Map.of(requireNonNull(stored.protocol()), from.subscription()));
    }
    return group;
  }

  StoredGeneration toStored() {
    return new StoredGeneration(
        protocolType,
        generation,
        protocol,
        leaderId,
        changedAtMs,
        members.values().stream()
            .map(member -> member.toStored(requireNonNull(protocol)))
            .toList());
  }

  void moveTo(Step step, GroupState next) {
    state = next;
    changedAtMs = step.wallMs;
  }

  Collection<Member> members() {
    return members.values();
  }

  @Nullable Member member(String memberId) {
    return members.get(memberId);
  }

  @Nullable Member staticMember(@Nullable String instanceId) {
    return instanceId == null ? null : staticMembers.get(instanceId);
  }

  /** The member that a request comes from; throws Kafka's error if there is none. */
  Member identify(String memberId, @Nullable String instanceId) {
    Member member = instanceId == null ? members.get(memberId) : staticMembers.get(instanceId);
    if (member == null) {
      throw Errors.UNKNOWN_MEMBER_ID.exception();
    }
    if (!member.id.equals(memberId)) {
      throw Errors.FENCED_INSTANCE_ID.exception();
    }
    return member;
  }

  /** As {@link #identify}, and the request must be of this generation. */
  Member identifyCurrent(MemberIdentity identity) {
    Member member = identify(identity.memberId(), identity.instanceId());
    if (identity.generation() != generation) {
      throw Errors.ILLEGAL_GENERATION.exception();
    }
    return member;
  }

  void add(Member member) {
    members.put(member.id, member);
    if (member.instanceId != null) {
      staticMembers.put(member.instanceId, member);
    }
  }

  void remove(Member member) {
    setProtocols(member, Map.of());
    members.remove(member.id);
    if (member.instanceId != null) {
      staticMembers.remove(member.instanceId);
    }
    unsynced.remove(member);
  }

  void setProtocols(Member member, Map<String, ByteBuffer> protocols) {
    member
        .protocols
        .keySet()
        .forEach(
            name -> supporters.computeIfPresent(name, (_, count) -> count == 1 ? null : count - 1));
    protocols.keySet().forEach(name -> supporters.merge(name, 1, Integer::sum));
    subscriptionBytes += weigh(protocols) - weigh(member.protocols);
    member.protocols = protocols;
  }

  /** What all subscriptions would weigh if these replaced the member's. */
  long subscriptionBytesWith(@Nullable Member member, Map<String, ByteBuffer> protocols) {
    return subscriptionBytes + weigh(protocols) - (member == null ? 0 : weigh(member.protocols));
  }

  /** Sets or clears the member's waiting join, and returns the one it had. */
  @Nullable CompletableFuture<JoinGroupResponseData> swapJoin(
      Member member, @Nullable CompletableFuture<JoinGroupResponseData> reply) {
    CompletableFuture<JoinGroupResponseData> previous = member.awaitingJoin;
    joiningCount += (reply == null ? 0 : 1) - (previous == null ? 0 : 1);
    member.awaitingJoin = reply;
    return previous;
  }

  int joiningCount() {
    return joiningCount;
  }

  boolean allHaveJoined() {
    return joiningCount == members.size() && promisedIds.isEmpty();
  }

  int rebalanceTimeoutMs() {
    return members().stream().mapToInt(member -> member.rebalanceTimeoutMs).max().orElse(0);
  }

  boolean supports(String type, Set<String> names) {
    if (type.isEmpty() || names.isEmpty()) {
      return false;
    }
    return members.isEmpty()
        || (type.equals(protocolType) && names.stream().anyMatch(this::allSupport));
  }

  /** Each member votes for its favourite among the protocols that all support. */
  String electProtocol() {
    Map<String, Integer> votes = new LinkedHashMap<>();
    for (Member member : members()) {
      votes.merge(
          member.protocols.keySet().stream().filter(this::allSupport).findFirst().orElseThrow(),
          1,
          Integer::sum);
    }
    return Collections.max(votes.entrySet(), Map.Entry.comparingByValue()).getKey();
  }

  /** The answer to a member's join. Only the leader, which assigns, is told of the others. */
  JoinGroupResponseData joinResponse(Member member) {
    String chosen = requireNonNull(protocol);
    JoinGroupResponseData response =
        new JoinGroupResponseData()
            .setMemberId(member.id)
            .setGenerationId(generation)
            .setProtocolType(protocolType)
            .setProtocolName(chosen)
            .setLeader(leaderId);
    if (member.id.equals(leaderId)) {
      for (Member each : members()) {
        response
            .members()
            .add(
                new JoinGroupResponseMember()
                    .setMemberId(each.id)
                    .setGroupInstanceId(each.instanceId)
                    .setMetadata(each.subscription(chosen)));
      }
    }
    return response;
  }

  boolean isOfConsumers() {
    return protocolType.equals(ConsumerProtocol.PROTOCOL_TYPE);
  }

  /**
   * Tells which topics members may be reading: every topic, if their subscriptions can't be read.
   */
  Predicate<String> subscribedTopics() {
    Set<String> topics = new HashSet<>();
    for (Member member : members()) {
      ByteBuffer subscription = protocol == null ? null : member.protocols.get(protocol);
      if (!isOfConsumers() || subscription == null) {
        return _ -> true;
      }
      try {
        ByteBuffer in = subscription.duplicate();
        ConsumerProtocol.deserializeVersion(in);
        // Every version begins as the first does.
        topics.addAll(
            ConsumerProtocol.deserializeConsumerProtocolSubscription(in, (short) 0).topics());
      } catch (SchemaException unreadable) {
        return _ -> true;
      }
    }
    return topics::contains;
  }

  private boolean allSupport(String name) {
    return supporters.getOrDefault(name, 0) == members.size();
  }

  private static long weigh(Map<String, ByteBuffer> protocols) {
    return protocols.entrySet().stream()
        .mapToLong(p -> (long) p.getKey().length() + p.getValue().remaining())
        .sum();
  }
}
