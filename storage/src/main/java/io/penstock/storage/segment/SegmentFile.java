package io.penstock.storage.segment;

import io.penstock.storage.LogDamagedException;
import io.penstock.storage.disk.Disk;
import java.io.EOFException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A segment's bytes. An interrupt closes a channel for every thread that shares it, so each
 * operation here opens it again if need be and carries on, leaving the interrupt for its caller.
 */
public final class SegmentFile {
  private static final Logger LOG = LoggerFactory.getLogger(SegmentFile.class);
  private static final int PAGE_BYTES = 4096;
  private static final int MAX_REOPENS = 100;

  /** The JDK copies a heap buffer through a direct one of its size, which it then keeps. */
  private static final int MAX_HEAP_TRANSFER_BYTES = 256 << 10;

  private enum Operation {
    READ_BYTES,
    WRITE_BYTES,
    FORCE
  }

  private static final ByteBuffer NO_BYTES = ByteBuffer.allocate(0);

  private final Disk disk;
  private volatile Path path;
  private volatile @Nullable FileChannel channel;
  private volatile @Nullable LogDamagedException damage;

  public SegmentFile(Disk disk, Path path) {
    this.disk = disk;
    this.path = path;
  }

  /** Creates a sparse file that only its owner can open, even through a passed descriptor. */
  static SegmentFile create(Disk disk, Path path, int capacityBytes) throws IOException {
    Files.createFile(
        path, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    SegmentFile file = new SegmentFile(disk, path);
    try {
      file.growTo(capacityBytes);
    } catch (IOException e) {
      Disk.discard(path);
      throw e;
    }
    return file;
  }

  public Path path() {
    return path;
  }

  /** The first damage that was found. It stays, since a repair writes another file. */
  public @Nullable LogDamagedException damage() {
    return damage;
  }

  public synchronized void noteDamage(LogDamagedException found) {
    if (damage == null) {
      damage = found;
      disk.noteDamage();
    }
  }

  public void growTo(int capacityBytes) throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
      file.setLength(Math.max(file.length(), capacityBytes));
    }
  }

  void renameTo(Path target) throws IOException {
    Files.move(path, target, StandardCopyOption.ATOMIC_MOVE);
    path = target;
  }

  FileChannel channel() throws IOException {
    FileChannel current = channel;
    return current != null && current.isOpen() ? current : reopen();
  }

  /** Fills the buffer's remaining bytes. */
  public void read(ByteBuffer target, long position) throws IOException {
    transfer(Operation.READ_BYTES, target, position);
  }

  /** Writes a range of a buffer, whose position and limit are left as they were. */
  public void write(ByteBuffer source, int from, int length, long position) throws IOException {
    int savedPosition = source.position();
    int savedLimit = source.limit();
    try {
      transfer(Operation.WRITE_BYTES, source.limit(from + length).position(from), position);
    } finally {
      source.limit(savedLimit).position(savedPosition);
    }
  }

  public void force() throws IOException {
    perform(Operation.FORCE, NO_BYTES, 0);
  }

  /**
   * Writes zeros over a range. A punched hole would detach its pages from the windows registered on
   * them. Only bytes that hold something are written, so this works on a full disk, and the last go
   * first, so a crash leaves a shorter torn tail and no gap.
   */
  public void zero(int from, int to) throws IOException {
    ByteBuffer zeros = ByteBuffer.allocate(PAGE_BYTES);
    ByteBuffer page = ByteBuffer.allocate(PAGE_BYTES);
    for (int end = SparseFile.dataEnd(path, from, to); end > from; end -= page.limit()) {
      int start = Math.max(from, (end - 1) / PAGE_BYTES * PAGE_BYTES);
      read(page.clear().limit(end - start), start);
      int used = page.limit();
      while (used > 0 && page.get(used - 1) == 0) {
        used--;
      }
      write(zeros, 0, used, start);
    }
  }

  /** Deletes a file that has no readers. The reclaimer frees its blocks, unless it is behind. */
  void delete() {
    if (disk.isReclaimerBehind()) {
      close();
      Disk.discard(path);
    } else {
      unlink();
      reclaim();
    }
  }

  /** Removes the name, but keeps a descriptor for current readers and for {@link #reclaim}. */
  public synchronized void unlink() {
    try {
      reopen();
    } catch (IOException e) {
      LOG.warn("Any readers of {} lose it early: {}", path, e.toString());
    }
    Disk.discard(path);
  }

  /**
   * Lets go of an unlinked file, whose bytes stay as they are: a socket or a client's mapping may
   * still refer to them. The kernel frees them with their last holder, which can take it a while.
   */
  public void reclaim() {
    disk.reclaim(this::close);
  }

  /** Gives up the descriptor until it is next needed. */
  public void close() {
    FileChannel current;
    synchronized (this) {
      current = channel;
      channel = null;
    }
    try {
      if (current != null) {
        current.close();
      }
    } catch (IOException e) {
      LOG.warn("Cannot close {}: {}", path, e.toString());
    }
  }

  private synchronized FileChannel reopen() throws IOException {
    FileChannel current = channel;
    if (current == null || !current.isOpen()) {
      current = disk.open(path);
      channel = current;
    }
    return current;
  }

  private void transfer(Operation operation, ByteBuffer bytes, long position) throws IOException {
    long origin = position - bytes.position();
    int limit = bytes.limit();
    for (int at = bytes.position(); at < limit; at = bytes.position()) {
      bytes.limit(bytes.isDirect() ? limit : at + Math.min(limit - at, MAX_HEAP_TRANSFER_BYTES));
      perform(operation, bytes, origin);
    }
  }

  /** Moves some bytes; {@code origin} is the file position of the buffer's index zero. */
  private void perform(Operation operation, ByteBuffer bytes, long origin) throws IOException {
    boolean interrupted = false;
    try {
      for (int reopens = 0; ; reopens++) {
        interrupted |= Thread.interrupted();
        try {
          switch (operation) {
            case WRITE_BYTES -> disk.write(channel(), bytes, origin + bytes.position());
            case FORCE -> disk.force(channel());
            case READ_BYTES -> {
              if (channel().read(bytes, origin + bytes.position()) < 0) {
                throw new EOFException(path + " has been cut short");
              }
            }
          }
          return;
        } catch (ClosedChannelException e) {
          if (reopens == MAX_REOPENS) {
            throw e;
          }
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Deletes a segment file that no open log owns. */
  public static void delete(Disk disk, Path path) {
    new SegmentFile(disk, path).delete();
  }
}
