package io.penstock.broker.group;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.group.GroupRecord.StoredOffset;
import io.penstock.broker.group.GroupRecordFormat.Encoded;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.Subscription;
import org.apache.kafka.clients.consumer.internals.ConsumerProtocol;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.DescribeGroupsResponseData.DescribedGroup;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData.JoinGroupRequestProtocol;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData.SyncGroupRequestAssignment;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** A real shard and runner, on a clock and a log that the test controls. */
final class Scenario {
  static final String GROUP = "group";
  static final int SESSION_MS = 10_000;
  static final int REBALANCE_MS = 30_000;
  static final int WRITE_TIMEOUT_MS = 5_000;
  static final long RETENTION_MS = 1_000_000;
  static final TopicIdPartition ORDERS = new TopicIdPartition(new Uuid(1, 1), 0, "orders");
  static final TopicIdPartition REFUNDS = new TopicIdPartition(new Uuid(2, 2), 0, "refunds");

  final Set<Uuid> topics = new HashSet<>(Set.of(ORDERS.topicId(), REFUNDS.topicId()));
  final List<Encoded> log = new ArrayList<>();

  /** Appends that are in the log but await their replicas; used while {@link #slowReplicas}. */
  final Deque<CompletableFuture<Void>> unacknowledged = new ArrayDeque<>();

  boolean slowReplicas;
  boolean hasRoomForGroup = true;

  private final GroupLimits limits;
  private ShardRunner runner;
  private long nowMs;
  private long nextId;

  Scenario() {
    this(0, 100);
  }

  Scenario(int initialDelayMs, int maxMembers) {
    limits =
        new GroupLimits(1000, 100_000, initialDelayMs, maxMembers, 100, 16, RETENTION_MS, 1000);
    start();
  }

  /** A member's view of the protocol. */
  final class Client {
    final String instanceId;
    String id = "";
    int generation = -1;
    int sessionMs = SESSION_MS;
    short version = ApiKeys.JOIN_GROUP.latestVersion();
    List<String> protocols = List.of("range");
    byte[] subscription = subscriptionTo(ORDERS.topic());

    Client(String instanceId) {
      this.instanceId = instanceId;
    }

    /** Joins, first fetching an id if the coordinator asks for that. */
    CompletableFuture<JoinGroupResponseData> join() {
      CompletableFuture<JoinGroupResponseData> reply = joinOnce();
      boolean needsId =
          reply.state() == Future.State.SUCCESS
              && reply.resultNow().errorCode() == Errors.MEMBER_ID_REQUIRED.code();
      return needsId ? joinOnce() : reply;
    }

    CompletableFuture<JoinGroupResponseData> joinOnce() {
      JoinGroupRequestData request =
          new JoinGroupRequestData()
              .setGroupId(GROUP)
              .setMemberId(id)
              .setGroupInstanceId(instanceId)
              .setProtocolType("consumer")
              .setSessionTimeoutMs(sessionMs)
              .setRebalanceTimeoutMs(REBALANCE_MS);
      protocols.forEach(
          name ->
              request
                  .protocols()
                  .add(new JoinGroupRequestProtocol().setName(name).setMetadata(subscription)));
      CompletableFuture<JoinGroupResponseData> reply = new CompletableFuture<>();
      submit(
          reply,
          (shard, step) ->
              shard.joins.join(step, request, version, new ClientOrigin("client", "/host"), reply));
      return reply.thenApply(
          response -> {
            id = response.memberId();
            generation = response.generationId();
            return response;
          });
    }

    /** Syncs. As the leader, it assigns each of the given members its own id. */
    CompletableFuture<SyncGroupResponseData> sync(Client... assignees) {
      SyncGroupRequestData request =
          new SyncGroupRequestData()
              .setGroupId(GROUP)
              .setMemberId(id)
              .setGroupInstanceId(instanceId)
              .setGenerationId(generation);
      for (Client each : assignees) {
        request
            .assignments()
            .add(
                new SyncGroupRequestAssignment()
                    .setMemberId(each.id)
                    .setAssignment(each.id.getBytes(UTF_8)));
      }
      CompletableFuture<SyncGroupResponseData> reply = new CompletableFuture<>();
      submit(reply, (shard, step) -> shard.members.sync(step, request, reply));
      return reply;
    }

    Errors heartbeat() {
      return call((shard, step) -> shard.members.heartbeat(step, identity()))
          .exceptionally(Errors::forException)
          .getNow(null);
    }

    Errors leave() {
      var leaver =
          new LeaveGroupRequestData.MemberIdentity().setMemberId(id).setGroupInstanceId(instanceId);
      return Errors.forCode(
          call((shard, step) -> shard.members.leave(step, GROUP, List.of(leaver)))
              .resultNow()
              .getFirst()
              .errorCode());
    }

