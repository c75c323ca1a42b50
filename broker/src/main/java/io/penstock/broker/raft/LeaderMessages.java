package io.penstock.broker.raft;

/**
 * When this voter last heard from a metadata leader. A message is noted before Ratis answers it, so
 * no leader can date this voter's confirmation later than the note. Safe for any thread.
 */
final class LeaderMessages {
  private long newestTerm = -1;
  private long newestNs;
  private long earlierNs;

  /** A voter that has just started can't say what it answered before. */
  LeaderMessages(long startNs) {
    newestNs = startNs;
    earlierNs = startNs;
  }

  synchronized void note(long term, long nowNs) {
    if (term < newestTerm) {
      earlierNs = nowNs;
      return;
    }
    if (term > newestTerm) {
      earlierNs = lastBeforeNs(term);
      newestTerm = term;
    }
    newestNs = nowNs;
  }

  /** When the newest leader last spoke. */
  synchronized long lastNs() {
    return newestNs;
  }

  /** No leader of a term before this one has spoken since. */
  synchronized long lastBeforeNs(long term) {
    return term != newestTerm && newestNs - earlierNs > 0 ? newestNs : earlierNs;
  }
}
