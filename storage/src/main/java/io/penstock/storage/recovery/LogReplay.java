package io.penstock.storage.recovery;

import io.penstock.storage.checkpoint.EpochHistory;
import io.penstock.storage.checkpoint.ProducerStates;
import io.penstock.storage.disk.CheckedFile;
import io.penstock.storage.segment.BatchReader;
import io.penstock.storage.segment.Segment;
import java.io.IOException;
import java.util.List;

/** Rebuilds producer state and epoch history from batch headers. */
public final class LogReplay {
  private LogReplay() {}

  /** Visits the batches that end above {@code fromOffset} and at or below {@code toOffset}. */
  public static void replay(
      List<Segment> segments,
      long fromOffset,
      long toOffset,
      ProducerStates producers,
      EpochHistory epochs)
      throws IOException {
    // No CRC covers an epoch, and one that is too low would wipe out the history above it. Epochs
    // never fall, so one below that of two batches in a row is left for the scrub to find.
    int sureEpoch = epochs.epochAt(fromOffset - 1);
    int lastEpoch = sureEpoch;
    for (Segment segment : segments) {
      if (segment.nextOffset() <= fromOffset
          || segment.baseOffset() >= toOffset
          || !segment.retain()) {
        continue;
      }
      try {
        // The exact time of each append is not stored; a later one only delays expiry.
        long appendMs = segment.summary().lastAppendMs();
        BatchReader batches =
            new BatchReader(
                segment, segment.index().floorByOffset(fromOffset), segment.endPosition());
        while (batches.nextOffset() < toOffset && batches.next()) {
          if (batches.nextOffset() > fromOffset && batches.nextOffset() <= toOffset) {
            batches.loadIfMarker();
            producers.add(batches.buffer(), batches.at(), appendMs);
            int epoch = batches.leaderEpoch();
            if (epoch >= sureEpoch) {
              epochs.assign(epoch, batches.baseOffset());
              sureEpoch = epoch == lastEpoch ? epoch : sureEpoch;
              lastEpoch = epoch;
            }
          }
        }
      } finally {
        segment.release();
      }
    }
  }

  /**
   * The producer state as it was at {@code offset}, from the nearest snapshot below it.
   *
   * @param compactedOffset below this, a marker that a snapshot waits for may have been removed
   */
  public static ProducerStates producersAt(
      List<Segment> segments, long offset, long compactedOffset) throws IOException {
    ProducerStates producers = null;
    long fromOffset = 0;
    for (int i = Segment.floorIndex(segments, offset); i >= 0 && producers == null; i--) {
      fromOffset = segments.get(i).baseOffset();
      producers =
          CheckedFile.read(
              segments.get(i).name().producers(),
              ProducerStates.NEWEST_VERSION,
              ProducerStates::decode);
      if (producers != null && fromOffset < compactedOffset && producers.transactions().anyOpen()) {
        producers = null;
      }
    }
    if (producers == null) {
      producers = new ProducerStates();
    }
    replay(segments, fromOffset, offset, producers, new EpochHistory());
    return producers;
  }
}
