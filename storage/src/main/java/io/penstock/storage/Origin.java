package io.penstock.storage;

/** Who made a batch that a leader appends, which decides what is checked against its producer. */
public enum Origin {
  /** A producer, whose batches follow each other by sequence. */
  CLIENT,
  /** A coordinator that writes a marker, or records without sequences in a producer's name. */
  COORDINATOR,
  /** A coordinator whose marker carries the epoch of the producer's next transaction: KIP-890. */
  BUMPING_COORDINATOR
}
