package io.penstock.storage.log;

import io.penstock.protocol.record.Batch;
import io.penstock.storage.Donor;
import io.penstock.storage.Excerpt;
import io.penstock.storage.LogConfig;
import io.penstock.storage.WriteRefusedException;
import io.penstock.storage.disk.Disk;
import io.penstock.storage.recovery.Splice;
import io.penstock.storage.segment.Segment;
import io.penstock.storage.segment.SegmentDraft;
import io.penstock.storage.segment.SegmentSummary;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * Replaces an open log's damaged segment by a whole one, as compaction would, and gives other
 * replicas what they need for the same. Runs on background threads.
 */
final class LogRepair {
  private final LogState state;
  private final LogFlusher flusher;

  LogRepair(LogState state, LogFlusher flusher) {
    this.state = state;
    this.flusher = flusher;
  }

  Excerpt excerpt(long offset) {
    long startOffset = state.startOffset;
    long endOffset = state.endOffset;
    try (SegmentView view = SegmentView.at(state, offset)) {
      ByteBuffer batches =
          view == null || offset < view.segment().baseOffset()
              ? Excerpt.NONE.batches()
              : view.batchesFrom(offset).excerpt(offset);
      return new Excerpt(startOffset, endOffset, batches);
    } catch (IOException e) {
      throw Disk.unreadable(state.folder, e);
    }
  }

  boolean repair(long offset, List<Donor> donors, long nowMs) {
    try (SegmentView view = SegmentView.at(state, offset)) {
      if (view == null || view.segment().file().damage() == null) {
        return true;
      }
      // The segment was sealed by now, or the view's end may not be its last.
      return view.segment().isSealed()
          && view.endPosition() == view.segment().endPosition()
          && rewrite(view, donors, nowMs);
    } catch (IOException e) {
      throw new WriteRefusedException(state.folder, e);
    }
  }

  private boolean rewrite(SegmentView view, List<Donor> donors, long nowMs) throws IOException {
    Segment damaged = view.segment();
    SegmentSummary summary = damaged.summary();
    LogConfig config = state.config;
    long expiredOffset = state.cleanings.offsetPassedBy(nowMs - config.deleteRetentionMs());
    try (SegmentDraft draft = state.newDraft(damaged.baseOffset())) {
      Splice splice = new Splice(draft, view.expected(), donors, config, expiredOffset);
      long appendMs = summary.lastAppendMs();
      if (!splice.copy(view.batchesFrom(damaged.baseOffset()), summary.firstAppendMs(), appendMs)
          || !splice.finish(
              view.nextOffset(), Batch.NO_LEADER_EPOCH, view.endPosition(), appendMs)) {
        return false;
      }
      // The writer remembers positions from the watermark on, so there none may move.
      if (draft.sizeBytes() != view.endPosition() && view.nextOffset() > state.highWatermark) {
        return false;
      }
      draft.finish(0);
      return replace(damaged, draft, splice.madeGaps());
    }
  }

  private boolean replace(Segment damaged, SegmentDraft draft, boolean madeGaps)
      throws IOException {
    synchronized (state.diskLock) {
      state.requireWritable();
      if (damaged.isDeleted()) {
        return false;
      }
      if (madeGaps) {
        synchronized (state) {
          state.gapsBelowOffset = Math.max(state.gapsBelowOffset, damaged.nextOffset());
          state.changed = true;
        }
      }
      // Recovery must expect the gaps, and find all that precedes a segment which is on disk.
      flusher.checkpoint();
      Segment whole = draft.commit();
      whole.seal();
      flusher.forceFolder();
      state.replace(List.of(damaged), List.of(whole));
      damaged.delete();
      return true;
    }
  }
}
