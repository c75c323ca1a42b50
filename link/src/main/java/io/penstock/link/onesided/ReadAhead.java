package io.penstock.link.onesided;

import static java.util.Objects.requireNonNull;

import io.penstock.link.onesided.Windows.Window;
import io.penstock.rdma.Endpoint;
import io.penstock.rdma.ReadBuffer;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps RDMA reads of a backlog running while the application works through the bytes before them.
 * Each lands in its own part of a registered buffer, and they are taken in the order they began.
 */
final class ReadAhead {
  /** With fewer, the device would stand idle between one read's end and the next one's start. */
  private static final int READS = 3;

  private static final int PART_BYTES = 1 << 20;

  /** A shorter backlog is not worth locked memory. */
  private static final int MIN_BYTES = 256 << 10;

  private final Endpoint endpoint;
  private final int[] lengths = new int[READS];
  private final long[] workRequests = new long[READS];
  private @Nullable ReadBuffer landing;
  private int oldest;
  private int running;
  private int pendingBytes;

  ReadAhead(Endpoint endpoint) {
    this.endpoint = endpoint;
  }

  /** The length of all reads that have been started and not yet taken. */
  int pendingBytes() {
    return pendingBytes;
  }

  /** The length of the read that {@link #take} would copy, or 0 if there is none. */
  int nextBytes() {
    return running == 0 ? 0 : lengths[oldest];
  }

  /**
   * Starts a read from {@code position} towards {@code limit}, if it has room and there is enough
   * to read. The window must stay leased until the bytes are taken or dropped.
   */
  boolean start(Window window, long position, long limit) {
    if (running == READS || limit - position < MIN_BYTES) {
      return false;
    }
    if (landing == null) {
      landing = endpoint.allocateReadBuffer(READS * PART_BYTES);
    }
    int length = (int) Math.min(Math.min(limit, window.end()) - position, PART_BYTES);
    int part = (oldest + running) % READS;
    window.region().postRead(position - window.start(), length, landing, part * PART_BYTES);
    lengths[part] = length;
    workRequests[part] = endpoint.workRequests();
    running++;
    pendingBytes += length;
    return true;
  }

  /** Waits for the oldest read, and copies its bytes. */
  void take(ByteBuffer target, int index) {
    endpoint.flush(workRequests[oldest]);
    target.put(index, requireNonNull(landing).view(), oldest * PART_BYTES, lengths[oldest]);
    pendingBytes -= lengths[oldest];
    oldest = (oldest + 1) % READS;
    running--;
  }

  /** Waits for the reads all the same: were a window released first, the link would fail. */
  void drop() {
    if (running > 0) {
      running = 0;
      pendingBytes = 0;
      endpoint.flush();
    }
  }

  void close() {
    drop();
    if (landing != null) {
      landing.close();
    }
  }
}
