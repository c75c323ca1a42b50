package io.penstock.storage.segment;

import io.penstock.storage.disk.Disk;
import java.io.IOException;
import java.lang.ref.SoftReference;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One file of a log: whole batches from byte zero, then zeros. Bytes below its end never change,
 * the file never shrinks, and its path is never used again. Safe on any thread.
 *
 * <p>A deleted segment loses its name at once, and is closed when the last retain is released.
 */
public final class Segment {
  /** Zeros that always follow the last batch, so that a reader can find the end by itself. */
  public static final int TRAILER_BYTES = 4096;

  /** The most record bytes that a segment can hold, so that positions fit an int. */
  public static final int MAX_BYTES = Integer.MAX_VALUE - (1 << 20);

  private static final int CAPACITY_ALIGNMENT = 4096;

  private final SegmentName name;
  private final SegmentFile file;
  private final int capacityBytes;

  /** Held until the segment is sealed and its index saved; after that it can be read again. */
  private @Nullable SegmentIndex liveIndex;

  private SoftReference<SegmentIndex> savedIndex = new SoftReference<>(null);
  private SegmentSummary savedSummary;

  /** How much of the segment the index file covers, or -1 if there is no such file. */
  private int savedPosition;

  private int flushedPosition;
  private @Nullable ByteBuffer unsavedProducers;
  private int retains;
  private boolean closed;

  private volatile int endPosition;
  private volatile long nextOffset;
  private volatile boolean sealed;
  private volatile boolean deleted;

  /** Where the latest read ended, which is where a consumer's next read begins. */
  private volatile Mark lastReadEnd = Mark.START;

  /** Where it began, which is where the next reader of the same records begins. */
  private volatile Mark lastReadStart = Mark.START;

  public Segment(
      SegmentName name,
      SegmentFile file,
      int capacityBytes,
      SegmentIndex index,
      int savedPosition) {
    this.name = name;
    this.file = file;
    this.capacityBytes = capacityBytes;
    this.liveIndex = index;
    this.savedSummary = index.summary();
    this.savedPosition = savedPosition;
    this.flushedPosition = savedPosition;
    this.endPosition = index.endPosition();
    this.nextOffset = index.nextOffset();
  }

  public static Segment create(Disk disk, SegmentName name, int recordBytes) throws IOException {
    int capacityBytes = capacityFor(recordBytes);
    return new Segment(
        name,
        SegmentFile.create(disk, name.log(), capacityBytes),
        capacityBytes,
        new SegmentIndex(name.baseOffset()),
        -1);
  }

  public static int capacityFor(int recordBytes) {
    return Math.ceilDiv(Math.min(recordBytes, MAX_BYTES), CAPACITY_ALIGNMENT) * CAPACITY_ALIGNMENT
        + TRAILER_BYTES;
  }

  public Path path() {
    return file.path();
  }

  public long baseOffset() {
    return name.baseOffset();
  }

  /** The file's size. */
  public int capacityBytes() {
    return capacityBytes;
  }

  /** The end of the last whole batch. */
  public int endPosition() {
    return endPosition;
  }

  /** The offset after the last batch. Once sealed, it is the next segment's base offset. */
  public long nextOffset() {
    return nextOffset;
  }

  /** Whether the end is final. Ask this before reading the end. */
  public boolean isSealed() {
    return sealed;
  }

  /** Whether the segment was deleted or replaced. It turns true before the path disappears. */
  public boolean isDeleted() {
    return deleted;
  }

  /** Keeps the contents until {@link #release}. Returns false if it is too late for that. */
  public synchronized boolean retain() {
    if (retains == 0 && (deleted || closed)) {
      return false;
    }
    retains++;
    return true;
  }

  public synchronized void release() {
    if (retains == 0) {
      throw new IllegalStateException(path() + " was released more often than retained");
    }
    retains--;
    shedIfIdle();
  }

  /** Copies bytes from below the end. The caller has retained the segment. */
  public byte[] copy(int position, int lengthBytes) {
    ByteBuffer copy = ByteBuffer.allocate(lengthBytes);
    try {
      file.read(copy, position);
    } catch (IOException e) {
      throw Disk.unreadable(path(), e);
    }
    return copy.array();
  }

