package io.penstock.storage;

/** An offset, and the segment and byte position at which its batch begins or will begin. */
public record LogPosition(long offset, long segmentBaseOffset, int position) {}
