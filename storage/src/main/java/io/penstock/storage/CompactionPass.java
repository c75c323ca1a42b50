package io.penstock.storage;

import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.BatchFilter;
import io.penstock.protocol.record.RecordCursor;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * One pass of compaction: notes the latest offset of as many new keys as fit in memory, then
 * rewrites the segments up to there without the records that those supersede.
 */
final class CompactionPass {
  private final LogState state;
  private final LogFlusher flusher;
  private final List<Segment> segments;
  private final long expiredOffset;
  private final long nowMs;
  private final BatchFilter filter = new BatchFilter();
  private long firstTombstoneOffset = Long.MAX_VALUE;

  /** Tombstones below {@code expiredOffset} are removed. */
  CompactionPass(
      LogState state, LogFlusher flusher, List<Segment> segments, long expiredOffset, long nowMs) {
    this.state = state;
    this.flusher = flusher;
    this.segments = segments;
    this.expiredOffset = expiredOffset;
    this.nowMs = nowMs;
  }

  /** Returns false if it gave up because the log was truncated meanwhile. */
  boolean run(long cleanOffset, int maxKeys) throws IOException {
    OffsetMap latest =
        new OffsetMap(Math.clamp(segments.getLast().nextOffset() - cleanOffset, 1, maxKeys));
    long mappedOffset = mapKeys(latest, cleanOffset);
    List<Segment> affected =
        segments.stream().filter(segment -> segment.baseOffset() < mappedOffset).toList();
    if (affected.isEmpty()) {
      return false;
    }
    synchronized (state.diskLock) {
      if (isStale()) {
        return false;
      }
      synchronized (state) {
        state.gapsBelowOffset = Math.max(state.gapsBelowOffset, affected.getLast().nextOffset());
        state.changed = true;
      }
      // Before anything is removed, what supersedes it must be durable and recovery expect gaps.
      flusher.checkpoint();
    }
    List<Segment> rest = segments;
    for (int from = 0; from < affected.size(); ) {
      int to = groupEnd(affected, from);
      if (!rewrite(affected.subList(from, to), latest, rest)) {
        return false;
      }
      rest = segments.subList(to, segments.size());
      from = to;
    }
    synchronized (state) {
      state.cleanings =
          state.cleanings.with(Math.min(mappedOffset, state.highWatermark), nowMs, expiredOffset);
      state.changed = true;
    }
    return true;
  }

  long firstTombstoneOffset() {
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
          state.requireOpen();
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
    while (to < affected.size()
        && bytes + affected.get(to).endPosition() <= state.config.segmentBytes()) {
      bytes += affected.get(to++).endPosition();
    }
    return to;
  }

  /** Replaces a group, unless a segment that the map was built from has gone. */
  private boolean rewrite(List<Segment> group, OffsetMap latest, List<Segment> sources)
      throws IOException {
    try (SegmentDraft draft = new SegmentDraft(state, group.getFirst().baseOffset())) {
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
      synchronized (state.diskLock) {
        state.requireWritable();
        if (sources.stream().anyMatch(Segment::isDeleted)) {
          return false;
        }
        Segment cleaned = draft.commit();
        cleaned.seal();
        flusher.forceFolder();
        state.replace(group, List.of(cleaned));
        group.forEach(Segment::delete);
      }
      return true;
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
      state.requireOpen();
      ByteBuffer batch = batches.batch();
      int before = Batch.recordCount(batch, 0);
      ByteBuffer kept = filter.filter(batch, record -> isCurrent(record, latest));
      int after = Batch.recordCount(kept, 0);
      // The last batch stays even when empty, so that each segment ends where the next begins.
      boolean stays = after > 0 || batches.nextOffset() == groupEndOffset || isRemembered(kept);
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

  private boolean isRemembered(ByteBuffer batch) {
    synchronized (state) {
      return state.producers.remembers(batch, 0);
    }
  }

  private boolean isStale() {
    return segments.stream().anyMatch(Segment::isDeleted);
  }
}