  public SegmentName name() {
    return name;
  }

  public SegmentFile file() {
    return file;
  }

  public boolean hasRoomFor(int bytes) {
    return bytes <= capacityBytes - TRAILER_BYTES - endPosition;
  }

  /** Publishes a batch that has been written at the end. */
  public synchronized void add(ByteBuffer buffer, int at, long nowMs) {
    SegmentIndex index = Objects.requireNonNull(liveIndex);
    index.add(buffer, at, nowMs);
    endPosition = index.endPosition();
    nextOffset = index.nextOffset();
  }

  public synchronized long firstAppendMs() {
    return liveIndex == null ? savedSummary.firstAppendMs() : liveIndex.firstAppendMs();
  }

  public synchronized SegmentSummary summary() {
    return liveIndex == null ? savedSummary : liveIndex.summary();
  }

  /** The index as it is now. The caller has retained the segment. */
  public SegmentIndex index() throws IOException {
    synchronized (this) {
      SegmentIndex index = liveIndex == null ? savedIndex.get() : liveIndex.snapshot();
      if (index != null) {
        return index;
      }
    }
    SegmentIndex index = deleted ? null : SegmentIndex.read(name.index());
    if (index == null) {
      index = new SegmentIndex(baseOffset());
      for (BatchReader batches = new BatchReader(this, Mark.START, endPosition); batches.next(); ) {
        batches.loadIfMarker();
        index.add(batches.buffer(), batches.at(), 0);
      }
    }
    synchronized (this) {
      savedIndex = new SoftReference<>(index);
    }
    return index;
  }

  /** The nearest batch at or before an offset that a recent read has found. */
  public Mark readHint(long offset) {
    Mark end = lastReadEnd;
    Mark start = lastReadStart;
    if (end.offset() <= offset) {
      return end;
    }
    return start.offset() <= offset ? start : Mark.START;
  }

  public void noteRead(Mark start, Mark end) {
    lastReadStart = start;
    lastReadEnd = end;
  }

  public synchronized void seal() {
    sealed = true;
    shedIfIdle();
  }

  public synchronized boolean needsFlush() {
    return flushedPosition < endPosition;
  }

  public synchronized void noteFlushed(int position) {
    flushedPosition = position;
  }

  /** A snapshot of the index if the file is behind it. */
  public synchronized @Nullable SegmentIndex unsavedIndex() {
    return liveIndex != null && savedPosition < endPosition && endPosition > 0
        ? liveIndex.exactSnapshot()
        : null;
  }

  public synchronized void noteIndexSaved(int position) {
    savedPosition = position;
    shedIfIdle();
  }

  /** The producer state at the base offset, while it awaits a checkpoint. */
  public synchronized @Nullable ByteBuffer unsavedProducers() {
    return unsavedProducers;
  }

  public synchronized void setUnsavedProducers(@Nullable ByteBuffer snapshot) {
    unsavedProducers = snapshot;
  }

  public synchronized void delete() {
    if (deleted) {
      return;
    }
    deleted = true;
    if (retains == 0) {
      file.delete();
    } else {
      file.unlink();
    }
    Disk.discard(name.index());
    Disk.discard(name.producers());
  }

  public synchronized void close() {
    closed = true;
    shedIfIdle();
  }

  /** Gives up the memory, descriptor and disk space that nobody needs now. */
  private void shedIfIdle() {
    if (sealed && liveIndex != null && savedPosition == endPosition) {
      savedSummary = liveIndex.summary();
      savedIndex = new SoftReference<>(liveIndex);
      liveIndex = null;
    }
    if (retains > 0) {
      return;
    }
    if (deleted) {
      file.reclaim();
    } else if (closed || sealed) {
      // Linux reports a write-back error that nobody has seen to a later descriptor too.
      file.close();
    }
  }

  /** The index of the last segment whose base offset is at most {@code offset}, or -1. */
  public static int floorIndex(List<Segment> segments, long offset) {
    int low = 0;
    int high = segments.size() - 1;
    while (low <= high) {
      int middle = (low + high) >>> 1;
      if (segments.get(middle).baseOffset() <= offset) {
        low = middle + 1;
      } else {
        high = middle - 1;
      }
    }
    return high;
  }
}
