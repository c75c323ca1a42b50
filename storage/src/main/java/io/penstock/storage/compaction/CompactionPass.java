package io.penstock.storage.compaction;

import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.BatchFilter;
import io.penstock.protocol.record.Marker;
import io.penstock.protocol.record.RecordCursor;
import io.penstock.storage.AbortedRange;
import io.penstock.storage.LogConfig;
import io.penstock.storage.recovery.IntactBatches;
import io.penstock.storage.segment.BatchReader;
import io.penstock.storage.segment.Mark;
import io.penstock.storage.segment.Segment;
import io.penstock.storage.segment.SegmentDraft;
import io.penstock.storage.segment.SegmentSummary;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One pass of compaction: notes the latest offset of as many new keys as fit in memory, then
 * rewrites the segments up to there without the records that those supersede.
 *
 * <p>Aborted records supersede nothing, and are removed. A marker stays while any record of its
 * transaction does, and for {@code delete.retention.ms} more, for the readers that have passed
 * those records.
 */
public final class CompactionPass {
  /** The log that is being compacted. */
  public interface Target {
    /** Throws once the log is closed, which ends the pass. */
    void requireOpen();

    /** Whether a batch is among its producer's last, by which a resent one is recognised. */
    boolean remembers(ByteBuffer batch);

    /** The aborted transactions that have records in a retained segment. */
    List<AbortedRange> aborted(Segment segment) throws IOException;

    /**
     * Makes the log durable and has recovery expect gaps below an offset. Returns false if one of
     * the sources has gone.
     */
    boolean expectGapsBelow(long offset, List<Segment> sources);

    SegmentDraft newDraft(long baseOffset) throws IOException;

    /** Puts a finished draft in a group's place. Returns false if one of the sources has gone. */
    boolean replace(List<Segment> group, SegmentDraft draft, List<Segment> sources)
        throws IOException;
  }

  private final Target log;
  private final int segmentBytes;
  private final List<Segment> segments;
  private final IntactBatches.Expected expected;
  private final long expiredOffset;
  private final long nowMs;
  private final long deleteRetentionMs;

  /** The producers of which records were kept since their last marker. */
  private final Set<Long> awaitingMarker = new HashSet<>();

  private final BatchFilter filter = new BatchFilter();
  private long firstTombstoneOffset = Long.MAX_VALUE;

  /** Tombstones below {@code expiredOffset} are removed. */
  public CompactionPass(
      Target log,
      LogConfig config,
      List<Segment> segments,
      IntactBatches.Expected expected,
      long expiredOffset,
      long nowMs) {
    this.log = log;
    segmentBytes = config.segmentBytes();
    deleteRetentionMs = config.deleteRetentionMs();
    this.nowMs = nowMs;
    this.segments = segments;
    this.expected = expected;
    this.expiredOffset = expiredOffset;
  }

  /** Returns the offset up to which the log is clean, or nothing if it was truncated meanwhile. */
  public OptionalLong run(long cleanOffset, int maxKeys) throws IOException {
    OffsetMap latest =
        new OffsetMap(Math.clamp(segments.getLast().nextOffset() - cleanOffset, 1, maxKeys));
    long mappedOffset = mapKeys(latest, cleanOffset);
    List<Segment> affected =
        segments.stream().filter(segment -> segment.baseOffset() < mappedOffset).toList();
    // Before anything is removed, what supersedes it must be durable and recovery expect gaps.
    if (affected.isEmpty() || !log.expectGapsBelow(affected.getLast().nextOffset(), segments)) {
      return OptionalLong.empty();
    }
    List<Segment> rest = segments;
    for (int from = 0; from < affected.size(); ) {
      int to = groupEnd(affected, from);
      if (!rewrite(affected.subList(from, to), latest, rest)) {
        return OptionalLong.empty();
      }
      rest = segments.subList(to, segments.size());
      from = to;
    }
    return OptionalLong.of(mappedOffset);
  }

  public long firstTombstoneOffset() {
    return firstTombstoneOffset;
  }

  /** Returns the offset up to which keys were noted. */
  private long mapKeys(OffsetMap latest, long cleanOffset) throws IOException {
    RecordCursor records = new RecordCursor();
    for (Segment segment : segments) {
      if (segment.nextOffset() <= cleanOffset) {
        continue;
      }
      if (!segment.retain()) {
        return 0;
      }
      try {
        IntactBatches batches = batchesOf(segment, segment.index().floorByOffset(cleanOffset));
        var aborted = new AbortedBatches(log.aborted(segment));
        while (batches.nextOrThrow()) {
          log.requireOpen();
          ByteBuffer batch = batches.current().batch();
          if (Batch.isControl(batch, 0) || aborted.contains(batch)) {
            continue;
          }
          records.wrap(batch, 0);
          while (records.next()) {
            if (records.offset() >= cleanOffset
                && records.keyLength() >= 0
                && !latest.put(records)) {
              return records.offset();
            }
          }
        }
      } finally {
        segment.release();
      }
    }
    return segments.getLast().nextOffset();
  }

