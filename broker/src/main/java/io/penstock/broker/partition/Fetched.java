package io.penstock.broker.partition;

import io.penstock.storage.segment.LogSlice;

/** Batches, which the caller closes, and the marks of the log that they were read under. */
public record Fetched(LogSlice records, long highWatermark, long logStartOffset) {}
