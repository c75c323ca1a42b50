package io.penstock.storage.segment;

/**
 * What a prefix of a segment holds.
 *
 * @param firstAppendMs the broker's clock, for rolling
 * @param lastAppendMs the broker's clock, for the retention of records that have no timestamp
 */
public record SegmentSummary(
    int endPosition, long nextOffset, long maxTimestamp, long firstAppendMs, long lastAppendMs) {
  /** The time from which the segment's age is counted. */
  public long newestMs() {
    return maxTimestamp >= 0 ? maxTimestamp : lastAppendMs;
  }
}
