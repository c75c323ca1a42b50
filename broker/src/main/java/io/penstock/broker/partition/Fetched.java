package io.penstock.broker.partition;

import io.penstock.storage.AbortListing;
import io.penstock.storage.AbortedRange;
import io.penstock.storage.log.Log;
import io.penstock.storage.segment.LogSlice;
import java.util.List;

/**
 * Batches, which the caller closes, and the status that they were read under.
 *
 * @param aborted the aborted transactions among them, if read to {@link ReadLimit#LAST_STABLE}
 */
public record Fetched(LogSlice records, List<AbortedRange> aborted, PartitionStatus status) {
  static Fetched read(
      Log log,
      PartitionStatus status,
      long offset,
      ReadLimit limit,
      int maxBytes,
      boolean atLeastOneBatch) {
    long generation = log.generation();
    LogSlice records = log.read(offset, status.offset(limit), maxBytes, atLeastOneBatch);
    if (limit != ReadLimit.LAST_STABLE || records.sizeBytes() == 0) {
      return new Fetched(records, List.of(), status);
    }
    try {
      AbortListing listing = log.aborts(offset, records.nextOffset());
      if (listing.generation() == generation) {
        return new Fetched(records, listing.ranges(), status);
      }
    } catch (RuntimeException e) {
      records.close();
      throw e;
    }
    // Compaction may have come between the two, so the listing is not of these records.
    records.close();
    return new Fetched(LogSlice.EMPTY, List.of(), status);
  }

  public long highWatermark() {
    return status.highWatermark();
  }

  public long logStartOffset() {
    return status.logStartOffset();
  }
}
