package io.penstock.client.onesided;

import io.penstock.client.onesided.Windows.Window;
import io.penstock.protocol.record.Batch;
import io.penstock.rdma.ReadBuffer;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.function.IntSupplier;

/** The stretch of a segment that a feed has at hand: a mapping of it, or a copy. */
abstract sealed class SegmentBytes {
  private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

  ByteBuffer buffer = NOTHING;

  /** The position in the segment that index 0 of the buffer stands for. */
  long origin;

  /** The position in the segment up to which the buffer is filled. */
  long end;

  /** Forgets what is at hand, to go on from a position in any segment. */
  void restart(long position) {
    origin = position;
    end = position;
  }

  /**
   * Moves {@link #end}, which the window holds, towards {@code limit}.
   *
   * @param position the first byte that is still needed
   * @param neededBytes how many from there the caller is waiting for
   */
  abstract void fill(Window window, long position, int neededBytes, long limit);

  /** Whether everything that was read from the buffer until now was the log's own. */
  abstract boolean isIntact();

  /** On shm a window is a whole segment, and its mapping is read in place. */
  static final class Mapped extends SegmentBytes {
    private final ReadBuffer views;

    Mapped(ReadBuffer views) {
      this.views = views;
    }

    @Override
    void restart(long position) {
      super.restart(position);
      buffer = NOTHING;
    }

    @Override
    void fill(Window window, long position, int neededBytes, long limit) {
      origin = -window.region().read(0, window.grant().lengthBytes(), views, 0);
      buffer = views.view();
      end = Math.min(limit, window.end());
    }

    /**
     * The broker punches out a deleted segment's first page before the others, and grants no empty
     * segment. So while the first batch has its magic byte, no page has turned to zeros. Unlike a
     * word that the broker keeps for the lease, this holds after the broker has died and returned.
     */
    @Override
    boolean isIntact() {
      VarHandle.acquireFence();
      return buffer.capacity() == 0 || Batch.magic(buffer, (int) -origin) != 0;
    }
  }

  /** On rdma the bytes are read into a buffer, where a batch that spans windows is joined. */
  static final class Copied extends SegmentBytes {
    private final IntSupplier readBytes;

    Copied(IntSupplier readBytes) {
      this.readBytes = readBytes;
    }

    @Override
    void fill(Window window, long position, int neededBytes, long limit) {
      int kept = (int) (end - position);
      int wanted = (int) Math.min(limit - position, Math.max(neededBytes, readBytes.getAsInt()));
      ByteBuffer target = buffer.capacity() >= wanted ? buffer : ByteBuffer.allocate(roomy(wanted));
      if (position > origin || buffer.capacity() < wanted) {
        target.put(0, buffer, (int) (position - origin), kept);
      }
      buffer = target;
      origin = position;
      int length = (int) Math.min(wanted - kept, window.end() - end);
      window.region().copyTo(end - window.start(), length, buffer, kept);
      end += length;
    }

    @Override
    boolean isIntact() {
      return true;
    }

    /** Doubles while reads grow, so that the buffer soon stops being replaced. */
    private int roomy(int bytes) {
      return Math.max(bytes, Math.min(2 * buffer.capacity(), readBytes.getAsInt()));
    }
  }
}
