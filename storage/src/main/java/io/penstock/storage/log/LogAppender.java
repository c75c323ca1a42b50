package io.penstock.storage.log;

import io.penstock.protocol.record.Batch;
import io.penstock.storage.LogConfig;
import io.penstock.storage.Origin;
import io.penstock.storage.WriteRefusedException;
import io.penstock.storage.checkpoint.Checkpoint;
import io.penstock.storage.checkpoint.ProducerStates;
import io.penstock.storage.segment.Segment;
import io.penstock.storage.segment.SegmentName;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.apache.kafka.common.errors.OffsetOutOfRangeException;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;

/** Appends batches and rolls segments, on the writer's thread. */
final class LogAppender {
  /** Longer than copying one transaction takes, or a follower could start again for ever. */
  private static final Duration MIN_ABSENCE = Duration.ofHours(1);

  /** Enough that frequent deletions do not leave a file each. */
  private static final int MIN_TRIMMED_SEGMENT_BYTES = 4 << 20;

  private final LogState state;
  private final WatermarkPosition watermark;
  private final Runway runway;
  private final CRC32C crc = new CRC32C();
  private long lastAppendTimestamp = Batch.NO_TIMESTAMP;
  private boolean gapsMarked;

  // Counted, so that neither a refused roll nor one already under way uses up a request.
  private final AtomicLong rollsRequested = new AtomicLong();
  private long rollsHonoured;

  LogAppender(LogState state, WatermarkPosition watermark) {
    this.state = state;
    this.watermark = watermark;
    runway = new Runway(state.disk.room());
  }

  long appendAsLeader(ByteBuffer buffer, int at, Origin origin, int leaderEpoch, long nowMs) {
    state.requireWritable();
    int sizeBytes = Batch.sizeBytes(buffer, at);
    if (sizeBytes > state.config.segmentBytes()) {
      throw new RecordBatchTooLargeException(
          "The batch has "
              + sizeBytes
              + " bytes, but segment.bytes is "
              + state.config.segmentBytes());
    }
    if (origin != Origin.CLIENT) {
      synchronized (state) {
        state.producers.checkCoordinators(buffer, at, origin == Origin.BUMPING_COORDINATOR);
      }
    } else if (Batch.producerId(buffer, at) >= 0) {
      synchronized (state) {
        long original = state.producers.check(buffer, at, nowMs);
        if (original != ProducerStates.NOT_DUPLICATE) {
          lastAppendTimestamp = state.producers.duplicateTimestamp();
          return original;
        }
      }
    }
    long baseOffset = state.endOffset;
    Batch.assign(buffer, at, baseOffset, leaderEpoch);
    makeRoom(sizeBytes, nowMs);
    append(buffer, at, sizeBytes, nowMs);
    lastAppendTimestamp = Batch.maxTimestamp(buffer, at);
    return baseOffset;
  }

  long lastAppendTimestamp() {
    return lastAppendTimestamp;
  }

  int appendAsFollower(ByteBuffer buffer, int from, int length, long nowMs) {
    state.requireWritable();
    int end = from + length;
    int runStart = from;
    int at = from;
    long expected = state.endOffset;
    // Batches that share a segment are written in one call.
    while (end - at >= Batch.PREFIX_BYTES && Batch.sizeBytes(buffer, at) <= end - at) {
      int sizeBytes = Batch.sizeBytes(buffer, at);
      if (!Batch.isIntact(buffer, at, end - at, crc)
          || Batch.baseOffset(buffer, at) < expected
          || Batch.nextOffset(buffer, at) <= Batch.baseOffset(buffer, at)) {
        append(buffer, runStart, at - runStart, nowMs);
        throw new CorruptRecordException(
            "The leader's batch for offset "
                + expected
                + " of "
                + state.folder
                + " is damaged or out of order");
      }
      boolean skips = Batch.baseOffset(buffer, at) > expected;
      if ((skips || Batch.recordCount(buffer, at) == 0) && awaitsExpiredMarker(nowMs)) {
        append(buffer, runStart, at - runStart, nowMs); // The marker may be among these.
        runStart = at;
        if (awaitsExpiredMarker(nowMs)) {
          throw new OffsetOutOfRangeException(
              "The leader may have compacted away a marker that " + state.folder + " waits for");
        }
      }
      if (skips) {
        markGaps();
      }
      if (at == runStart || !fits(at - runStart + sizeBytes)) {
        append(buffer, runStart, at - runStart, nowMs);
        runStart = at;
        makeRoom(sizeBytes, nowMs);
      }
      expected = Batch.nextOffset(buffer, at);
      at += sizeBytes;
    }
    append(buffer, runStart, at - runStart, nowMs);
    return at - from;
  }

