package io.penstock.rdma.verbs;

/**
 * Keeps the runs of an endpoint's outlets within the host's receives, of which each takes one.
 *
 * <p>The host takes completions in order, and replaces their receives before it shows any of their
 * bytes. So a run that is consumed frees the credits of all earlier ones, whatever their outlet.
 * The last quarter is kept for outlets with nothing unconsumed. One whose intake is held up can
 * therefore neither take all the credits, nor keep those that it took.
 */
final class RunCredits {
  private final int credits;
  private long taken;
  private long freed;

  RunCredits(int credits) {
    this.credits = credits;
  }

  /** The most runs that one outlet may have unconsumed. */
  int perOutlet() {
    return credits - credits / 4;
  }

  /** Whether an outlet with so many runs unconsumed may send another. */
  boolean allow(long unconsumedRuns) {
    return unconsumedRuns < perOutlet()
        && taken - freed < (unconsumedRuns == 0 ? credits : perOutlet());
  }

  /** Returns the run's number, for {@link #onConsumed}. */
  long take() {
    return ++taken;
  }

  void onConsumed(long run) {
    freed = Math.max(freed, run);
  }
}
