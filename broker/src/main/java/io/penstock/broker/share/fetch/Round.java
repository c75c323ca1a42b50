package io.penstock.broker.share.fetch;

import io.penstock.broker.partition.DataAgent;
import io.penstock.broker.share.Answers;
import io.penstock.broker.share.Deal;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.kafka.common.errors.ApiException;
import org.jspecify.annotations.Nullable;

/**
 * One request of a session. It visits the agents that have work for it one after the other, and
 * ends once its answers are confirmed and it has records, an error or no more time.
 */
final class Round {
  /** How long a fetch waits after one that had an error, so that its client does not spin. */
  private static final int AFTER_ERRORS_MS = 50;

  /** What a fetch asks for. */
  record Wish(int maxRecords, boolean limitsRecords, int minBytes, int maxBytes, int maxWaitMs) {
    static final Wish NOTHING = new Wish(0, false, 0, 0, 0);
  }

  /** What the response says of one partition. */
  static final class Outcome {
    @Nullable ApiException fetchError;
    @Nullable ApiException answerError;
    @Nullable SessionSeat seat;
    @Nullable Deal deal;
  }

  private record Carried(SessionSeat seat, Answers answers) {}

  private final ShareSession session;
  private final Wish wish;
  private final Consumer<Map<SeatKey, Outcome>> onEnd;
  private final boolean afterErrors;

  // Filled on the event loop, and then handed from agent to agent.
  private final Map<DataAgent, List<Carried>> carried = new LinkedHashMap<>();
  private final Queue<DataAgent> route = new ArrayDeque<>();

  private @Nullable Future<?> timer;

  // Under the session's monitor.
  private final Map<SeatKey, Outcome> outcomes = new LinkedHashMap<>();
  private int recordsLeft;
  private long dealtBytes;
  private boolean reserved;
  private boolean ready;
  private boolean ending;

  /** The visits to the agents, which count as one, and each answer that is not confirmed yet. */
  private int awaited = 1;

  /** {@code onEnd} runs on the event loop. */
  Round(ShareSession session, Wish wish, Consumer<Map<SeatKey, Outcome>> onEnd) {
    this.session = session;
    this.wish = wish;
    this.onEnd = onEnd;
    afterErrors = session.failing;
  }

  /** Event loop, before {@link #start}. */
  void carry(SessionSeat seat, Answers answers) {
    carried
        .computeIfAbsent(seat.partition.agent(), _ -> new ArrayList<>())
        .add(new Carried(seat, answers));
    synchronized (session) {
      awaited++;
    }
  }

  /** Event loop, before {@link #start}: the outcome of answers that reach no seat. */
  void settle(SeatKey key, @Nullable ApiException error) {
    synchronized (session) {
      outcome(key).answerError = error;
    }
  }

  /** Event loop: opens the budget, so that a waiting seat may be dealt to from now on. */
  void start() {
    boolean fetches = wish.maxRecords() > 0 && wish.maxBytes() > 0;
    if (fetches) {
      session.checkPartitions(this);
    }
    int waitMs = afterErrors ? Math.min(wish.maxWaitMs(), AFTER_ERRORS_MS) : wish.maxWaitMs();
    synchronized (session) {
      recordsLeft = fetches ? wish.maxRecords() : 0;
      ready |= !fetches || waitMs <= 0;
    }
    // After the budget has opened, or a seat could pass in between and wait for the next round.
    List<DataAgent> toAsk = fetches ? session.agentsToAsk() : List.of();
    carried.keySet().stream().filter(agent -> !toAsk.contains(agent)).forEach(route::add);
    route.addAll(toAsk);
    visitNext();
    if (fetches && waitMs > 0) {
      timer = session.connection().eventLoop().schedule(this::hurry, waitMs, TimeUnit.MILLISECONDS);
    }
  }

  /** Ends the wait for records. */
  void hurry() {
    synchronized (session) {
      ready = true;
      endIfDone();
    }
  }

  /**
   * Under the monitor: lends all of the budget to one seat until its deal, so that two agents can't
   * both spend it. A response has one slice of each partition.
   */
  int reserve(SeatKey key) {
    Outcome known = outcomes.get(key);
    if (!hasRoom() || (known != null && (known.deal != null || known.fetchError != null))) {
      return 0;
    }
    reserved = true;
    return recordsLeft;
  }

  boolean limitsRecords() {
    return wish.limitsRecords();
  }

  int bytesLeft() {
    synchronized (session) {
      return (int) (wish.maxBytes() - dealtBytes);
    }
  }

  void onDeal(SessionSeat seat, Deal deal) {
    synchronized (session) {
      reserved = false;
      Outcome outcome = outcome(seat.key);
      outcome.seat = seat;
      outcome.deal = deal;
      recordsLeft -= deal.records();
      dealtBytes += deal.spanBytes();
      // Waiting for fetch.min.bytes must not use up the time of the locks.
      ready |= dealtBytes >= wish.minBytes() || !hasRoom() || wish.maxWaitMs() > deal.lockMs() / 2;
      endIfDone();
    }
  }

  void onConfirmed(SeatKey key, @Nullable ApiException error) {
    synchronized (session) {
      outcome(key).answerError = error;
      awaited--;
      endIfDone();
    }
  }

  void onError(SeatKey key, ApiException error) {
    synchronized (session) {
      outcome(key).fetchError = error;
      ready |= !afterErrors;
      endIfDone();
    }
  }

  private void visitNext() {
    DataAgent agent = route.poll();
    if (agent == null) {
      synchronized (session) {
        awaited--;
        endIfDone();
      }
    } else if (!agent.post(() -> visit(agent))) {
      session.connection().closeQuietly();
    }
  }

  /** Answers come first, since they free the locks that the next deal needs. */
  private void visit(DataAgent agent) {
    try {
      carried.getOrDefault(agent, List.of()).forEach(item -> item.seat().answer(item.answers()));
      for (int left = session.passedAt(agent); left > 0 && hasRoom(); left--) {
        SessionSeat seat = session.takePassed(agent);
        if (seat != null) {
          seat.ask();
        }
      }
    } catch (RuntimeException e) {
      session.connection().close("A share request failed: " + e);
      throw e;
    }
    visitNext();
  }

  private boolean hasRoom() {
    synchronized (session) {
      return !ending && !reserved && recordsLeft > 0 && dealtBytes < wish.maxBytes();
    }
  }

  private Outcome outcome(SeatKey key) {
    return outcomes.computeIfAbsent(key, _ -> new Outcome());
  }

  private void endIfDone() {
    if (ready && awaited == 0 && !reserved && !ending) {
      ending = true;
      session.endRound();
      try {
        session.connection().eventLoop().execute(this::end);
      } catch (RejectedExecutionException _) {
        // The network has stopped, and has closed the session.
      }
    }
  }

  private void end() {
    if (timer != null) {
      timer.cancel(false);
    }
    onEnd.accept(outcomes);
  }
}
