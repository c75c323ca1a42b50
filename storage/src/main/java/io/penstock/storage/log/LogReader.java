package io.penstock.storage.log;

import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.RecordScanner;
import io.penstock.storage.LogPosition;
import io.penstock.storage.TimedOffset;
import io.penstock.storage.disk.Disk;
import io.penstock.storage.segment.BatchReader;
import io.penstock.storage.segment.LogSlice;
import io.penstock.storage.segment.Mark;
import io.penstock.storage.segment.Segment;
import io.penstock.storage.segment.SegmentIndex;
import io.penstock.storage.segment.SegmentSummary;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds batches by offset and by time, on any thread. */
final class LogReader {
  private final LogState state;

  LogReader(LogState state) {
    this.state = state;
  }

  LogPosition locate(long offset) {
    Segment segment;
    synchronized (state) {
      if (offset == state.endOffset) {
        return state.end();
      }
      segment = state.retainHolder(offset);
    }
    try {
      BatchReader batch = seek(segment, segment.index(), offset);
      return new LogPosition(batch.baseOffset(), segment.baseOffset(), batch.position());
    } catch (IOException e) {
      throw Disk.unreadable(segment.path(), e);
    } finally {
      segment.release();
    }
  }

  LogSlice read(long offset, long limitOffset, int maxBytes, boolean atLeastOneBatch) {
    Segment segment;
    synchronized (state) {
      if (offset == state.endOffset) {
        return LogSlice.EMPTY;
      }
      segment = state.retainHolder(offset);
    }
    try {
      return offset >= limitOffset
          ? LogSlice.EMPTY
          : slice(segment, offset, limitOffset, maxBytes, atLeastOneBatch);
    } catch (IOException e) {
      throw Disk.unreadable(segment.path(), e);
    } finally {
      segment.release();
    }
  }

  Optional<TimedOffset> findByTime(long timestamp, long limitOffset) {
    for (long offset = state.startOffset; ; ) {
      Segment segment = retainNext(offset, limitOffset);
      if (segment == null) {
        return Optional.empty();
      }
      try {
        SegmentSummary summary = segment.summary();
        if (summary.maxTimestamp() >= timestamp) {
          Optional<TimedOffset> found = findByTime(segment, timestamp, limitOffset);
          if (found.isPresent()) {
            return found;
          }
        }
        offset = summary.nextOffset();
      } catch (IOException e) {
        throw Disk.unreadable(segment.path(), e);
      } finally {
        segment.release();
      }
    }
  }

  Optional<TimedOffset> findMaxTimestamp(long limitOffset) {
    long max = Batch.NO_TIMESTAMP;
    for (long offset = state.startOffset; ; ) {
      Segment segment = retainNext(offset, limitOffset);
      if (segment == null) {
        return max < 0 ? Optional.empty() : findByTime(max, limitOffset);
      }
      try {
        SegmentSummary summary = segment.summary();
        if (summary.maxTimestamp() > max) {
          max = Math.max(max, maxTimestamp(segment, limitOffset));
        }
        offset = summary.nextOffset();
      } catch (IOException e) {
        throw Disk.unreadable(segment.path(), e);
      } finally {
        segment.release();
      }
    }
  }

  /** Returns a reader on the first batch that ends at or after an offset of this segment. */
  static BatchReader seek(Segment segment, SegmentIndex index, long offset) throws IOException {
    Mark from = index.floorByOffset(offset);
    Mark hint = segment.readHint(offset);
    if (hint.position() > from.position()) {
      from = hint;
    }
    BatchReader batches = new BatchReader(segment, from, index.endPosition());
    while (batches.next()) {
      if (batches.nextOffset() > offset) {
        return batches;
      }
    }
    throw batches.damaged("the segment ends before offset " + offset);
  }

