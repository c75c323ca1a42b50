package io.penstock.storage.recovery;

import io.penstock.protocol.record.Batch;
import io.penstock.storage.Donor;
import io.penstock.storage.LogConfig;
import io.penstock.storage.segment.BatchReader;
import io.penstock.storage.segment.SegmentDraft;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.zip.CRC32C;

/**
 * Drafts a damaged segment anew: its own intact batches, and between them those of donors. One
 * leader writes an offset once, so a batch with the same offset and epoch is the same batch,
 * however far its replica is behind. Only compaction makes two copies of it differ.
 */
public final class Splice {
  private final SegmentDraft draft;
  private final IntactBatches.Expected expected;
  private final List<Donor> donors;
  private final boolean compacted;
  private final long expiredOffset;
  private final CRC32C crc = new CRC32C();
  private boolean madeGaps;

  /** Where the last intact batch ends in the damaged file. */
  private int ownPosition;

  /** Compaction may have removed this log's tombstones below {@code expiredOffset}. */
  public Splice(
      SegmentDraft draft,
      IntactBatches.Expected expected,
      List<Donor> donors,
      LogConfig config,
      long expiredOffset) {
    this.draft = draft;
    this.expected = expected;
    this.donors = donors;
    this.expiredOffset = expiredOffset;
    compacted = config.compact() || expected.gapsBelowOffset() > draft.nextOffset();
  }

  /** Whether a donor had compacted some batches away. */
  public boolean madeGaps() {
    return madeGaps;
  }

  /** Adds all up to the last intact batch, or returns false if no donor has what is missing. */
  public boolean copy(IntactBatches own, long firstAppendMs, long lastAppendMs) throws IOException {
    while (own.next()) {
      BatchReader batch = own.current();
      if (own.skipped() != null) {
        int lostBytes = batch.position() - ownPosition;
        long wholeBytes = (long) draft.sizeBytes() + lostBytes;
        if (!fill(batch.baseOffset(), batch.leaderEpoch(), lostBytes, lastAppendMs)
            || (!compacted && draft.sizeBytes() != wholeBytes)) {
          return false;
        }
      }
      draft.add(batch.batch(), batch.position() == 0 ? firstAppendMs : lastAppendMs);
      ownPosition = batch.position() + batch.sizeBytes();
    }
    return true;
  }

  /**
   * Adds donors' batches up to the segment's end, or returns false.
   *
   * @param nextEpoch that of the batch at {@code endOffset}, if it is known
   * @param endPosition where the damaged file's records ended, at most
   */
  public boolean finish(long endOffset, int nextEpoch, int endPosition, long appendMs)
      throws IOException {
    if (!fill(endOffset, nextEpoch, endPosition - ownPosition, appendMs)) {
      return false;
    }
    if (draft.nextOffset() < endOffset) {
      // Each segment ends where the next begins, which the donor's need not have done here.
      int epoch = expected.epochBefore(endOffset);
      if (epoch == Batch.NO_LEADER_EPOCH) {
        return false;
      }
      draft.add(Batch.empty(endOffset - 1, epoch), appendMs);
    }
    return true;
  }

  private boolean fill(long toOffset, int nextEpoch, int lostBytes, long appendMs)
      throws IOException {
    // A donor that has compacted less could bring back a key whose tombstone has gone from here.
    long limitBytes =
        draft.nextOffset() < expiredOffset ? (long) draft.sizeBytes() + lostBytes : Long.MAX_VALUE;
    for (long offset = draft.nextOffset(); offset < toOffset; ) {
      long from = offset;
      for (int i = 0; i < donors.size() && offset == from; i++) {
        offset = take(donors.get(i), toOffset, nextEpoch, limitBytes, appendMs);
      }
      if (offset == from) {
        return false;
      }
    }
    return true;
  }

  /** Adds what one answer has of this log's next batches, and returns the offset reached. */
  private long take(Donor donor, long toOffset, int nextEpoch, long limitBytes, long appendMs)
      throws IOException {
    // Logs that share a batch share all before it.
    boolean sameCourse = toOffset > expected.knownOffset() && hasBatch(donor, toOffset, nextEpoch);
    ByteBuffer bytes = donor.read(draft.nextOffset()).batches();
    for (int at = 0;
        draft.nextOffset() < toOffset && Batch.isIntact(bytes, at, bytes.limit() - at, crc);
        at += Batch.sizeBytes(bytes, at)) {
      ByteBuffer batch = bytes.slice(at, Batch.sizeBytes(bytes, at));
      long baseOffset = Batch.baseOffset(batch, 0);
      long nextOffset = Batch.nextOffset(batch, 0);
      boolean skips = baseOffset > draft.nextOffset();
      if (baseOffset < draft.nextOffset()
          || (skips && !compacted)
          || !isOurs(batch, sameCourse, nextEpoch)) {
        break;
      }
      madeGaps |= skips;
      if (baseOffset >= toOffset) {
        return toOffset;
      }
      if (nextOffset > toOffset || draft.sizeBytes() + (long) batch.limit() > limitBytes) {
        break;
      }
      draft.add(batch, appendMs);
    }
    return draft.nextOffset();
  }

  private boolean isOurs(ByteBuffer batch, boolean sameCourse, int nextEpoch) {
    long nextOffset = Batch.nextOffset(batch, 0);
    int known = expected.epochBefore(nextOffset);
    int epoch = Batch.leaderEpoch(batch, 0);
    return known == Batch.NO_LEADER_EPOCH
        ? sameCourse || epoch == nextEpoch || nextOffset <= expected.startOffset()
        : epoch == known;
  }

  private boolean hasBatch(Donor donor, long baseOffset, int epoch) {
    ByteBuffer bytes = donor.read(baseOffset).batches();
    return Batch.isIntact(bytes, 0, bytes.limit(), crc)
        && Batch.baseOffset(bytes, 0) == baseOffset
        && Batch.leaderEpoch(bytes, 0) == epoch;
  }
}
