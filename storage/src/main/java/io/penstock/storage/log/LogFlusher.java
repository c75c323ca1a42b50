package io.penstock.storage.log;

import io.penstock.storage.WriteRefusedException;
import io.penstock.storage.checkpoint.Checkpoint;
import io.penstock.storage.disk.CheckedFile;
import io.penstock.storage.disk.Disk;
import io.penstock.storage.segment.Segment;
import io.penstock.storage.segment.SegmentIndex;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Makes a log durable: first its records, then the files that vouch for them. */
final class LogFlusher {
  private final LogState state;
  private boolean parentForced;

  LogFlusher(LogState state) {
    this.state = state;
  }

  long flush() {
    synchronized (state.diskLock) {
      state.requireWritable();
      long endOffset;
      List<Segment> segments;
      boolean folderChanged;
      synchronized (state) {
        endOffset = state.endOffset;
        segments = state.segments;
        folderChanged = state.folderChanged;
        state.folderChanged = false;
      }
      if (folderChanged) {
        forceFolder();
      }
      int first = Math.max(0, Segment.floorIndex(segments, state.flushedOffset));
      segments.subList(first, segments.size()).forEach(this::force);
      state.flushedOffset = endOffset;
      return endOffset;
    }
  }

  void checkpoint() {
    synchronized (state.diskLock) {
      state.requireWritable();
      ByteBuffer checkpoint;
      List<Segment> segments;
      Map<Segment, SegmentIndex> indexes = new HashMap<>();
      synchronized (state) {
        if (!state.changed) {
          return;
        }
        state.changed = false;
        checkpoint = state.checkpoint().encode();
        segments = state.segments;
        for (Segment segment : segments) {
          SegmentIndex index = segment.unsavedIndex();
          if (index != null) {
            indexes.put(segment, index);
          }
        }
      }
      try {
        flush();
        for (Segment segment : segments) {
          saveBeside(segment, indexes.get(segment));
        }
        save(checkpoint);
      } catch (RuntimeException e) {
        synchronized (state) {
          state.changed = true;
        }
        throw e;
      }
    }
  }

  /** Replaces the checkpoint file. The caller holds the disk lock and has flushed. */
  void save(ByteBuffer checkpoint) {
    Path path = state.folder.resolve(Checkpoint.FILE);
    try {
      CheckedFile.write(path, checkpoint, true);
    } catch (IOException e) {
      throw new WriteRefusedException(path, e);
    }
    forceFolder();
  }

  void forceFolder() {
    try {
      Disk.forceFolder(state.folder);
      if (!parentForced) {
        Disk.forceFolder(state.folder.resolve(".."));
        parentForced = true;
      }
    } catch (IOException e) {
      throw state.fail(state.folder, e);
    }
  }

  private void force(Segment segment) {
    if (!segment.needsFlush() || !segment.retain()) {
      return;
    }
    try {
      int position = segment.endPosition();
      segment.file().force();
      segment.noteFlushed(position);
    } catch (IOException e) {
      // An empty segment that the writer has just replaced has nothing to lose.
      if (!segment.isDeleted()) {
        throw state.fail(segment.path(), e);
      }
    } finally {
      segment.release();
    }
  }

  /** Neither file is forced: if one is lost, it is rebuilt from the records. */
  private void saveBeside(Segment segment, @Nullable SegmentIndex index) {
    try {
      if (index != null) {
        index.write(segment.name().index());
        segment.noteIndexSaved(index.endPosition());
      }
      ByteBuffer producers = segment.unsavedProducers();
      if (producers != null) {
        CheckedFile.write(segment.name().producers(), producers, false);
        segment.setUnsavedProducers(null);
      }
    } catch (IOException e) {
      throw new WriteRefusedException(state.folder, e);
    }
  }
}