  private static LogSlice slice(
      Segment segment, long offset, long limitOffset, int maxBytes, boolean atLeastOneBatch)
      throws IOException {
    SegmentIndex index = segment.index();
    Mark start = segment.readHint(offset);
    Mark end = new Mark(index.nextOffset(), index.endPosition());
    // A consumer that keeps up takes all from where it left off, which needs no read at all.
    if (start.offset() != offset
        || end.offset() > limitOffset
        || end.position() - start.position() > maxBytes) {
      BatchReader first = seek(segment, index, offset);
      if (first.nextOffset() > limitOffset || (first.sizeBytes() > maxBytes && !atLeastOneBatch)) {
        return LogSlice.EMPTY;
      }
      start = new Mark(first.baseOffset(), first.position());
      end = endOfSlice(segment, index, first, limitOffset, (long) first.position() + maxBytes);
    }
    segment.noteRead(start, end);
    segment.retain();
    return new LogSlice(segment, start.position(), end.position() - start.position(), end.offset());
  }

  private static Mark endOfSlice(
      Segment segment, SegmentIndex index, BatchReader first, long limitOffset, long limitPosition)
      throws IOException {
    if (index.nextOffset() <= limitOffset && index.endPosition() <= limitPosition) {
      return new Mark(index.nextOffset(), index.endPosition());
    }
    Mark end = new Mark(first.nextOffset(), first.position() + first.sizeBytes());
    Mark byOffset = index.floorByOffset(limitOffset);
    Mark byPosition = index.floorByPosition(limitPosition);
    Mark floor = byOffset.position() < byPosition.position() ? byOffset : byPosition;
    BatchReader batches = first;
    if (floor.position() > end.position()) {
      end = floor;
      batches = new BatchReader(segment, floor, index.endPosition());
    }
    while (batches.next()
        && batches.nextOffset() <= limitOffset
        && batches.position() + batches.sizeBytes() <= limitPosition) {
      end = new Mark(batches.nextOffset(), batches.position() + batches.sizeBytes());
    }
    return end;
  }

  private Optional<TimedOffset> findByTime(Segment segment, long timestamp, long limitOffset)
      throws IOException {
    long startOffset = state.startOffset;
    SegmentIndex index = segment.index();
    BatchReader batches =
        new BatchReader(segment, index.floorByTime(timestamp), index.endPosition());
    while (batches.next() && batches.baseOffset() < limitOffset) {
      if (batches.maxTimestamp() < timestamp || batches.nextOffset() <= startOffset) {
        continue;
      }
      ByteBuffer batch = batches.batch();
      try (RecordScanner records = new RecordScanner(batch, 0)) {
        while (records.next() && records.offset() < limitOffset) {
          if (records.timestamp() >= timestamp && records.offset() >= startOffset) {
            return Optional.of(
                new TimedOffset(
                    records.offset(), records.timestamp(), Batch.leaderEpoch(batch, 0)));
          }
        }
      }
    }
    return Optional.empty();
  }

  private long maxTimestamp(Segment segment, long limitOffset) throws IOException {
    long startOffset = state.startOffset;
    SegmentIndex index = segment.index();
    // The index's running maximum counts deleted records too, so it serves only if there are none.
    boolean whole = startOffset <= segment.baseOffset();
    long max = whole ? index.maxTimestampBeforeFloor(limitOffset) : Batch.NO_TIMESTAMP;
    BatchReader batches =
        new BatchReader(
            segment, index.floorByOffset(whole ? limitOffset : startOffset), index.endPosition());
    while (batches.next() && batches.baseOffset() < limitOffset) {
      if (batches.baseOffset() >= startOffset && batches.nextOffset() <= limitOffset) {
        max = Math.max(max, batches.maxTimestamp());
      } else if (batches.nextOffset() > startOffset) {
        try (RecordScanner records = new RecordScanner(batches.batch(), 0)) {
          while (records.next() && records.offset() < limitOffset) {
            if (records.offset() >= startOffset) {
              max = Math.max(max, records.timestamp());
            }
          }
        }
      }
    }
    return max;
  }

  /** Retains the segment with the first record from {@code offset} on, if that is in range. */
  private @Nullable Segment retainNext(long offset, long limitOffset) {
    synchronized (state) {
      long first = Math.max(offset, state.startOffset);
      return first >= Math.min(limitOffset, state.endOffset) ? null : state.retainHolder(first);
    }
  }
}
