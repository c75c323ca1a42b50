package io.penstock.client.read;

import io.penstock.client.cluster.Leader;
import io.penstock.link.network.Futures;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Where a cursor stands, and what it must ask a leader before it can read from there. */
final class Bookmark {
  static final long UNRESOLVED = -1;
  static final long NO_TARGET = Long.MIN_VALUE;
  static final int NO_EPOCH = -1;

  /** The next offset to hand over. */
  long offset = UNRESOLVED;

  /** The leader epoch of the record before it. */
  int epoch = NO_EPOCH;

  private long targetMs = NO_TARGET;
  private boolean validated;
  private @Nullable CompletableFuture<Long> lookUp;

  void moveTo(long offset, int epoch, long targetMs) {
    this.offset = offset;
    this.epoch = epoch;
    this.targetMs = targetMs;
    doubt();
  }

  /** Has the position checked anew, as by another leader. */
  void doubt() {
    validated = false;
    abandonLookUp();
  }

  void abandonLookUp() {
    lookUp = null;
  }

  boolean isSet() {
    return offset != UNRESOLVED || targetMs != NO_TARGET;
  }

  boolean isSettled() {
    return offset != UNRESOLVED && (validated || epoch == NO_EPOCH);
  }

  /** Takes in the leader's answer if it has come, and returns it if it is a failure. */
  @Nullable KafkaException takeAnswer() {
    CompletableFuture<Long> answer = lookUp;
    if (answer == null || !answer.isDone()) {
      return null;
    }
    lookUp = null;
    if (answer.isCompletedExceptionally()) {
      return Futures.failureNow(answer);
    }
    offset = Futures.resultNow(answer);
    validated = true;
    return null;
  }

  /** Returns whether reading may start. Otherwise {@code onAnswer} will run, on any thread. */
  boolean settle(Positions positions, TopicPartition partition, Leader leader, Runnable onAnswer) {
    if (lookUp != null) {
      return false;
    }
    // A leader from before the position's epoch cannot tell where that epoch ends.
    validated |= epoch == NO_EPOCH || epoch > leader.epoch();
    if (offset != UNRESOLVED && validated) {
      return true;
    }
    lookUp =
        offset == UNRESOLVED
            ? positions.find(partition, leader, targetMs)
            : positions.validate(partition, leader, offset, epoch);
    var unused = lookUp.whenComplete((result, failure) -> onAnswer.run());
    return false;
  }
}
