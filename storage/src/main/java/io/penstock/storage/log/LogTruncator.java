package io.penstock.storage.log;

import io.penstock.storage.WriteRefusedException;
import io.penstock.storage.checkpoint.Checkpoint;
import io.penstock.storage.checkpoint.EpochHistory;
import io.penstock.storage.checkpoint.ProducerStates;
import io.penstock.storage.recovery.LogReplay;
import io.penstock.storage.segment.BatchReader;
import io.penstock.storage.segment.Mark;
import io.penstock.storage.segment.Segment;
import io.penstock.storage.segment.SegmentDraft;
import io.penstock.storage.segment.SegmentName;
import io.penstock.storage.segment.SegmentSummary;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Removes a log's tail, as the writer. A client may have the files mapped, so what stays of the
 * last segment is copied to a new file. The checkpoint moves back first: after a crash at any step,
 * recovery finds the old log, the new one, or a length between them.
 */
final class LogTruncator {
  private final LogState state;
  private final LogFlusher flusher;

  LogTruncator(LogState state, LogFlusher flusher) {
    this.state = state;
    this.flusher = flusher;
  }

  void truncateTo(long offset) {
    state.requireWritable();
    if (offset >= state.endOffset) {
      synchronized (state) {
        state.epochs.removeFrom(state.endOffset);
        state.changed = true;
      }
      return;
    }
    synchronized (state.diskLock) {
      Segment cut = offset <= state.startOffset ? null : state.retainFloor(offset);
      if (cut == null) {
        resetTo(offset);
        return;
      }
      try (SegmentDraft draft = state.newDraft(cut.baseOffset())) {
        copyBelow(cut, offset, draft);
        replaceTail(cut, draft);
      } catch (IOException e) {
        throw new WriteRefusedException(state.folder, e);
      } finally {
        cut.release();
      }
    }
  }

  void resetTo(long offset) {
    if (offset < 0) {
      throw new IllegalArgumentException("A log cannot start at offset " + offset);
    }
    synchronized (state.diskLock) {
      state.requireWritable();
      List<Segment> old = state.segments;
      SegmentName name = state.newName(offset);
      Checkpoint checkpoint = Checkpoint.emptyAt(offset, name.serial());
      flusher.save(checkpoint.encode());
      try {
        state.restore(
            checkpoint, List.of(Segment.create(state.disk, name, state.config.segmentBytes())));
      } catch (IOException e) {
        throw state.fail(name.log(), e);
      }
      old.forEach(Segment::delete);
      flusher.forceFolder();
    }
  }

  private void copyBelow(Segment cut, long offset, SegmentDraft draft) throws IOException {
    SegmentSummary summary = cut.summary();
    BatchReader batches = new BatchReader(cut, Mark.START, summary.endPosition());
    // The batch at the offset is not looked at, since it may be the damage that is being removed.
    while (batches.nextOffset() < offset && batches.next() && batches.nextOffset() <= offset) {
      draft.add(
          batches.batch(),
          batches.position() == 0 ? summary.firstAppendMs() : summary.lastAppendMs());
    }
    draft.finish(state.config.segmentBytes());
  }

  private void replaceTail(Segment cut, SegmentDraft draft) throws IOException {
    flusher.checkpoint();
    List<Segment> old = state.segments;
    Checkpoint checkpoint = checkpointAt(draft.nextOffset());
    ByteBuffer snapshot =
        LogReplay.producersAt(old, cut.baseOffset(), state.gapsBelowOffset).snapshot();
    ByteBuffer encoded;
    synchronized (state) {
      encoded = checkpoint.encode();
      state.changed = true;
    }
    flusher.save(encoded);
    int index = old.indexOf(cut);
    List<Segment> remaining = new ArrayList<>(old.subList(0, index));
    // From here on there is no way back: a failure leaves files and memory at odds.
    try {
      for (Segment later : old.subList(index + 1, old.size()).reversed()) {
        later.delete();
      }
      flusher.forceFolder();
      remaining.add(draft.commit());
    } catch (IOException e) {
      throw state.fail(state.folder, e);
    }
    flusher.forceFolder();
    remaining.getLast().setUnsavedProducers(snapshot);
    state.restore(checkpoint, remaining);
    cut.delete();
    flusher.forceFolder();
  }

  private Checkpoint checkpointAt(long endOffset) throws IOException {
    ProducerStates producers;
    EpochHistory epochs;
    synchronized (state) {
      producers = state.producers.anyWroteFrom(endOffset) ? null : state.producers;
      epochs = state.epochs.copy();
    }
    if (producers == null) {
      producers = LogReplay.producersAt(state.segments, endOffset, state.gapsBelowOffset);
    }
    epochs.removeFrom(endOffset);
    return new Checkpoint(
        endOffset,
        Math.min(state.startOffset, endOffset),
        Math.min(state.highWatermark, endOffset),
        Math.min(state.gapsBelowOffset, endOffset),
        state.firstSerial,
        epochs,
        state.cleanings.below(endOffset),
        producers);
  }
}
