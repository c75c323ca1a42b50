package io.penstock.storage.log;

import io.penstock.storage.LogDamagedException;
import io.penstock.storage.disk.CheckedFile;
import io.penstock.storage.disk.Disk;
import io.penstock.storage.recovery.IntactBatches;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Searches a log for damage, a step at a time, and remembers over restarts how far it has come.
 *
 * <pre>
 * checked file, version 1
 *   when the latest pass began, the offset that it has reached, the offset at which it ends: int64
 * </pre>
 */
final class LogScrub {
  static final String FILE = "scrub";

  private static final Logger LOG = LoggerFactory.getLogger(LogScrub.class);
  private static final int VERSION = 1;
  private static final int STEP_BYTES = 1 << 20;
  private static final int SAVE_INTERVAL_BYTES = 64 << 20;

  private record Pass(long beganMs, long offset, long endOffset) {
    boolean isOver() {
      return offset >= endOffset;
    }
  }

  private record Step(long nextOffset, long bytes) {}

  private final LogState state;
  private final Path path;
  private volatile Pass pass;
  private Pass saved;
  private long unsavedBytes;

  LogScrub(LogState state) {
    this.state = state;
    path = state.folder.resolve(FILE);
    saved = load(path);
    pass = saved;
  }

  /** One thread at a time. */
  long step(long nowMs, long intervalMs) {
    Pass current = pass;
    if (current.isOver()) {
      // The absolute value, so that a clock that was once far ahead does not end all passes.
      if (current.beganMs() != 0 && Math.abs(nowMs - current.beganMs()) < intervalMs) {
        return 0;
      }
      current = new Pass(nowMs, 0, state.endOffset);
    }
    Step step = read(current.offset(), current.endOffset());
    pass = new Pass(current.beganMs(), step.nextOffset(), current.endOffset());
    unsavedBytes += step.bytes();
    if (unsavedBytes >= SAVE_INTERVAL_BYTES || (pass.isOver() && unsavedBytes > 0)) {
      unsavedBytes = 0;
      save();
    }
    return step.bytes();
  }

  void check(long offset) {
    var _ = read(offset, Long.MAX_VALUE);
  }

  List<LogDamagedException> damage() {
    return state.segments.stream()
        .map(segment -> segment.file().damage())
        .filter(Objects::nonNull)
        .toList();
  }

  /** The saved pass stays at any damage, so that the next start finds it again at once. */
  void save() {
    synchronized (state.diskLock) {
      Pass now = pass;
      for (LogDamagedException damage : damage()) {
        long offset = now.isOver() ? damage.offset() : Math.min(now.offset(), damage.offset());
        now = new Pass(now.beganMs(), offset, Math.max(now.endOffset(), damage.offset() + 1));
      }
      if (state.closed || now.equals(saved) || now.endOffset() == 0) {
        return;
      }
      ByteBuffer contents = CheckedFile.allocate(VERSION, 3 * Long.BYTES);
      contents.putLong(now.beganMs()).putLong(now.offset()).putLong(now.endOffset());
      try {
        CheckedFile.write(path, contents, false);
        saved = now;
      } catch (IOException e) {
        LOG.debug("Cannot write {}, so some batches may be checked again", path, e);
      }
    }
  }

  private Step read(long fromOffset, long endOffset) {
    long offset = Math.max(fromOffset, state.startOffset);
    long bytes = 0;
    while (bytes < STEP_BYTES && offset < endOffset) {
      try (SegmentView view = SegmentView.at(state, offset)) {
        if (view == null) {
          return new Step(endOffset, bytes);
        }
        IntactBatches batches = view.batchesFrom(offset);
        for (boolean more = true; more && bytes < STEP_BYTES; ) {
          more = batches.next();
          long resumedOffset = more ? batches.current().baseOffset() : view.nextOffset();
          LogDamagedException damage = batches.skipped();
          if (damage != null && resumedOffset > view.expected().startOffset()) {
            view.segment().file().noteDamage(damage);
          }
          long nextOffset = more ? batches.current().nextOffset() : view.nextOffset();
          if (nextOffset > offset) {
            bytes += more ? batches.current().sizeBytes() : 1;
            offset = nextOffset;
          }
        }
      } catch (IOException e) {
        throw Disk.unreadable(state.folder, e);
      }
    }
    return new Step(offset, bytes);
  }

  private static Pass load(Path path) {
    try {
      Pass stored =
          CheckedFile.read(path, VERSION, in -> new Pass(in.getLong(), in.getLong(), in.getLong()));
      if (stored != null) {
        return stored;
      }
    } catch (IOException e) {
      LOG.warn("Cannot read {}, so the scrub starts over: {}", path, e.toString());
    }
    return new Pass(0, 0, 0);
  }
}
