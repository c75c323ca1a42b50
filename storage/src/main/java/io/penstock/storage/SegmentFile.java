package io.penstock.storage;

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
final class SegmentFile {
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
  private @Nullable SparseFile unlinked;

  SegmentFile(Disk disk, Path path) {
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

  Path path() {
    return path;
  }

  void growTo(int capacityBytes) throws IOException {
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
  void read(ByteBuffer target, long position) throws IOException {
    transfer(Operation.READ_BYTES, target, position);
  }

  /** Writes a range of a buffer, whose position and limit are left as they were. */
  void write(ByteBuffer source, int from, int length, long position) throws IOException {
    int savedPosition = source.position();
    int savedLimit = source.limit();
    try {
      transfer(Operation.WRITE_BYTES, source.limit(from + length).position(from), position);
    } finally {
      source.limit(savedLimit).position(savedPosition);
    }
  }

  void force() throws IOException {
    perform(Operation.FORCE, NO_BYTES, 0);
  }

  /** Zeroes a range without shrinking the file, which a client may have mapped. */
  void zero(int from, int to) throws IOException {
    try (SparseFile sparse = SparseFile.open(path, true)) {
      if (sparse != null && sparse.punch(from, to - from)) {
        return;
      }
    }
    // Only pages that hold something are written, so that this works on a full disk.
    ByteBuffer zeros = ByteBuffer.allocate(PAGE_BYTES);
    ByteBuffer page = ByteBuffer.allocate(PAGE_BYTES);
    for (int at = from; at < to; at += page.limit()) {
      read(page.clear().limit(Math.min(to - at, PAGE_BYTES - at % PAGE_BYTES)), at);
      if (!page.flip().equals(zeros.clear().limit(page.limit()))) {
        write(zeros, 0, page.limit(), at);
      }
    }
  }

  /** Removes the name, but keeps descriptors for current readers and for {@link #reclaim}. */
  synchronized void unlink(boolean hasReaders) {
    unlinked = SparseFile.open(path, true);
    try {
      if (hasReaders) {
        reopen();
      }
    } catch (IOException e) {
      LOG.warn("Readers of {} lose it early: {}", path, e.toString());
    }
    Disk.discard(path);
  }

  /** Frees an unlinked file's blocks, even though a stopped client may still map it. */
  synchronized void reclaim(int capacityBytes) {
    close();
    SparseFile sparse = unlinked;
    unlinked = null;
    if (sparse == null) {
      return;
    }
    disk.reclaim(
        () -> {
          try (sparse) {
            // The first page goes first: a reader that still sees it knows that the rest was whole.
            if (!sparse.punch(0, PAGE_BYTES)
                || !sparse.punch(0, Math.max(capacityBytes, PAGE_BYTES))) {
              LOG.debug(
                  "The file system cannot punch {}: its space returns once it is unmapped", path);
            }
          }
        });
  }

  /** Gives up the descriptor until it is next needed. */
  synchronized void close() {
    FileChannel current = channel;
    channel = null;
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
}
