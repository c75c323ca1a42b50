package io.penstock.broker.partition;

import io.penstock.protocol.record.Batch;
import io.penstock.storage.TimedOffset;
import io.penstock.storage.log.Log;
import java.util.Optional;
import org.apache.kafka.common.errors.OffsetNotAvailableException;

/** The meanings of a ListOffsets timestamp. */
final class OffsetLookup {
  private static final long LATEST = -1;
  private static final long EARLIEST = -2;
  private static final long MAX_TIMESTAMP = -3;
  private static final long EARLIEST_LOCAL = -4;

  private OffsetLookup() {}

  static Optional<TimedOffset> find(
      Log log, PartitionStatus status, long timestamp, ReadLimit limit) {
    if (timestamp == EARLIEST || timestamp == EARLIEST_LOCAL) {
      long start = status.logStartOffset();
      return Optional.of(new TimedOffset(start, Batch.NO_TIMESTAMP, log.epochAt(start)));
    }
    long end = status.offset(limit);
    // A record found by time is the right answer whatever lies above the watermark.
    Optional<TimedOffset> found =
        timestamp >= 0 ? log.findByTime(timestamp, end) : Optional.empty();
    if (found.isEmpty() && limit != ReadLimit.LOG_END && !status.caughtUp()) {
      throw new OffsetNotAvailableException(
          "The new leader's high watermark has not caught up yet");
    }
    if (timestamp == LATEST) {
      return Optional.of(new TimedOffset(end, Batch.NO_TIMESTAMP, status.leaderEpoch()));
    }
    // The remaining codes ask about tiered storage, of which there is none.
    return timestamp == MAX_TIMESTAMP ? log.findMaxTimestamp(end) : found;
  }
}
