package io.penstock.broker.group;

import static java.util.Objects.requireNonNull;

import io.penstock.broker.group.GroupRecord.StoredMember;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.jspecify.annotations.Nullable;

/** A member of a group. {@link Group} changes whatever it keeps counts of. */
final class Member {
  static final byte[] NO_BYTES = {};

  final String id;
  final @Nullable String instanceId;
  final ClientOrigin origin;
  final Timers.Timer session;

  int sessionTimeoutMs;
  int rebalanceTimeoutMs;

  /** Subscriptions by the name of an assignment protocol, most preferred first. */
  Map<String, ByteBuffer> protocols = Map.of();

  byte[] assignment = NO_BYTES;

  /** True until the first rebalance ends. Such a member expires even while its join waits. */
  boolean isNew;

  @Nullable CompletableFuture<JoinGroupResponseData> awaitingJoin;
  @Nullable CompletableFuture<SyncGroupResponseData> awaitingSync;

  Member(String id, @Nullable String instanceId, ClientOrigin origin, Timers.Timer session) {
    this.id = id;
    this.instanceId = instanceId;
    this.origin = origin;
    this.session = session;
  }

  byte[] subscription(String protocol) {
    return requireNonNull(protocols.get(protocol)).array();
  }

  /** The order counts, because it is the member's vote. */
  boolean hasProtocols(Map<String, ByteBuffer> others) {
    return List.copyOf(protocols.entrySet()).equals(List.copyOf(others.entrySet()));
  }

  StoredMember toStored(String protocol) {
    return new StoredMember(
        id,
        instanceId,
        origin,
        rebalanceTimeoutMs,
        sessionTimeoutMs,
        ByteBuffer.wrap(subscription(protocol)),
        ByteBuffer.wrap(assignment));
  }
}
