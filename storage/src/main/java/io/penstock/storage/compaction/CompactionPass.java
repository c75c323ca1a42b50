package io.penstock.storage.compaction;

import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.BatchFilter;
import io.penstock.protocol.record.RecordCursor;
import io.penstock.storage.segment.BatchReader;
import io.penstock.storage.segment.Mark;
import io.penstock.storage.segment.Segment;
import io.penstock.storage.segment.SegmentDraft;
import io.penstock.storage.segment.SegmentSummary;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.OptionalLong;

/**
 * One pass of compaction: notes the latest offset of as many new keys as fit in memory, then
 * rewrites the segments up to there without the records that those supersede.
 */
public final class CompactionPass {
  /** The log that is being compacted. */
  public interface Target {
    /** Throws once the log is closed, which ends the pass. */
    void requireOpen();

    /** Whether a batch is among its producer's last, by which a resent one is recognised. */
    boolean remembers(ByteBuffer batch);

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
  private final long expiredOffset;
  private final BatchFilter filter = new BatchFilter();
  private long firstTombstoneOffset = Long.MAX_VALUE;

  /** Tombstones below {@code expiredOffset} are removed. */
  public CompactionPass(Target log, int segmentBytes, List<Segment> segments, long expiredOffset) {
    this.log = log;
    this.segmentBytes = segmentBytes;
    this.segments = segments;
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
        BatchReader batches =
            new BatchReader(
                segment, segment.index().floorByOffset(cleanOffset), segment.endPosition());
        while (batches.next()) {
          log.requireOpen();
          records.wrap(batches.batch(), 0);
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

  /** Returns whether anything was left out. */
  private boolean copyCurrent(
      Segment segment, long groupEndOffset, OffsetMap latest, SegmentDraft draft)
      throws IOException {
    SegmentSummary summary = segment.summary();
    boolean changed = false;
    for (BatchReader batches = new BatchReader(segment, Mark.START, summary.endPosition());
        batches.next(); ) {
      log.requireOpen();
      ByteBuffer batch = batches.batch();
      int before = Batch.recordCount(batch, 0);
      ByteBuffer kept = filter.filter(batch, record -> isCurrent(record, latest));
      int after = Batch.recordCount(kept, 0);
      // The last batch stays even when empty, so that each segment ends where the next begins.
      boolean stays = after > 0 || batches.nextOffset() == groupEndOffset || log.remembers(kept);
      if (stays) {
        draft.add(kept, batches.position() == 0 ? summary.firstAppendMs() : summary.lastAppendMs());
      }
      changed |= !stays || after != before;
    }
    return changed;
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
