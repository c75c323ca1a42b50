package io.penstock.broker.share.state;

import io.penstock.broker.share.state.StateCall.Answer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntSupplier;
import java.util.function.Predicate;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.coordinator.common.runtime.CoordinatorResult;
import org.apache.kafka.coordinator.common.runtime.CoordinatorShard;
import org.apache.kafka.timeline.SnapshotRegistry;
import org.apache.kafka.timeline.TimelineHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The share-partitions of one partition of the state topic. An operation yields records and an
 * answer, and only replay changes state. Every record holds a whole state, so compaction alone
 * bounds the log.
 */
final class StateShard implements CoordinatorShard<StateShard.Change> {
  /** A state, and the latest leader to have read it. */
  record Stored(int leaderEpoch, ShareState state) {}

  /** A record of the log. Null deletes. */
  record Change(ShareKey key, @Nullable Stored stored) {}

  private final TimelineHashMap<ShareKey, Stored> states;
  private final int maxStates;
  private final Predicate<ShareKey> partitionExists;
  private final IntSupplier random;

  StateShard(
      SnapshotRegistry snapshots,
      int maxStates,
      Predicate<ShareKey> partitionExists,
      IntSupplier random) {
    states = new TimelineHashMap<>(snapshots, 0);
    this.maxStates = maxStates;
    this.partitionExists = partitionExists;
    this.random = random;
  }

  CoordinatorResult<Answer, Change> decide(StateCall operation) {
    if (!operation.state().isWellFormed()) {
      return refuse(Errors.INVALID_REQUEST);
    }
    Stored old = states.get(operation.key());
    return switch (operation.kind()) {
      case READ -> read(operation, old);
      case WRITE -> write(operation, old);
      case PEEK -> answer(old == null ? Answer.DONE : found(old));
      case CREATE -> old == null ? begin(operation, null) : answer(Answer.DONE);
      case RESET -> begin(operation, old);
      case DELETE -> change(operation.key(), old, null, Answer.DONE);
    };
  }

  /** Deletes the states of deleted topics. */
  CoordinatorResult<Void, Change> sweep() {
    return new CoordinatorResult<>(
        states.keySet().stream()
            .filter(partitionExists.negate())
            .map(key -> new Change(key, null))
            .toList(),
        /* isAtomic= */ false);
  }

  /** Every state as of the watermark. */
  Map<ShareKey, ShareState> all(long watermark) {
    Map<ShareKey, ShareState> all = new HashMap<>();
    states.entrySet(watermark).forEach(each -> all.put(each.getKey(), each.getValue().state()));
    return all;
  }

  @Override
  public void replay(long offset, long producerId, short producerEpoch, Change change) {
    if (change.stored() == null) {
      states.remove(change.key());
    } else {
      states.put(change.key(), change.stored());
    }
  }

  private static CoordinatorResult<Answer, Change> read(StateCall read, @Nullable Stored old) {
    if (old == null) {
      return refuse(Errors.UNKNOWN_TOPIC_OR_PARTITION);
    } else if (read.leaderEpoch() < old.leaderEpoch()) {
      return refuse(Errors.FENCED_LEADER_EPOCH);
    }
    var taken = new Stored(read.leaderEpoch(), old.state());
    return change(read.key(), old, taken, found(taken));
  }

  private static CoordinatorResult<Answer, Change> write(StateCall write, @Nullable Stored old) {
    if (old != null && write.leaderEpoch() < old.leaderEpoch()) {
      return refuse(Errors.FENCED_LEADER_EPOCH);
    } else if (old == null || write.state().stateEpoch() != old.state().stateEpoch()) {
      return refuse(Errors.FENCED_STATE_EPOCH);
    }
    var merged = new Stored(write.leaderEpoch(), old.state().merge(write.state()));
    return change(write.key(), old, merged, Answer.DONE);
  }

  private CoordinatorResult<Answer, Change> begin(StateCall operation, @Nullable Stored old) {
    if (!partitionExists.test(operation.key())) {
      // The asker has seen the partition, so this broker's metadata may only be behind.
      return refuse(Errors.COORDINATOR_NOT_AVAILABLE);
    } else if (old == null && states.size() >= maxStates) {
      return refuse(Errors.POLICY_VIOLATION);
    }
    // A deleted state leaves no epoch to count on from, and its leader may still hold that epoch.
    int epoch = old == null ? random.getAsInt() : old.state().stateEpoch() + 1;
    var state =
        new ShareState(epoch & Integer.MAX_VALUE, operation.state().startOffset(), List.of());
    int leaderEpoch = old == null ? StateCall.NO_LEADER : old.leaderEpoch();
    return change(operation.key(), old, new Stored(leaderEpoch, state), Answer.DONE);
  }

  private static Answer found(Stored stored) {
    return new Answer(Errors.NONE, stored.leaderEpoch(), stored.state());
  }

  private static CoordinatorResult<Answer, Change> change(
      ShareKey key, @Nullable Stored old, @Nullable Stored next, Answer answer) {
    return Objects.equals(old, next)
        ? answer(answer)
        : new CoordinatorResult<>(List.of(new Change(key, next)), answer);
  }

  private static CoordinatorResult<Answer, Change> refuse(Errors error) {
    return answer(Answer.of(error));
  }

  /** The runtime holds it back until all that it was decided on is replicated. */
  private static CoordinatorResult<Answer, Change> answer(Answer answer) {
    return new CoordinatorResult<>(List.of(), answer);
  }
}
