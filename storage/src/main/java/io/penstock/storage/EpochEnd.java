package io.penstock.storage;

/** The newest leader epoch not above the one asked for, and the offset at which it ends. */
public record EpochEnd(int leaderEpoch, long endOffset) {
  public static final EpochEnd UNDEFINED = new EpochEnd(-1, -1);
}
