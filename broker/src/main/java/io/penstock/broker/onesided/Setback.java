package io.penstock.broker.onesided;

/**
 * Why a client did not get one-sided access, or lost it. On {@code auto} it tries the next
 * transport, or again.
 */
public enum Setback {
  /** The broker lacks the transport, or does not offer it on that listener or to that peer. */
  NOT_OFFERED,
  /** The two ends could not be joined. */
  UNREACHABLE,
  /** A limit on pinned bytes, rings or leases was reached. */
  EXHAUSTED,
  /** The queue pair broke, or its device went away. */
  ENDPOINT_FAILED,
  HEARTBEAT_MISSED,
  /** The client held on to deleted records, or to a borrowed ring that was recalled. */
  RECALL_IGNORED,
  ACL_REMOVED,
  /** The client did not log in again in time. */
  LOGIN_EXPIRED
}
