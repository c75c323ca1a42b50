package io.penstock.storage.segment;

import io.penstock.storage.disk.Disk;
import io.penstock.storage.disk.Room;
import java.io.IOException;
import java.nio.ByteBuffer;

/** A rewritten segment, which recovery ignores until it is whole, on disk and renamed. */
public final class SegmentDraft implements AutoCloseable {
  private static final int BUFFER_BYTES = 256 << 10;

  private final SegmentName name;
  private final Room room;
  private final SegmentFile file;
  private final SegmentIndex index;
  private final ByteBuffer pending = ByteBuffer.allocate(BUFFER_BYTES);
  private int writtenBytes;
  private int capacityBytes;
  private boolean committed;

  public SegmentDraft(Disk disk, SegmentName name) throws IOException {
    this.name = name;
    room = disk.room();
    file = SegmentFile.create(disk, name.draft(), 0);
    index = new SegmentIndex(name.baseOffset());
  }

  /** Adds a batch that runs from zero to the buffer's limit. */
  public void add(ByteBuffer batch, long appendMs) throws IOException {
    if (batch.limit() > Segment.MAX_BYTES - index.endPosition()) {
      throw new IOException("the rewritten segment is too large");
    }
    index.add(batch, 0, appendMs);
    if (batch.limit() > pending.remaining()) {
      drain();
    }
    if (batch.limit() > pending.remaining()) {
      write(batch, batch.limit());
    } else {
      pending.put(batch.slice(0, batch.limit()));
    }
  }

  public long nextOffset() {
    return index.nextOffset();
  }

  public int sizeBytes() {
    return index.endPosition();
  }

  /** Sizes the file for at least {@code recordBytes}, and forces it. */
  public void finish(int recordBytes) throws IOException {
    drain();
    capacityBytes = Segment.capacityFor(Math.max(recordBytes, writtenBytes));
    file.growTo(capacityBytes);
    file.force();
  }

  /** Renames the file into place. The caller forces the folder before deleting what it replaces. */
  public Segment commit() throws IOException {
    file.renameTo(name.log());
    committed = true;
    Segment segment = new Segment(name, file, capacityBytes, index, -1);
    segment.noteFlushed(writtenBytes);
    return segment;
  }

  @Override
  public void close() {
    if (!committed) {
      file.close();
      Disk.discard(name.draft());
    }
  }

  private void drain() throws IOException {
    write(pending, pending.position());
    pending.clear();
  }

  private void write(ByteBuffer bytes, int length) throws IOException {
    room.lend(length);
    file.write(bytes, 0, length, writtenBytes);
    writtenBytes += length;
  }
}
