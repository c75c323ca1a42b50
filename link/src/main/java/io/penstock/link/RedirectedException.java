package io.penstock.link;

import org.apache.kafka.common.errors.RetriableException;

/** Ends a feed whose leader names a follower in the reader's rack, as in KIP-392. */
public final class RedirectedException extends RetriableException {
  private static final long serialVersionUID = 1;

  private final int replicaId;

  public RedirectedException(int replicaId) {
    super("The leader prefers that broker " + replicaId + " be read");
    this.replicaId = replicaId;
  }

  public int replicaId() {
    return replicaId;
  }
}
