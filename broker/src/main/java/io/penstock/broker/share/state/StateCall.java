package io.penstock.broker.share.state;

import java.util.List;
import org.apache.kafka.common.protocol.Errors;

/**
 * What is asked of a share-partition's coordinator. Each may be repeated.
 *
 * @param leaderEpoch the asking leader's, for a read or a write
 * @param state the progress of a write, or the start offset to create or reset with
 */
record StateCall(Kind kind, ShareKey key, int leaderEpoch, ShareState state) {
  static final int NO_LEADER = -1;
  static final ShareState NO_STATE = new ShareState(0, ShareState.NO_START, List.of());

  /** They travel between brokers by name. */
  enum Kind {
    READ,
    WRITE,
    /** Reads without shutting anyone out, and finds {@link #NO_STATE} where there is none. */
    PEEK,
    /** Leaves a state that exists as it is, so that a late repeat takes nothing back. */
    CREATE,
    RESET,
    DELETE
  }

  /** The state is there only for a read or a peek. */
  record Answer(Errors error, int leaderEpoch, ShareState state) {
    static final Answer DONE = of(Errors.NONE);

    static Answer of(Errors error) {
      return new Answer(error, NO_LEADER, NO_STATE);
    }
  }

  static StateCall of(Kind kind, ShareKey key, long startOffset) {
    return new StateCall(kind, key, NO_LEADER, new ShareState(0, startOffset, List.of()));
  }
}
