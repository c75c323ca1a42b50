package io.penstock.broker.replication.simulation;

import io.penstock.protocol.record.Batch;
import io.penstock.storage.EpochEnd;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * A log on a disk that loses what was not flushed. A position is an index into {@link #batches}.
 */
final class SimLog {
  final List<ByteBuffer> batches = new ArrayList<>();
  long start;
  long end;
  long watermark;
  long flushed;

  /** The offset up to which the oracle has compared this log with what was committed. */
  long checked;

  private long firstOffset;
  private long savedStart;
  private long savedWatermark;

  void append(ByteBuffer batch) {
    if (Batch.baseOffset(batch, 0) != end) {
      throw new AssertionError("Appended offset " + Batch.baseOffset(batch, 0) + " at " + end);
    }
    batches.add(batch);
    end = Batch.nextOffset(batch, 0);
  }

  void advance(long newWatermark, long newStart) {
    watermark = Math.max(watermark, Math.min(newWatermark, end));
    start = Math.max(start, Math.min(newStart, watermark));
  }

  void truncateTo(long offset) {
    batches.subList(positionOf(offset), batches.size()).clear();
    end = batches.isEmpty() ? firstOffset : Batch.nextOffset(batches.getLast(), 0);
    start = Math.min(start, end);
    watermark = Math.min(watermark, end);
    flushed = Math.min(flushed, end);
    checked = Math.min(checked, end);
    savedStart = Math.min(savedStart, end);
    savedWatermark = Math.min(savedWatermark, end);
  }

  void restartAt(long offset) {
    batches.clear();
    firstOffset = offset;
    start = offset;
    end = offset;
    watermark = offset;
    checked = offset;
    checkpoint();
  }

  void checkpoint() {
    flushed = end;
    savedStart = start;
    savedWatermark = watermark;
  }

  /** Forgets what only memory held, and cuts the log at an offset that is not flushed. */
  void crash(long survivingEnd) {
    truncateTo(survivingEnd);
    start = savedStart;
    watermark = savedWatermark;
    checked = 0;
  }

  /** The position of the batch that holds an offset, or the end. */
  int positionOf(long offset) {
    int position = batches.size();
    while (position > 0 && Batch.nextOffset(batches.get(position - 1), 0) > offset) {
      position--;
    }
    return position;
  }

  int lastEpoch() {
    return end == start ? -1 : Batch.leaderEpoch(batches.getLast(), 0);
  }

  /** Kafka's answer, from the batches that the log still has. */
  EpochEnd endOfEpoch(int epoch) {
    int found = epoch;
    for (ByteBuffer batch : batches.subList(positionOf(start), batches.size())) {
      if (Batch.leaderEpoch(batch, 0) > epoch) {
        return new EpochEnd(found, Math.max(start, Batch.baseOffset(batch, 0)));
      }
      found = Batch.leaderEpoch(batch, 0);
    }
    return new EpochEnd(found, end);
  }
}