  /** Small neighbours are merged, up to the size of one segment. */
  private int groupEnd(List<Segment> affected, int from) {
    long bytes = affected.get(from).endPosition();
    int to = from + 1;
    while (to < affected.size() && bytes + affected.get(to).endPosition() <= segmentBytes) {
      bytes += affected.get(to++).endPosition();
    }
    return to;
  }

  /** Replaces a group, unless a segment that the map was built from has gone. */
  private boolean rewrite(List<Segment> group, OffsetMap latest, List<Segment> sources)
      throws IOException {
    try (SegmentDraft draft = log.newDraft(group.getFirst().baseOffset())) {
      boolean changed = group.size() > 1;
      for (Segment segment : group) {
        if (!segment.retain()) {
          return false;
        }
        try {
          changed |= copyCurrent(segment, group.getLast().nextOffset(), latest, draft);
        } finally {
          segment.release();
        }
      }
      if (!changed) {
        return true;
      }
      draft.finish(0);
      return log.replace(group, draft, sources);
    }
  }

  /** Returns whether anything was left out or changed. */
  private boolean copyCurrent(
      Segment segment, long groupEndOffset, OffsetMap latest, SegmentDraft draft)
      throws IOException {
    SegmentSummary summary = segment.summary();
    var aborted = new AbortedBatches(log.aborted(segment));
    boolean changed = false;
    for (IntactBatches checked = batchesOf(segment, Mark.START); checked.nextOrThrow(); ) {
      log.requireOpen();
      BatchReader batches = checked.current();
      ByteBuffer batch = batches.batch();
      long horizonMs = Marker.deleteHorizonMs(batch, 0);
      int records = Batch.recordCount(batch, 0);
      // The last batch stays even when empty, so that each segment ends where the next begins.
      boolean last = batches.nextOffset() == groupEndOffset;
      ByteBuffer kept =
          Batch.isControl(batch, 0)
              ? cleanMarker(batch, last)
              : cleanRecords(batch, last, aborted.contains(batch), latest);
      if (kept != null) {
        draft.add(kept, batches.position() == 0 ? summary.firstAppendMs() : summary.lastAppendMs());
      }
      changed |=
          kept == null
              || Batch.recordCount(kept, 0) != records
              || Marker.deleteHorizonMs(kept, 0) != horizonMs;
    }
    return changed;
  }

  /** A wrong offset could supersede newer records, and in a new file no repair could undo that. */
  private IntactBatches batchesOf(Segment segment, Mark from) {
    return new IntactBatches(
        segment.file(),
        from.position() > 0 ? from : new Mark(segment.baseOffset(), 0),
        new Mark(segment.nextOffset(), segment.endPosition()),
        expected);
  }

  private @Nullable ByteBuffer cleanRecords(
      ByteBuffer batch, boolean last, boolean aborted, OffsetMap latest) {
    ByteBuffer kept = filter.filter(batch, record -> !aborted && isCurrent(record, latest));
    if (Batch.recordCount(kept, 0) == 0) {
      return last || log.remembers(kept) ? kept : null;
    }
    if (Batch.isTransactional(kept, 0)) {
      awaitingMarker.add(Batch.producerId(kept, 0));
    }
    return kept;
  }

  private @Nullable ByteBuffer cleanMarker(ByteBuffer batch, boolean last) {
    Marker marker = Marker.read(batch, 0);
    if (marker == null || awaitingMarker.remove(marker.producerId())) {
      return batch;
    }
    long horizonMs = Marker.deleteHorizonMs(batch, 0);
    if (horizonMs == Batch.NO_TIMESTAMP) {
      return marker.withDeleteHorizon(
          batch, nowMs + Math.min(deleteRetentionMs, Long.MAX_VALUE - nowMs));
    }
    return nowMs < horizonMs || last || log.remembers(batch) ? batch : null;
  }

  private boolean isCurrent(RecordCursor record, OffsetMap latest) {
    // Records without a key date from before the topic was compacted. Kafka drops them too.
    if (record.keyLength() < 0 || latest.get(record) > record.offset()) {
      return false;
    }
    if (record.valueLength() >= 0) {
      return true;
    }
    if (record.offset() < expiredOffset) {
      return false;
    }
    firstTombstoneOffset = Math.min(firstTombstoneOffset, record.offset());
    return true;
  }
}
