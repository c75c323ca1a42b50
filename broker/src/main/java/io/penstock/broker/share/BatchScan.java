package io.penstock.broker.share;

import io.penstock.link.AbortFilter;
import io.penstock.protocol.record.Batch;
import io.penstock.storage.LogDamagedException;
import io.penstock.storage.LogPosition;
import io.penstock.storage.disk.Disk;
import io.penstock.storage.log.Log;
import io.penstock.storage.segment.BatchReader;
import io.penstock.storage.segment.Mark;
import io.penstock.storage.segment.Segment;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.errors.OffsetOutOfRangeException;

/** Reads the headers of a log's batches for a group that is behind. It may wait for the disk. */
final class BatchScan {
  /** Short enough that the first deal of a cold backlog, and other groups' scans, come soon. */
  private static final int MAX_BYTES = 4 << 20;

  private BatchScan() {}

  /**
   * As {@link Site#scan}. The batches carry the generation from before the first look.
   *
   * @param checksCrcs whether to wait for the repair of a batch that a worker would reject
   */
  static List<StoredBatch> of(
      Log log, long fromOffset, long limitOffset, boolean readCommitted, boolean checksCrcs) {
    long generation = log.generation();
    LogPosition start = log.locate(fromOffset);
    Segment segment = log.retainSegment(start.segmentBaseOffset());
    if (segment == null) {
      throw new OffsetOutOfRangeException("Offset " + fromOffset + " has just been deleted");
    }
    try {
      // A position in a segment that has been replaced would look like damage.
      if (log.generation() != generation || start.offset() >= limitOffset) {
        return List.of(new StoredBatch(fromOffset, limitOffset, generation, 0, 0, 0, true));
      }
      var from = new Mark(start.offset(), start.position());
      var reader = new BatchReader(segment, from, segment.index().endPosition());
      List<StoredBatch> batches = new ArrayList<>();
      List<ByteBuffer> headers = new ArrayList<>();
      while (batches.size() < Backlog.MAX_BATCHES
          && reader.position() - start.position() < MAX_BYTES
          && advance(reader, batches.isEmpty(), checksCrcs)
          && reader.nextOffset() <= limitOffset) {
        ByteBuffer block = reader.buffer();
        batches.add(
            describe(block, reader.at(), generation, segment.baseOffset(), reader.position()));
        if (readCommitted) {
          var header = ByteBuffer.allocate(Batch.HEADER_BYTES);
          headers.add(header.put(0, block, reader.at(), Batch.HEADER_BYTES));
        }
      }
      if (batches.isEmpty()) {
        throw new OffsetOutOfRangeException("No batch at " + fromOffset + " is readable yet");
      } else if (readCommitted) {
        passOverAborted(log, fromOffset, batches, headers);
      }
      return batches;
    } catch (IOException e) {
      throw Disk.unreadable(segment.path(), e);
    } finally {
      segment.release();
    }
  }

  static StoredBatch describe(
      ByteBuffer header, int at, long generation, long segmentBaseOffset, int position) {
    return new StoredBatch(
        Batch.baseOffset(header, at),
        Batch.nextOffset(header, at),
        generation,
        segmentBaseOffset,
        position,
        Batch.sizeBytes(header, at),
        Batch.isControl(header, at) || Batch.recordCount(header, at) == 0);
  }

  /** The batches before damage can be dealt. The scan that begins at it fails, until its repair. */
  private static boolean advance(BatchReader reader, boolean isFirst, boolean checksCrc)
      throws IOException {
    try {
      boolean found = reader.next();
      if (found && checksCrc && !reader.isIntact()) {
        throw reader.damaged("a batch's CRC is wrong");
      }
      return found;
    } catch (LogDamagedException e) {
      if (isFirst) {
        throw e;
      }
      return false;
    }
  }

  /** A listing of a later generation is wrong for these batches, but they are then dropped too. */
  private static void passOverAborted(
      Log log, long fromOffset, List<StoredBatch> batches, List<ByteBuffer> headers) {
    var filter = new AbortFilter();
    log.aborts(fromOffset, batches.getLast().nextOffset())
        .ranges()
        .forEach(range -> filter.add(range.producerId(), range.firstOffset()));
    for (int i = 0; i < batches.size(); i++) {
      if (filter.isAborted(headers.get(i), 0)) {
        batches.set(i, batches.get(i).aborted());
      }
    }
  }
}
