package io.penstock.broker.partition;

import io.penstock.storage.AbortedRange;
import io.penstock.storage.segment.LogSlice;
import java.util.List;

/**
 * Batches, which the caller closes, and the status that they were read under.
 *
 * @param aborted the aborted transactions among them, if read to {@link ReadLimit#LAST_STABLE}
 */
public record Fetched(LogSlice records, List<AbortedRange> aborted, PartitionStatus status) {
  public long highWatermark() {
    return status.highWatermark();
  }

  public long logStartOffset() {
    return status.logStartOffset();
  }
}