    CompletableFuture<Errors> commit(TopicIdPartition partition, long offset) {
      return commit(partition, offset, "", Offsets.DEFAULT_RETENTION);
    }

    CompletableFuture<Errors> commit(
        TopicIdPartition partition, long offset, String metadata, long retentionMs) {
      List<Offsets.Commit> commits =
          List.of(new Offsets.Commit(new PartitionOffset(partition, offset, 7), metadata));
      return call((shard, step) ->
              shard.offsets.commit(step, identity(), retentionMs, commits).getFirst())
          .exceptionally(Errors::forException);
    }

    MemberIdentity identity() {
      return new MemberIdentity(GROUP, id, instanceId, generation);
    }
  }

  static byte[] subscriptionTo(String topic) {
    ByteBuffer buffer = ConsumerProtocol.serializeSubscription(new Subscription(List.of(topic)));
    byte[] bytes = new byte[buffer.remaining()];
    buffer.get(bytes);
    return bytes;
  }

  /** The error of a finished reply, or null while it waits. */
  static Errors errorOf(CompletableFuture<?> reply) {
    return reply
        .handle((_, failure) -> failure == null ? Errors.NONE : Errors.forException(failure))
        .getNow(null);
  }

  Client client() {
    return new Client(null);
  }

  Client staticClient(String instanceId) {
    return new Client(instanceId);
  }

  /** Brings an empty group to a stable generation of these members, led by the first. */
  void form(Client... clients) {
    for (Client client : clients) {
      var _ = client.join();
    }
    if (clients.length > 1) {
      var _ = clients[0].join();
    }
    for (Client client : clients) {
      assertThat(client.sync(clients)).isCompleted();
    }
  }

  <T> CompletableFuture<T> call(BiFunction<GroupShard, Step, T> call) {
    CompletableFuture<T> reply = new CompletableFuture<>();
    submit(reply, (shard, step) -> step.reply(reply, call.apply(shard, step)));
    return reply;
  }

  CompletableFuture<Boolean> run(ShardRunner.Event event) {
    return call(
        (shard, step) -> {
          event.run(shard, step);
          return true;
        });
  }

  DescribedGroup describe() {
    return call((shard, _) -> shard.describe(GROUP))
        .exceptionally(_ -> new DescribedGroup().setGroupState("Dead"))
        .resultNow();
  }

  String state() {
    return describe().groupState();
  }

  Map<TopicPartition, StoredOffset> offsets() {
    return call((shard, _) -> shard.offsets.fetch(GROUP, null)).resultNow();
  }

  long offset(TopicIdPartition partition) {
    StoredOffset stored = offsets().get(partition.topicPartition());
    return stored == null ? -1 : stored.offset();
  }

  /** Lets time pass, stopping at each deadline, while the given members send heartbeats. */
  void pass(long durationMs, Client... alive) {
    for (long endMs = nowMs + durationMs; nowMs < endMs; ) {
      nowMs = Math.clamp(runner.deadlineMs(), nowMs + 1, Math.min(endMs, nowMs + 1000));
      settle();
      Arrays.stream(alive).forEach(Client::heartbeat);
    }
  }

  /** Hands the log to a new coordinator. */
  void failOver() {
    runner.stop(Errors.NOT_COORDINATOR);
    start();
  }

  void settle() {
    // A write that is acknowledged at once is noticed by the next poll.
    for (int i = 0; i < 3; i++) {
      runner.poll(nowMs, nowMs);
    }
  }

  private void submit(CompletableFuture<?> reply, ShardRunner.Event event) {
    runner.submit(new Step(nowMs, nowMs), reply, event);
    settle();
  }

  private void start() {
    Supplier<GroupShard> shards =
        () ->
            new GroupShard(
                limits, topics::contains, () -> hasRoomForGroup, () -> new UUID(0, nextId++));
    runner = new ShardRunner(0, new MemoryLog(), shards, WRITE_TIMEOUT_MS, () -> {});
    settle();
  }

  private final class MemoryLog implements OffsetsLog {
    @Override
    public Reader newReader() {
      return (Consumer<Encoded> records) -> {
        log.forEach(records);
        return Progress.DONE;
      };
    }

    @Override
    public CompletableFuture<?> append(List<Encoded> records, long timestampMs) {
      log.addAll(records);
      if (!slowReplicas) {
        return CompletableFuture.completedFuture(null);
      }
      unacknowledged.add(new CompletableFuture<>());
      return unacknowledged.getLast();
    }
  }
}
