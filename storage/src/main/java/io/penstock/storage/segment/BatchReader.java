package io.penstock.storage.segment;

import io.penstock.protocol.record.Batch;
import io.penstock.storage.LogDamagedException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/** Walks a range of a segment, reading only batch headers unless asked for more. */
public final class BatchReader {
  private static final int BLOCK_BYTES = SegmentIndex.INTERVAL_BYTES + Batch.HEADER_BYTES;

  /** A larger batch has its CRC checked in pieces before memory is taken on its word. */
  private static final int TRUSTED_BYTES = 2 << 20;

  private final SegmentFile file;
  private final int endPosition;
  private final long endOffset;
  private final CRC32C crc = new CRC32C();
  private ByteBuffer block = ByteBuffer.allocate(0);
  private int blockPosition;
  private int position;
  private int sizeBytes;
  private long expectedOffset;
  private long nextOffset;

  public BatchReader(Segment segment, Mark from, int endPosition) {
    this(
        segment.file(),
        new Mark(Math.max(from.offset(), segment.baseOffset()), from.position()),
        endPosition,
        segment.summary().nextOffset());
  }

  /** For a file whose last offset is not known. */
  public BatchReader(SegmentFile file, Mark from, int endPosition) {
    this(file, from, endPosition, Long.MAX_VALUE);
  }

  private BatchReader(SegmentFile file, Mark from, int endPosition, long endOffset) {
    this.endOffset = endOffset;
    this.file = file;
    this.endPosition = endPosition;
    this.position = from.position();
    this.nextOffset = from.offset();
  }

  /** Moves to the next batch, or returns false at the end of the range. */
  public boolean next() throws IOException {
    if (tryNext()) {
      if (nextOffset > endOffset) {
        // No CRC covers a base offset. A fetch would wait for ever for the log to grow that far,
        // and a rewritten segment would supersede the later ones.
        throw damaged("a batch's offsets lie beyond its segment");
      }
      return true;
    }
    if (position < endPosition) {
      throw damaged("a batch's header is not valid");
    }
    return false;
  }

  /** Moves on, and returns whether a plausible header is there. */
  public boolean tryNext() throws IOException {
    position += sizeBytes;
    sizeBytes = 0;
    expectedOffset = nextOffset;
    if (endPosition - position < Batch.HEADER_BYTES) {
      return false;
    }
    load(Batch.HEADER_BYTES);
    int at = at();
    int claimedBytes = Batch.sizeBytes(block, at);
    if (claimedBytes < Batch.HEADER_BYTES
        || claimedBytes > endPosition - position
        || Batch.magic(block, at) != Batch.MAGIC
        || Batch.baseOffset(block, at) < expectedOffset
        || Batch.nextOffset(block, at) <= Batch.baseOffset(block, at)) {
      return false;
    }
    sizeBytes = claimedBytes;
    nextOffset = Batch.nextOffset(block, at);
    return true;
  }

  /** Holds at least the current header, at {@link #at}. */
  public ByteBuffer buffer() {
    return block;
  }

  public int at() {
    return position - blockPosition;
  }

  public int position() {
    return position;
  }

  public int sizeBytes() {
    return sizeBytes;
  }

  public long baseOffset() {
    return Batch.baseOffset(block, at());
  }

  public long nextOffset() {
    return nextOffset;
  }

  /** The offset after the previous batch. */
  public long expectedOffset() {
    return expectedOffset;
  }

  public int leaderEpoch() {
    return Batch.leaderEpoch(block, at());
  }

  public long maxTimestamp() {
    return Batch.maxTimestamp(block, at());
  }

  public boolean isIntact() throws IOException {
    if (sizeBytes <= TRUSTED_BYTES) {
      load(sizeBytes);
      return Batch.isIntact(block, at(), sizeBytes, crc);
    }
    ByteBuffer piece = ByteBuffer.allocate(BLOCK_BYTES);
    crc.reset();
    for (int done = Batch.CHECKSUMMED_FROM; done < sizeBytes; done += piece.limit()) {
      file.read(piece.clear().limit(Math.min(BLOCK_BYTES, sizeBytes - done)), position + done);
      crc.update(piece.flip());
    }
    return (int) crc.getValue() == Batch.storedCrc(block, at());
  }

  void requireIntact() throws IOException {
    if (!isIntact()) {
      throw damaged("a batch's CRC is wrong");
    }
  }

  /** The whole current batch, checked, and valid until the reader moves. */
  public ByteBuffer batch() throws IOException {
    requireIntact();
    load(sizeBytes);
    return block.slice(at(), sizeBytes);
  }

  /**
   * Has {@link #buffer} hold all of a control batch, checked: its header doesn't say what it does.
   */
  public void loadIfMarker() throws IOException {
    if (Batch.isControl(block, at())) {
      requireIntact();
      load(sizeBytes);
    }
  }

  /** Whoever comes across damage marks the segment for repair. */
  public LogDamagedException damaged(String reason) {
    var damage = new LogDamagedException(file.path(), position, expectedOffset, reason);
    file.noteDamage(damage);
    return damage;
  }

  private void load(int bytes) throws IOException {
    if (bytes <= block.limit() - at()) {
      return;
    }
    int length = Math.min(Math.max(bytes, BLOCK_BYTES), endPosition - position);
    if (block.capacity() < length) {
      block = ByteBuffer.allocate(length);
    }
    blockPosition = position;
    file.read(block.clear().limit(length), position);
  }
}
