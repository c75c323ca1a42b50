package io.penstock.broker.share.fetch;

import io.penstock.broker.partition.Partition;
import io.penstock.broker.share.Answers;
import io.penstock.broker.share.Deal;
import io.penstock.broker.share.Seat;
import io.penstock.broker.share.Verdict;
import io.penstock.broker.share.Worker;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidRecordStateException;
import org.jspecify.annotations.Nullable;

/** A share session as the worker at one partition. Its methods are for that partition's agent. */
final class SessionSeat implements Worker {
  private static final long FOR_A_REQUEST = 1;
  private static final long FOR_NOBODY = 0;

  final SeatKey key;
  final Partition partition;
  private final ShareSession session;

  /**
   * Whether the client fetches here. Otherwise the seat only keeps its locks. Under the monitor.
   */
  boolean wanted = true;

  /** Whether it is among those that the session must ask again. Under the monitor. */
  boolean passed;

  private @Nullable Seat seat;
  private boolean gone;

  /** The round whose budget is held, from {@link #room} to {@link #onDeal}. */
  private @Nullable Round dealingFor;

  SessionSeat(ShareSession session, SeatKey key, Partition partition) {
    this.session = session;
    this.key = key;
    this.partition = partition;
  }

  void ask() {
    if (seat != null) {
      seat.ask();
    } else if (!gone) {
      try {
        seat = session.seats().take(partition, session.groupId(), this);
      } catch (ApiException e) {
        onEnded(e);
      }
    }
  }

  void answer(Answers answers) {
    if (seat == null) {
      onConfirmed(FOR_A_REQUEST, holdsNothing());
    } else {
      seat.answer(answers, FOR_A_REQUEST);
    }
  }

  /** Returns a deal that the client will not hear of. */
  void giveBack(Deal deal) {
    var answers = new Answers();
    for (int i = 0; i < deal.runCount(); i++) {
      answers.add(deal.run(i).firstOffset(), deal.run(i).lastOffset(), Verdict.UNSEEN);
    }
    if (seat != null) {
      seat.answer(answers, FOR_NOBODY);
    }
  }

  void leave() {
    gone = true;
    if (seat != null) {
      seat.leave();
    }
  }

  @Override
  public int room() {
    synchronized (session) {
      Round round = session.round();
      int room = wanted && round != null ? round.reserve(key) : 0;
      if (room > 0) {
        dealingFor = round;
      } else if (wanted) {
        session.pass(this);
      }
      return room;
    }
  }

  @Override
  public boolean limitsRecords() {
    return dealingFor != null && dealingFor.limitsRecords();
  }

  @Override
  public int maxBytes() {
    return dealingFor == null ? 0 : dealingFor.bytesLeft();
  }

  @Override
  public void onDeal(Deal deal) {
    if (dealingFor != null) {
      dealingFor.onDeal(this, deal);
      dealingFor = null;
    }
  }

  @Override
  public void onConfirmed(long ticket, @Nullable ApiException error) {
    // A round waits for its confirmations, so the current one is the one that asked.
    Round round = session.round();
    if (ticket == FOR_A_REQUEST && round != null) {
      round.onConfirmed(key, error);
    }
  }

  @Override
  public void onEnded(ApiException cause) {
    gone = true;
    session.onEnded(this, cause);
  }

  static ApiException holdsNothing() {
    return new InvalidRecordStateException("This member holds no record of the partition");
  }
}
