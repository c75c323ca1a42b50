package io.penstock.rdma;

/** In which order a card may place writes in exposed memory. Shared memory is always strict. */
public enum Ordering {
  /** A write lands after every earlier write of its connection, relaxed ones included. */
  STRICT,
  /**
   * A write may land before earlier ones, which some processors need for a card's full bandwidth. A
   * later strict write, atomic or doorbell still lands after it.
   */
  RELAXED
}
