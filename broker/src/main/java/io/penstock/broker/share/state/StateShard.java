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
  /**
   * A state, and who has had a hand in it.
   *
   * @param leaderEpoch of the latest leader to have read it
   * @param writerEpoch of the latest to have written it, since it was made or reset
   * @param serial of the latest creation or reset. A call that timed out may still arrive, and must
   *     not undo what the group's coordinator has decided since.
   */
  record Stored(int leaderEpoch, int writerEpoch, long serial, ShareState state) {}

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
    boolean outdated = old != null && operation.serial() <= old.serial();
    return switch (operation.kind()) {
      case READ -> read(operation, old);
      case WRITE, REWIND -> write(operation, old);
      case PEEK -> answer(old == null ? Answer.DONE : found(old));
      case CREATE -> old == null ? begin(operation, null) : keep(operation, old);
      case RESET -> outdated ? answer(Answer.DONE) : begin(operation, old);
      case DELETE -> change(operation.key(), old, outdated ? old : null, Answer.DONE);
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
    var taken = new Stored(read.leaderEpoch(), old.writerEpoch(), old.serial(), old.state());
    return change(read.key(), old, taken, found(taken));
  }

  private static CoordinatorResult<Answer, Change> write(StateCall write, @Nullable Stored old) {
    if (old != null && write.leaderEpoch() < old.leaderEpoch()) {
      return refuse(Errors.FENCED_LEADER_EPOCH);
    } else if (old == null || write.state().stateEpoch() != old.state().stateEpoch()) {
      return refuse(Errors.FENCED_STATE_EPOCH);
    }
    ShareState given = write.state();
    boolean rewinds = write.kind() == StateCall.Kind.REWIND;
    ShareState state =
        rewinds
            ? new ShareState(nextEpoch(old), given.startOffset(), given.ranges())
            : old.state().merge(given);
    var next = new Stored(write.leaderEpoch(), write.leaderEpoch(), old.serial(), state);
    return change(write.key(), old, next, rewinds ? found(next) : Answer.DONE);
  }

  private static CoordinatorResult<Answer, Change> keep(StateCall create, Stored old) {
    long serial = Math.max(old.serial(), create.serial());
    var kept = new Stored(old.leaderEpoch(), old.writerEpoch(), serial, old.state());
    return change(create.key(), old, kept, Answer.DONE);
  }

  private CoordinatorResult<Answer, Change> begin(StateCall operation, @Nullable Stored old) {
    if (!partitionExists.test(operation.key())) {
      // The asker has seen the partition, so this broker's metadata may only be behind.
      return refuse(Errors.COORDINATOR_NOT_AVAILABLE);
    } else if (old == null && states.size() >= maxStates) {
      return refuse(Errors.POLICY_VIOLATION);
    }
    // A deleted state leaves no epoch to count on from, and its leader may still hold that epoch.
    int epoch = old == null ? random.getAsInt() & Integer.MAX_VALUE : nextEpoch(old);
    var state = new ShareState(epoch, operation.state().startOffset(), List.of());
    int leaderEpoch = old == null ? StateCall.NO_LEADER : old.leaderEpoch();
    var begun = new Stored(leaderEpoch, StateCall.NO_LEADER, operation.serial(), state);
    return change(operation.key(), old, begun, Answer.DONE);
  }

  private static int nextEpoch(Stored old) {
    return (old.state().stateEpoch() + 1) & Integer.MAX_VALUE;
  }

  private static Answer found(Stored stored) {
    return new Answer(Errors.NONE, stored.leaderEpoch(), stored.writerEpoch(), stored.state());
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
