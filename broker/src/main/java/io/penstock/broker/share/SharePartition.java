package io.penstock.broker.share;

import io.penstock.broker.share.state.ShareActivity;
import io.penstock.broker.share.state.ShareState;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.FencedStateEpochException;
import org.apache.kafka.common.errors.InvalidRecordStateException;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/**
 * One share group at one partition, for one term: its seats and their turns. It has one thread, and
 * reaches the world only through its {@link Site}, so a simulation runs the same code.
 */
final class SharePartition {
  /** How long the state and its totals are kept without a worker. */
  static final long IDLE_NS = TimeUnit.MINUTES.toNanos(5);

  /** How long workers that are awake may keep the turn from one that would have to be woken. */
  static final long MAX_OVERTAKEN_NS = TimeUnit.MILLISECONDS.toNanos(20);

  /** How many of the latest seats are searched for one that is awake. */
  private static final int MAX_SEARCHED = 8;

  /** The state of one state epoch. */
  private record Loaded(
      LockTable table, Dealer dealer, ProgressWriter writer, Undertaker undertaker) {}

  private final Site site;
  private final Backlog backlog = new Backlog();
  private final ShareTotals tally = new ShareTotals();
  private final Set<Place> seats = new LinkedHashSet<>();

  /** Seats that wait for a read that begins after they came: the offsets may have been reset. */
  private final Set<Place> newcomers = new LinkedHashSet<>();

  /** Seats that wait for records, next one first. */
  private final SequencedSet<Place> turns = new LinkedHashSet<>();

  private @Nullable Loaded loaded;
  private long emptySinceNs;
  private @Nullable Place overtaken;
  private long overtakenNs;
  private boolean reading;
  private boolean dealing;
  private boolean ended;

  SharePartition(Site site) {
    this.site = site;
  }

  Backlog backlog() {
    return backlog;
  }

  ShareActivity.Counts counts() {
    long inFlight = loaded == null ? 0 : loaded.table().lockedRecords();
    return new ShareActivity.Counts(inFlight, tally.redeliveries, tally.rejected, tally.givenUp);
  }

  Seat take(Worker worker) {
    var seat = new Place(worker);
    seats.add(seat);
    newcomers.add(seat);
    read();
    return seat;
  }

  /** The log's marks or the lease may have changed. */
  void onMarks() {
    if (site.isServing()) {
      deal();
    } else {
      end(new NotLeaderOrFollowerException("This broker no longer leads the partition"));
    }
  }

  void onTick() {
    if (ended) {
      return;
    }
    read();
    Loaded state = loaded;
    if (state != null) {
      state.table().expire(site.rules(), site.nowNs());
      state.dealer().onTick();
      state.undertaker().onTick();
      state.writer().retry();
    }
    onMarks();
    if (!seats.isEmpty()) {
      return;
    } else if (state == null || site.nowNs() - emptySinceNs > IDLE_NS) {
      end(new NotLeaderOrFollowerException("The share-partition was idle"));
    } else {
      site.remind();
    }
  }

  /** Ends every seat. Their locks are not stored, so the next share-partition finds none. */
  void end(ApiException cause) {
    if (!ended) {
      ended = true;
      site.onEnded();
      unload(List.copyOf(seats), cause);
    }
  }

  private void unload(List<Place> leaving, ApiException cause) {
    Loaded state = loaded;
    loaded = null;
    leaving.forEach(seat -> seat.remove(cause));
    if (state != null) {
      state.dealer().retire();
      state.writer().end(cause);
    }
    leaving.forEach(seat -> seat.worker.onEnded(cause));
  }

  private void read() {
    if (!reading && !ended && !newcomers.isEmpty()) {
      reading = true;
      List<Place> covered = List.copyOf(newcomers);
      site.read(state -> onRead(state, covered), this::onReadFailed);
    }
  }

  private void onRead(ShareState state, List<Place> covered) {
    if (loaded != null && loaded.table().stateEpoch() != state.stateEpoch()) {
      unload(
          seats.stream().filter(seat -> !newcomers.contains(seat)).toList(),
          new FencedStateEpochException("The group's offsets were changed"));
    }
    if (ended) {
      return;
    } else if (loaded != null) {
      admit(loaded, covered);
    } else if (state.startOffset() != ShareState.NO_START) {
      admit(load(state, true), covered);
    } else {
      site.findStart(
          start -> {
            if (!ended) {
              admit(load(new ShareState(state.stateEpoch(), start, List.of()), false), covered);
            }
          },
          this::onReadFailed);
    }
  }

