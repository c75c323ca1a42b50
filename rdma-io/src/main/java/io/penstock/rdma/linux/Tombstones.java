package io.penstock.rdma.linux;

import java.lang.ref.Cleaner;
import java.nio.ByteBuffer;

/**
 * Ends a mapping whose buffers can't be revoked. Unmapping it would crash whoever kept one, or show
 * them the next mapping's bytes. So untouched, anonymous pages take its place, which lets go of the
 * file at once, and those are unmapped when the last buffer has been collected.
 */
final class Tombstones {
  static final int MAP_PRIVATE = 2;
  static final int MAP_FIXED = 0x10;
  static final int MAP_ANONYMOUS = 0x20;
  static final int MAP_NORESERVE = 0x4000;

  /**
   * A reader that copies nothing makes too little garbage to start a collection, and would use up
   * its mappings (65,530 by default) or its addresses. So a tombstone weighs 1, and 1 more for each
   * 256 MiB, and at this weight a collection is asked for, as Java does for direct buffers.
   */
  static final int MAX_WEIGHT = 16_384;

  private static final int BYTES_PER_WEIGHT = 256 << 20;
  private static final Cleaner CLEANER = Cleaner.create();

  private static long weightSinceCollection;

  private Tombstones() {}

  /** Every slice and duplicate of {@code view} keeps it reachable. */
  static void replace(long firstPage, long lengthBytes, int protection, ByteBuffer view) {
    int flags = MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS | MAP_NORESERVE;
    if (Libc.MMAP.call(firstPage, lengthBytes, protection, flags, -1, 0) == -1) {
      throw Errno.failure("unmap memory", NativeFunction.errno());
    }
    long weight = 1 + lengthBytes / BYTES_PER_WEIGHT;
    CLEANER.register(view, () -> remove(firstPage, lengthBytes, weight));
    if (reachesLimit(weight)) {
      System.gc();
    }
  }

  private static synchronized boolean reachesLimit(long weight) {
    weightSinceCollection += weight;
    if (weightSinceCollection < MAX_WEIGHT) {
      return false;
    }
    weightSinceCollection = 0;
    return true;
  }

  private static void remove(long firstPage, long lengthBytes, long weight) {
    Libc.MUNMAP.call(firstPage, lengthBytes);
    synchronized (Tombstones.class) {
      weightSinceCollection = Math.max(0, weightSinceCollection - weight);
    }
  }
}