  /** Any thread. */
  boolean isRollDue(long nowMs) {
    Segment active = state.active();
    LogConfig config = state.config;
    return active.endPosition() > 0
        && (isTooOld(active, nowMs)
            || (config.compact() && nowMs - active.firstAppendMs() > config.maxCompactionLagMs())
            || Retention.expiredCount(state, nowMs) == state.segments.size());
  }

  /** Any thread. */
  void rollBeforeNextAppend() {
    rollsRequested.incrementAndGet();
  }

  /** Begins a segment with room for {@code batchBytes}. An empty one is replaced. */
  void roll(int batchBytes) {
    state.requireWritable();
    long requested = rollsRequested.get();
    Segment previous = state.active();
    SegmentName name = state.newName(state.endOffset);
    Segment next;
    try {
      next = Segment.create(state.disk, name, Math.max(batchBytes, state.config.segmentBytes()));
    } catch (IOException e) {
      throw new WriteRefusedException(name.log(), e);
    }
    boolean replaces = previous.endPosition() == 0;
    synchronized (state) {
      next.setUnsavedProducers(state.producers.snapshot());
      if (replaces) {
        state.replace(List.of(previous), List.of(next));
      } else {
        state.segments = Stream.concat(state.segments.stream(), Stream.of(next)).toList();
      }
      if (state.highWatermark == state.endOffset) {
        watermark.moveToEnd(next);
      }
      state.changed = true;
      state.folderChanged = true;
    }
    rollsHonoured = requested;
    if (replaces) {
      previous.delete();
    } else {
      previous.seal();
    }
  }

  /** Whether a transaction has been open here for longer than a marker outlives its records. */
  private boolean awaitsExpiredMarker(long nowMs) {
    long absenceMs = Math.max(state.config.deleteRetentionMs(), MIN_ABSENCE.toMillis());
    synchronized (state) {
      return state.producers.anyInTransactionSince(nowMs - absenceMs);
    }
  }

  private void makeRoom(int batchBytes, long nowMs) {
    Segment active = state.active();
    boolean stays =
        active.endPosition() == 0
            ? active.hasRoomFor(batchBytes)
            : fits(batchBytes) && !isTooOld(active, nowMs) && !isTrimmed(active);
    if (!stays || rollsHonoured != rollsRequested.get()) {
      roll(batchBytes);
    }
  }

  private boolean fits(int bytes) {
    Segment active = state.active();
    return active.hasRoomFor(bytes) && bytes <= state.config.segmentBytes() - active.endPosition();
  }

  /** A segment that begins with deleted records cannot be mapped, so it should take no backlog. */
  private boolean isTrimmed(Segment active) {
    return state.startOffset > active.baseOffset()
        && active.endPosition() >= MIN_TRIMMED_SEGMENT_BYTES;
  }

  private boolean isTooOld(Segment active, long nowMs) {
    return nowMs - active.firstAppendMs() > state.config.segmentMs();
  }

  private void append(ByteBuffer buffer, int from, int length, long nowMs) {
    if (length == 0) {
      return;
    }
    Segment active = state.active();
    try {
      state.disk.room().take(length);
    } catch (IOException e) {
      throw new WriteRefusedException(active.path(), e);
    }
    try {
      runway.extend(active, length);
      active.file().write(buffer, from, length, active.endPosition());
    } catch (IOException e) {
      state.disk.room().onRefused(e);
      throw undo(active, length, e);
    }
    synchronized (state) {
      for (int at = from; at < from + length; at += Batch.sizeBytes(buffer, at)) {
        long baseOffset = Batch.baseOffset(buffer, at);
        if (baseOffset != state.endOffset) {
          state.gapsBelowOffset = Math.max(state.gapsBelowOffset, baseOffset);
        }
        state.epochs.assign(Batch.leaderEpoch(buffer, at), baseOffset);
        state.producers.add(buffer, at, nowMs);
        watermark.noteBatch(baseOffset, active.baseOffset(), active.endPosition());
        active.add(buffer, at, nowMs);
        state.endOffset = active.nextOffset();
      }
      state.changed = true;
    }
  }

  /** Erases a partial write, so that the segment ends in zeros again. */
  private KafkaStorageException undo(Segment active, int length, IOException cause) {
    try {
      active.file().zero(active.endPosition(), active.endPosition() + length);
      return new WriteRefusedException(active.path(), cause);
    } catch (IOException e) {
      e.addSuppressed(cause);
      return state.fail(active.path(), e);
    }
  }

  /** No CRC covers a base offset, so recovery takes a gap for damage unless it is told. */
  private void markGaps() {
    if (gapsMarked) {
      return;
    }
    Path mark = state.folder.resolve(Checkpoint.GAPS_FILE);
    try {
      Files.write(mark, new byte[0]);
    } catch (IOException e) {
      throw new WriteRefusedException(mark, e);
    }
    gapsMarked = true;
    synchronized (state) {
      state.folderChanged = true;
    }
  }
}