  private void onReadFailed(ApiException error) {
    reading = false;
    if (ProgressWriter.isFence(error) || error instanceof UnknownTopicOrPartitionException) {
      end(error);
    } else {
      site.remind();
    }
  }

  private Loaded load(ShareState state, boolean startIsStored) {
    var table = new LockTable(state, tally);
    var writer = new ProgressWriter(site, table, startIsStored, this::deal, this::end);
    loaded =
        new Loaded(
            table,
            new Dealer(site, table, backlog, this::deal),
            writer,
            new Undertaker(site, table, this::deal));
    writer.writeSoon();
    return loaded;
  }

  private void admit(Loaded state, List<Place> covered) {
    reading = false;
    for (Place seat : covered) {
      if (newcomers.remove(seat)) {
        seat.state = state;
        turns.add(seat);
      }
    }
    read();
    deal();
  }

  /** Gives turns while there are records. A call from a worker's callback joins the one running. */
  private void deal() {
    Loaded state = loaded;
    if (dealing || state == null) {
      return;
    }
    // Without an admitted seat the state may be outdated, and nobody needs the log looked at.
    if (seats.size() > newcomers.size() && site.isServing()) {
      dealing = true;
      try {
        giveTurns(state.dealer(), state.writer());
      } finally {
        dealing = false;
      }
    }
    state.undertaker().work();
    if (state.table().heldRecords() > 0 || state.writer().isBehind()) {
      site.remind();
    }
  }

  private void giveTurns(Dealer dealer, ProgressWriter writer) {
    dealer.refresh();
    while (dealer.canDeal() && writer.keepsUp() && !turns.isEmpty()) {
      Place seat = nextTurn();
      turns.remove(seat);
      int room = seat.worker.room();
      if (room > 0) {
        turns.add(seat);
        Deal deal = dealer.deal(seat, room, seat.worker);
        site.onDealt(deal.spanBytes());
        seat.worker.onDeal(deal);
      }
    }
    dealer.lookAhead();
  }

  /**
   * The seat that has waited longest. But a trickle of jobs would then wake a worker for each, so
   * while that one sleeps, the latest that is awake goes first for a time.
   */
  private Place nextTurn() {
    Place first = turns.getFirst();
    if (!first.equals(overtaken)) {
      overtaken = first;
      overtakenNs = site.nowNs();
    }
    if (!first.worker.isAwake() && site.nowNs() - overtakenNs < MAX_OVERTAKEN_NS) {
      Iterator<Place> latest = turns.reversed().iterator();
      for (int i = 0; i < MAX_SEARCHED && latest.hasNext(); i++) {
        Place seat = latest.next();
        if (seat.worker.isAwake()) {
          return seat;
        }
      }
    }
    overtaken = null;
    return first;
  }

  private final class Place implements Seat {
    private final Worker worker;

    /** What it was admitted to. */
    private @Nullable Loaded state;

    private @Nullable ApiException endCause;

    Place(Worker worker) {
      this.worker = worker;
    }

    @Override
    public void ask() {
      if (state != null && endCause == null && turns.add(this)) {
        deal();
      }
    }

    @Override
    public void answer(Answers answers, long ticket) {
      if (state == null) {
        worker.onConfirmed(ticket, endCause != null ? endCause : holdsNothing());
        return;
      }
      ApiException refusal =
          endCause != null
              ? endCause
              : state.table().answer(this, answers, site.rules(), site.nowNs());
      state.writer().confirm(worker, ticket, refusal);
      deal();
    }

    @Override
    public void leave() {
      if (endCause == null) {
        remove(holdsNothing());
        if (state != null) {
          state.table().releaseAll(this, site.rules());
          state.writer().writeSoon();
          deal();
        }
      }
    }

    private void remove(ApiException cause) {
      endCause = cause;
      seats.remove(this);
      newcomers.remove(this);
      turns.remove(this);
      if (seats.isEmpty() && !ended) {
        emptySinceNs = site.nowNs();
        site.remind();
      }
    }

    private static ApiException holdsNothing() {
      return new InvalidRecordStateException("This member holds no record of the partition");
    }
  }
}
