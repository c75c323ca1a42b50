package io.penstock.storage;

/** A producer's records from one offset on were aborted, by the marker at another. */
public record AbortedRange(long producerId, long firstOffset, long markerOffset) {}
