package io.penstock.storage.log;

import io.penstock.storage.LogConfig;
import io.penstock.storage.LogFailedException;
import io.penstock.storage.LogPosition;
import io.penstock.storage.checkpoint.Checkpoint;
import io.penstock.storage.checkpoint.CleaningHistory;
import io.penstock.storage.checkpoint.EpochHistory;
import io.penstock.storage.checkpoint.ProducerStates;
import io.penstock.storage.disk.Disk;
import io.penstock.storage.segment.Segment;
import io.penstock.storage.segment.SegmentDraft;
import io.penstock.storage.segment.SegmentName;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.apache.kafka.common.errors.OffsetOutOfRangeException;
import org.jspecify.annotations.Nullable;

/**
 * What the parts of one log share. This object's monitor guards changes, and is never held while
 * waiting for the disk. {@link #diskLock} orders the slow steps, and is taken first.
 */
final class LogState {
  final Path folder;
  final Disk disk;

  /** Held to flush, to checkpoint, and to remove or replace sealed segments. */
  final Object diskLock = new Object();

  volatile LogConfig config;

  /** Never empty, and replaced on each change. Each segment ends where the next begins. */
  volatile List<Segment> segments;

  volatile long startOffset;
  volatile long endOffset;
  volatile long highWatermark;
  volatile long flushedOffset;
  volatile long gapsBelowOffset;
  volatile long generation;
  volatile CleaningHistory cleanings;
  volatile boolean closed;

  /** Volatile for the sake of what its transactions let any thread read. */
  volatile ProducerStates producers;

  EpochHistory epochs;
  long firstSerial;

  /** Whether the checkpoint file is behind. */
  boolean changed;

  /** Whether a segment has been created since the folder was last forced. */
  boolean folderChanged;

  private long nextSerial;
  private volatile @Nullable LogFailedException failure;

  LogState(
      Path folder,
      Disk disk,
      LogConfig config,
      List<Segment> segments,
      Checkpoint checkpoint,
      long nextSerial) {
    this.folder = folder;
    this.disk = disk;
    this.config = config;
    this.segments = List.copyOf(segments);
    this.nextSerial = nextSerial;
    endOffset = segments.getLast().nextOffset();
    startOffset = Math.clamp(checkpoint.startOffset(), segments.getFirst().baseOffset(), endOffset);
    highWatermark = Math.clamp(checkpoint.highWatermark(), startOffset, endOffset);
    flushedOffset = Math.min(checkpoint.recoveryPoint(), endOffset);
    gapsBelowOffset = checkpoint.gapsBelowOffset();
    firstSerial = checkpoint.firstSerial();
    epochs = checkpoint.epochs();
    cleanings = checkpoint.cleanings().below(endOffset);
    producers = checkpoint.producers();
  }

  Segment active() {
    return segments.getLast();
  }

  long lastStableOffset() {
    // The watermark first: a transaction is known here before the watermark passes its first
    // record.
    long committed = highWatermark;
    return Math.min(committed, Math.max(startOffset, producers.transactions().firstOffset()));
  }

  /** The caller holds the monitor. */
  void setHighWatermark(long offset) {
    highWatermark = offset;
    producers.transactions().settle(offset);
  }

  synchronized SegmentName newName(long baseOffset) {
    return new SegmentName(folder, baseOffset, nextSerial++);
  }

  synchronized LogPosition end() {
    return new LogPosition(endOffset, active().baseOffset(), active().endPosition());
  }

  /** The caller holds the monitor until it has encoded the result. */
  Checkpoint checkpoint() {
    return new Checkpoint(
        endOffset,
        startOffset,
        highWatermark,
        gapsBelowOffset,
        firstSerial,
        epochs,
        cleanings,
        producers);
  }

  /** Takes on a checkpoint's state, after the log was cut back to it. */
  synchronized void restore(Checkpoint checkpoint, List<Segment> remaining) {
    segments = List.copyOf(remaining);
    startOffset = checkpoint.startOffset();
    highWatermark = checkpoint.highWatermark();
    endOffset = checkpoint.recoveryPoint();
    flushedOffset = endOffset;
    gapsBelowOffset = checkpoint.gapsBelowOffset();
    firstSerial = checkpoint.firstSerial();
    epochs = checkpoint.epochs();
    cleanings = checkpoint.cleanings();
    producers = checkpoint.producers();
    noteReplaced();
  }

  /** Puts {@code added}, if any, in the place of adjacent segments, which the caller deletes. */
  synchronized void replace(List<Segment> removed, List<Segment> added) {
    List<Segment> next = new ArrayList<>(segments);
    int first = next.indexOf(removed.getFirst());
    next.subList(first, first + removed.size()).clear();
    next.addAll(first, added);
    segments = List.copyOf(next);
    noteReplaced();
  }

  synchronized boolean raiseStartOffset(long offset) {
    if (offset <= startOffset) {
      return false;
    }
    startOffset = offset;
    epochs.removeBelow(offset);
    noteReplaced(); // Readers must give back the windows that show what is now below the start.
    return true;
  }

  /** Segments leave the list before they are deleted, so under the monitor a retain succeeds. */
  synchronized @Nullable Segment retainFloor(long offset) {
    int index = Segment.floorIndex(segments, offset);
    return index >= 0 && segments.get(index).retain() ? segments.get(index) : null;
  }

  /** Retains the segment of an offset that must be in the log. */
  synchronized Segment retainHolder(long offset) {
    requireOpen();
    Segment segment = offset < startOffset || offset > endOffset ? null : retainFloor(offset);
    if (segment == null) {
      throw new OffsetOutOfRangeException(
          "Offset "
              + offset
              + " is outside the log, which runs from "
              + startOffset
              + " to "
              + endOffset);
    }
    return segment;
  }

  long sizeBytes() {
    long bytes = 0;
    for (Segment segment : segments) {
      bytes += segment.endPosition();
    }
    return bytes;
  }

  void requireOpen() {
    if (closed) {
      throw new KafkaStorageException("The log in " + folder + " is closed");
    }
  }

  void requireWritable() {
    LogFailedException failed = failure;
    if (failed != null) {
      throw failed;
    }
    requireOpen();
  }

  /** Records a failure after which the disk cannot be trusted. */
  LogFailedException fail(Path path, IOException cause) {
    LogFailedException failed = new LogFailedException(path, cause);
    failure = failed;
    return failed;
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Callers hold the monitor.
  private void noteReplaced() {
    generation++;
    changed = true;
  }

  SegmentDraft newDraft(long baseOffset) throws IOException {
    return new SegmentDraft(disk, newName(baseOffset));
  }
}
