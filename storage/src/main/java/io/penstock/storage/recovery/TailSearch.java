package io.penstock.storage.recovery;

import io.penstock.protocol.record.Batch;
import io.penstock.storage.segment.BatchReader;
import io.penstock.storage.segment.Mark;
import io.penstock.storage.segment.SegmentFile;
import io.penstock.storage.segment.SparseFile;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Looks at what lies after a segment's last good batch. */
final class TailSearch {
  enum Finding {
    ZEROS,
    FRAGMENT,
    INTACT_BATCH
  }

  private static final int BLOCK_BYTES = 64 << 10;

  /** A record's contents can imitate headers. Past this many, the tail is not called harmless. */
  private static final int MAX_CANDIDATES = 1000;

  private TailSearch() {}

  static Finding search(SegmentFile file, Mark end, int capacityBytes) throws IOException {
    int dataEnd = SparseFile.dataEnd(file.path(), end.position(), capacityBytes);
    // A header that is right so far owns the bytes it claims, whatever they look like; but its
    // length may be what is damaged, so its direct successor is looked for among them.
    BatchReader first = new BatchReader(file, end, capacityBytes);
    int claimedEnd = first.tryNext() ? end.position() + first.sizeBytes() : end.position();
    ByteBuffer block =
        ByteBuffer.allocate(Math.min(BLOCK_BYTES, dataEnd - end.position()) + Batch.HEADER_BYTES);
    Finding finding = Finding.ZEROS;
    int candidates = 0;
    for (int from = end.position(); from < dataEnd; from += BLOCK_BYTES) {
      file.read(block.clear().limit(Math.min(block.capacity(), capacityBytes - from)), from);
      for (int at = 0; at < Math.min(BLOCK_BYTES, block.limit()); at++) {
        if (block.get(at) != 0) {
          finding = Finding.FRAGMENT;
        }
        int position = from + at;
        if (position == end.position()
            || block.limit() - at < Batch.HEADER_BYTES
            || Batch.magic(block, at) != Batch.MAGIC) {
          continue;
        }
        long baseOffset = Batch.baseOffset(block, at);
        boolean couldFollow =
            position < claimedEnd
                ? baseOffset == first.nextOffset()
                : baseOffset > end.offset() && baseOffset - end.offset() <= Integer.MAX_VALUE;
        if (couldFollow && isPlausible(block, at, capacityBytes - position)) {
          BatchReader candidate =
              new BatchReader(file, new Mark(baseOffset, position), capacityBytes);
          if (++candidates > MAX_CANDIDATES || (candidate.tryNext() && candidate.isIntact())) {
            return Finding.INTACT_BATCH;
          }
        }
      }
    }
    return finding;
  }

  static boolean isPlausible(ByteBuffer block, int at, int availableBytes) {
    int sizeBytes = Batch.sizeBytes(block, at);
    int count = Batch.recordCount(block, at);
    return Batch.magic(block, at) == Batch.MAGIC
        && sizeBytes >= Batch.HEADER_BYTES
        && sizeBytes <= availableBytes
        && count >= 0
        && count - 1 <= Batch.lastOffsetDelta(block, at);
  }
}
