package io.penstock.storage.recovery;

import io.penstock.protocol.record.Batch;
import io.penstock.storage.Excerpt;
import io.penstock.storage.LogDamagedException;
import io.penstock.storage.checkpoint.EpochHistory;
import io.penstock.storage.segment.BatchReader;
import io.penstock.storage.segment.Mark;
import io.penstock.storage.segment.SegmentFile;
import io.penstock.storage.segment.SparseFile;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Walks the batches of a segment that can be trusted, and steps over those that can't. */
public final class IntactBatches {
  private static final int SEARCH_BYTES = 64 << 10;

  /**
   * What a log knows apart from its records. No CRC covers a batch's base offset or its epoch.
   *
   * @param epochs right for the offsets from {@code startOffset} to {@code knownOffset}
   */
  public record Expected(
      long startOffset, long knownOffset, long gapsBelowOffset, EpochHistory epochs) {
    /** The epoch of the batch that ends there, or {@link Batch#NO_LEADER_EPOCH} if unknown. */
    int epochBefore(long nextOffset) {
      return nextOffset > startOffset && nextOffset <= knownOffset
          ? epochs.epochAt(nextOffset - 1)
          : Batch.NO_LEADER_EPOCH;
    }
  }

  private final SegmentFile file;
  private final int endPosition;
  private final long endOffset;
  private final boolean endIsExact;
  private final Expected expected;
  private BatchReader batches;
  private @Nullable LogDamagedException skipped;

  /** For a file whose records end nobody knows where, but not beyond an offset. */
  IntactBatches(
      SegmentFile file, Mark from, long limitOffset, int capacityBytes, Expected expected) {
    this(file, from, new Mark(limitOffset, capacityBytes), /* endIsExact= */ false, expected);
  }

  public IntactBatches(SegmentFile file, Mark from, Mark end, Expected expected) {
    this(file, from, end, /* endIsExact= */ true, expected);
  }

  private IntactBatches(
      SegmentFile file, Mark from, Mark end, boolean endIsExact, Expected expected) {
    this.file = file;
    this.endIsExact = endIsExact;
    endPosition = end.position();
    endOffset = end.offset();
    this.expected = expected;
    batches = new BatchReader(file, from, endPosition);
  }

  /** Moves to the next intact batch, or returns false if none is left. */
  public boolean next() throws IOException {
    skipped = null;
    boolean framed = batches.tryNext();
    if (!framed && batches.position() >= endPosition) {
      return false;
    }
    String flaw = framed ? flawOf(batches, false) : "a batch's header is not valid";
    if (flaw == null) {
      return true;
    }
    long offset = batches.expectedOffset();
    int position = batches.position();
    skipped = new LogDamagedException(file.path(), position, offset, flaw);
    // The header's word comes first, because a record's contents can imitate a batch.
    return (framed && resumeAt(offset, position + batches.sizeBytes()))
        || search(offset, position + Batch.HEADER_BYTES);
  }

  /**
   * Moves to the very next batch, for a caller that can't do without any. Notes damage, and throws.
   */
  public boolean nextOrThrow() throws IOException {
    if (!batches.next()) {
      return false;
    }
    String flaw = flawOf(batches, false);
    if (flaw != null) {
      throw batches.damaged(flaw);
    }
    return true;
  }

  /** Where the damage begins that the last move stepped over, if it did. */
  public @Nullable LogDamagedException skipped() {
    return skipped;
  }

  public BatchReader current() {
    return batches;
  }

  /** The batches of an {@link Excerpt}. */
  public ByteBuffer excerpt(long offset) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    while (out.size() < Excerpt.BYTES
        && next()
        && (skipped == null || batches.baseOffset() <= offset)) {
      if (batches.nextOffset() > offset) {
        ByteBuffer batch = batches.batch();
        out.write(batch.array(), batch.arrayOffset(), batch.limit());
      }
    }
    return ByteBuffer.wrap(out.toByteArray());
  }

  private @Nullable String flawOf(BatchReader batch, boolean afterDamage) throws IOException {
    int epoch = expected.epochBefore(batch.nextOffset());
    if (!batch.isIntact()) {
      return "a batch's CRC is wrong";
    }
    if (missesEnd(batch)) {
      return "a batch's base offset is wrong";
    }
    if (afterDamage || batch.baseOffset() != batch.expectedOffset()) {
      boolean maySkip = afterDamage || batch.baseOffset() <= expected.gapsBelowOffset();
      if (!maySkip || overlapsSuccessor(batch)) {
        return "a batch's base offset is wrong";
      }
    }
    return epoch == Batch.NO_LEADER_EPOCH || epoch == batch.leaderEpoch()
        ? null
        : "a batch's leader epoch is wrong";
  }

  private boolean missesEnd(BatchReader batch) {
    if (!endIsExact) {
      return batch.nextOffset() > endOffset;
    }
    boolean last = batch.position() + batch.sizeBytes() == endPosition;
    return last ? batch.nextOffset() != endOffset : batch.nextOffset() >= endOffset;
  }

  private boolean overlapsSuccessor(BatchReader batch) throws IOException {
    int position = batch.position() + batch.sizeBytes();
    if (endPosition - position < Batch.HEADER_BYTES) {
      return false;
    }
    ByteBuffer header = ByteBuffer.allocate(Batch.HEADER_BYTES);
    file.read(header, position);
    return Batch.magic(header, 0) == Batch.MAGIC
        && Batch.baseOffset(header, 0) < batch.nextOffset();
  }

  private boolean search(long lostOffset, int fromPosition) throws IOException {
    int dataEnd = SparseFile.dataEnd(file.path(), fromPosition, endPosition);
    ByteBuffer block = ByteBuffer.allocate(SEARCH_BYTES + Batch.HEADER_BYTES);
    for (int from = fromPosition; from < dataEnd; from += SEARCH_BYTES) {
      file.read(block.clear().limit(Math.min(block.capacity(), endPosition - from)), from);
      for (int at = 0; at < SEARCH_BYTES && at <= block.limit() - Batch.HEADER_BYTES; at++) {
        long ahead = Batch.baseOffset(block, at) - lostOffset;
        if (ahead > 0
            && ahead <= Integer.MAX_VALUE
            && TailSearch.isPlausible(block, at, endPosition - from - at)
            && resumeAt(lostOffset, from + at)) {
          return true;
        }
      }
    }
    return false;
  }

  private boolean resumeAt(long lostOffset, int position) throws IOException {
    BatchReader candidate = new BatchReader(file, new Mark(lostOffset + 1, position), endPosition);
    if (!candidate.tryNext() || flawOf(candidate, true) != null) {
      return false;
    }
    batches = candidate;
    return true;
  }
}
