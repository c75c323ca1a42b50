package io.penstock.systemtest.cluster;

/** A time on the clock of {@link System#nanoTime}, which all processes of a Linux host share. */
record Period(long fromNs, long toNs) {
  boolean overlaps(long startNs, long endNs) {
    return fromNs <= endNs && startNs <= toNs;
  }
}
