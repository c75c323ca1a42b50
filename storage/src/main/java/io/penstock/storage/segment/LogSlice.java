package io.penstock.storage.segment;

import io.penstock.storage.disk.Disk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Whole batches of one segment, whose bytes stay readable until the slice is closed. */
public final class LogSlice implements AutoCloseable {
  public static final LogSlice EMPTY = new LogSlice(null, 0, 0, -1);

  private final @Nullable Segment segment;
  private final int position;
  private final int sizeBytes;
  private final long nextOffset;
  private final AtomicBoolean closed = new AtomicBoolean();

  /** Takes over one retain of the segment. */
  public LogSlice(@Nullable Segment segment, int position, int sizeBytes, long nextOffset) {
    this.segment = segment;
    this.position = position;
    this.sizeBytes = sizeBytes;
    this.nextOffset = nextOffset;
  }

  /** The file of a slice that is not empty. It is shared: transfer from it, and leave it open. */
  public FileChannel channel() {
    if (segment == null) {
      throw new IllegalStateException("An empty slice has no file");
    }
    try {
      return segment.file().channel();
    } catch (IOException e) {
      throw Disk.unreadable(segment.path(), e);
    }
  }

  public int position() {
    return position;
  }

  public int sizeBytes() {
    return sizeBytes;
  }

  /** The offset to read next, or -1 if the slice is empty. */
  public long nextOffset() {
    return nextOffset;
  }

  /** Copies the batches to the target's position, and advances it. */
  public void copyTo(ByteBuffer target) {
    if (segment == null) {
      return;
    }
    try {
      segment.file().read(target.slice(target.position(), sizeBytes), position);
    } catch (IOException e) {
      throw Disk.unreadable(segment.path(), e);
    }
    target.position(target.position() + sizeBytes);
  }

  public ByteBuffer toBuffer() {
    ByteBuffer copy = ByteBuffer.allocate(sizeBytes);
    copyTo(copy);
    return copy.flip();
  }

  @Override
  public void close() {
    if (segment != null && closed.compareAndSet(false, true)) {
      segment.release();
    }
  }
}
