package io.penstock.broker.share.state;

import java.util.List;
import org.apache.kafka.common.protocol.Errors;

/**
 * What is asked of a share-partition's coordinator. Each may be repeated.
 *
 * @param leaderEpoch the asking leader's, for a read or a write
 * @param serial the place of a creation, reset or deletion among its group coordinator's decisions
 * @param state the progress of a write, or the start offset to create or reset with
 */
record StateCall(Kind kind, ShareKey key, int leaderEpoch, long serial, ShareState state) {
  static final int NO_LEADER = -1;
  static final ShareState NO_STATE = new ShareState(0, ShareState.NO_START, List.of());

  /** They travel between brokers by name. */
  enum Kind {
    READ,
    WRITE,
    /** A write that replaces the state, under the next state epoch. */
    REWIND,
    /** Reads without shutting anyone out, and finds {@link #NO_STATE} where there is none. */
    PEEK,
    /** Leaves a state that exists as it is, so that a late repeat takes nothing back. */
    CREATE,
    RESET,
    DELETE
  }

  /** All but the error is there only for a read, a rewind or a peek. */
  record Answer(Errors error, int leaderEpoch, int writerEpoch, ShareState state) {
    static final Answer DONE = of(Errors.NONE);

    static Answer of(Errors error) {
      return new Answer(error, NO_LEADER, NO_LEADER, NO_STATE);
    }
  }

  static StateCall ofLeader(Kind kind, ShareKey key, int leaderEpoch, ShareState state) {
    return new StateCall(kind, key, leaderEpoch, 0, state);
  }

  static StateCall ofGroup(Kind kind, ShareKey key, long serial, long startOffset) {
    return new StateCall(kind, key, NO_LEADER, serial, new ShareState(0, startOffset, List.of()));
  }
}
