package io.penstock.broker.partition;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Follows one partition through one term, at no cost to the others. Every method runs on the
 * partition's agent. The callbacks come in the middle of an append, so they must not block, throw
 * or append.
 */
public abstract class TermObserver {
  private @Nullable Term term;

  /**
   * Begins to observe the current term, and returns its leader epoch.
   *
   * @throws org.apache.kafka.common.errors.ApiException if the broker does not serve the partition
   */
  protected final int attach(Partition partition) {
    Term current = partition.requireTerm(Partition.ANY_EPOCH);
    if (!current.isServing()) {
      throw partition.notServing();
    }
    term = current;
    current.addObserver(this);
    return current.leaderEpoch();
  }

  protected final void detach() {
    if (term != null) {
      term.removeObserver(this);
      term = null;
    }
  }

  /** Whether the term goes on and the broker holds its lease, as of this duty cycle. */
  protected final boolean isLeading() {
    return term != null && term.isServing();
  }

  /** The batch at {@code position} has become the last of the log. No reader knows of it yet. */
  protected abstract void onAppend(ByteBuffer batch, int position);

  /** The log's marks or {@link #isLeading} may have changed. */
  protected abstract void onMarks();
}
