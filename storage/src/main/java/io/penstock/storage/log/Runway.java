package io.penstock.storage.log;

import io.penstock.storage.disk.Room;
import io.penstock.storage.segment.Segment;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * Zeros that are written ahead of a run of small appends, on the writer's thread.
 *
 * <p>A batch that begins a page has the kernel allocate it, reserve its block, and map it into each
 * reader, which takes several times as long as the write itself. A stretch of zeros gets all that
 * done for 16 pages at the price of four.
 */
final class Runway {
  static final int STRETCH_BYTES = 64 << 10;

  /** A larger append brings pages enough of its own, and ends the run. */
  static final int MAX_APPEND_BYTES = 4096;

  /** So an idle partition's zeros take at most half as much room as its records. */
  static final int MIN_RUN_BYTES = 2 * STRETCH_BYTES;

  private static final ByteBuffer ZEROS = ByteBuffer.allocateDirect(STRETCH_BYTES);

  private final Room room;
  private int runStart;
  private int runEnd;
  private int zerosEnd;

  Runway(Room room) {
    this.room = room;
  }

  /** Precedes each append to the active segment. Only bytes that read as zeros are written. */
  void extend(Segment active, int appendBytes) throws IOException {
    int position = active.endPosition();
    boolean continues = position == runEnd && appendBytes <= MAX_APPEND_BYTES;
    runEnd = position + appendBytes;
    if (!continues) {
      runStart = runEnd;
      zerosEnd = 0;
    } else if (runEnd > zerosEnd && position - runStart >= MIN_RUN_BYTES) {
      // The page cache takes an aligned stretch in one piece.
      int from = runEnd / STRETCH_BYTES * STRETCH_BYTES;
      int start = Math.max(from, position);
      int end = Math.min(from + STRETCH_BYTES, active.capacityBytes());
      room.take(end - start);
      active.file().write(ZEROS.duplicate(), 0, end - start, start);
      zerosEnd = end;
    }
  }
}
