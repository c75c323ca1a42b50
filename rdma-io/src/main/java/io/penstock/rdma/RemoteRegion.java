package io.penstock.rdma;

import java.nio.ByteBuffer;

/**
 * A peer's region. No read or write allocates. Positions count from the region's start. Words are
 * little-endian, as on both supported processors, and must be aligned to 8 bytes; the bytes of a
 * bulk read or write move in no promised order.
 */
public interface RemoteRegion extends AutoCloseable {
  long length();

  Access access();

  /** Reads a word. Later reads see whatever its writer wrote before it. */
  long readLong(long position);

  /**
   * Makes bytes readable in {@code buffer.view()}. RDMA copies them to {@code bufferPosition}.
   * Shared memory copies nothing and ignores that position and the buffer's capacity: the view is
   * the live mapping, valid until this region closes.
   *
   * @return the index of the first byte in the view
   */
  int read(long position, int length, ReadBuffer buffer, int bufferPosition);

  /**
   * As {@link #read}, without waiting. Until the endpoint has flushed it, the bytes are not there,
   * and neither the buffer nor the grant may be given up.
   */
  default int postRead(long position, int length, ReadBuffer buffer, int bufferPosition) {
    return read(position, length, buffer, bufferPosition);
  }

  /** Copies bytes to an index of any buffer: for data that may change while it is looked at. */
  void copyTo(long position, int length, ByteBuffer target, int targetPosition);

  /**
   * Writes bytes from an index of any buffer, which may be reused on return. They may be held back
   * until the endpoint's next operation of another kind.
   */
  void write(long position, ByteBuffer source, int sourcePosition, int length);

  /** Writes a word after all earlier writes, and so publishes them. Does not wait. */
  void writeLong(long position, long value);

  /** Swaps the word if it is {@code expected}, and returns what it was. */
  long compareAndSwap(long position, long expected, long value);

  /**
   * Starts a compare-and-swap and drops its result. Later atomics and reads follow it; a later
   * write may overtake it.
   */
  void postCompareAndSwap(long position, long expected, long value);

  /** Adds to the word, and returns what it was. */
  long fetchAndAdd(long position, long delta);

  /**
   * Opens the outlet of a region that an {@link Intake} granted. On RDMA it locks as much memory as
   * it holds. Close it before the region.
   *
   * @param dataPosition the stream wraps from the region's end to here: a power of two of bytes
   */
  Outlet openOutlet(int dataPosition);

  /** Mirrors whole words of the region. On RDMA that locks memory. Close it before the region. */
  Mirror openMirror(int position, int length);

  /**
   * Lets go of the region. Nothing is sent: call {@link Endpoint#flush()} first if writes matter.
   */
  @Override
  void close();
}
