package io.penstock.storage;

/** A record found by its time. */
public record TimedOffset(long offset, long timestamp, int leaderEpoch) {}
