package io.penstock.storage;

/**
 * The transaction that a log last saw aborted.
 *
 * @param count how many it has seen. Counts compare only within a generation and a leader epoch.
 */
public record LatestAbort(long count, long producerId, long firstOffset) {
  public static final LatestAbort NONE = new LatestAbort(0, -1, -1);
}
