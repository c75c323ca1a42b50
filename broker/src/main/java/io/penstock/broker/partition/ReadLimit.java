package io.penstock.broker.partition;

/** How far a reader may see. */
public enum ReadLimit {
  /** No open transaction's records, nor any after them: {@code read_committed} consumers. */
  LAST_STABLE,
  /** Committed records only: consumers. */
  HIGH_WATERMARK,
  /** Everything: followers, and a coordinator that loads its state. */
  LOG_END;

  /** The limit for a request with Kafka's replica id and isolation level. */
  public static ReadLimit of(int replicaId, byte isolationLevel) {
    if (replicaId >= 0) {
      return LOG_END;
    }
    return isolationLevel == 0 ? HIGH_WATERMARK : LAST_STABLE;
  }
}
