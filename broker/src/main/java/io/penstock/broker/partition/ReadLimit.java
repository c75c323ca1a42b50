package io.penstock.broker.partition;

/** How far a reader may see. */
public enum ReadLimit {
  /** Committed records only: consumers. */
  HIGH_WATERMARK,
  /** Everything: followers, and a coordinator that loads its state. */
  LOG_END
}
