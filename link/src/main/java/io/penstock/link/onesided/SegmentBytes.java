package io.penstock.link.onesided;

import io.penstock.link.onesided.Windows.Window;
import io.penstock.rdma.ReadBuffer;
import java.nio.ByteBuffer;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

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

  /** Starts to fetch what later fills will need, as far as this window holds it. */
  void anticipate(Window window, long limit) {}

  /** Gives up a buffer of over {@code keptBytes}, but not the bytes from {@code position} on. */
  void shrink(long position, int keptBytes) {}

  void close() {
    restart(0);
  }

  /**
   * On shm a window is a whole segment, and its mapping is read in place. A segment that begins
   * with deleted records is not mapped: its windows are copies, which are joined here.
   */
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
      long newEnd = Math.min(limit, window.end());
      if (window.isCopy()) {
        if (newEnd - origin > buffer.capacity()) {
          int capacity = (int) Math.max(neededBytes, window.end() - position);
          int kept = (int) (end - position);
          buffer = ByteBuffer.allocate(capacity).put(0, buffer, (int) (position - origin), kept);
          origin = position;
        }
        window
            .grant()
            .grant()
            .copyTo(
                (int) (end - window.start()), (int) (newEnd - end), buffer, (int) (end - origin));
      } else {
        origin = -window.region().read(0, window.grant().lengthBytes(), views, 0);
        buffer = views.view();
      }
      end = newEnd;
    }
  }

  /** On rdma the bytes are read into a buffer, where a batch that spans windows is joined. */
  static final class Copied extends SegmentBytes {
    private final IntSupplier readBytes;
    private final @Nullable ReadAhead ahead;

    /** Without {@code ahead}, each read waits until its bytes are needed. */
    Copied(IntSupplier readBytes, @Nullable ReadAhead ahead) {
      this.readBytes = readBytes;
      this.ahead = ahead;
    }

    @Override
    void restart(long position) {
      super.restart(position);
      if (ahead != null) {
        ahead.drop();
      }
    }

    @Override
    void anticipate(Window window, long limit) {
      boolean started = !window.isCopy();
      while (ahead != null && started) {
        long next = end + ahead.pendingBytes();
        started = next >= window.start() && next < window.end() && ahead.start(window, next, limit);
      }
    }

    @Override
    void fill(Window window, long position, int neededBytes, long limit) {
      int kept = (int) (end - position);
      if (ahead != null && ahead.nextBytes() > 0) {
        int length = ahead.nextBytes();
        makeRoom(position, Math.max(kept, neededBytes) + length);
        ahead.take(buffer, kept);
        end += length;
        return;
      }
      int wanted = (int) Math.min(limit - position, Math.max(neededBytes, readBytes.getAsInt()));
      makeRoom(position, wanted);
      int length = (int) Math.min(wanted - kept, window.end() - end);
      if (window.isCopy()) {
        window.grant().grant().copyTo((int) (end - window.start()), length, buffer, kept);
      } else {
        window.region().copyTo(end - window.start(), length, buffer, kept);
      }
      end += length;
    }

    @Override
    void shrink(long position, int keptBytes) {
      if (buffer.capacity() > keptBytes && buffer.capacity() > 2 * readBytes.getAsInt()) {
        int rest = (int) (end - position);
        buffer = ByteBuffer.allocate(rest).put(0, buffer, (int) (position - origin), rest);
        origin = position;
      }
    }

    /** Moves the bytes from {@code position} on to the start of a buffer that is large enough. */
    private void makeRoom(long position, int wantedBytes) {
      boolean fits = buffer.capacity() >= wantedBytes;
      ByteBuffer target = fits ? buffer : ByteBuffer.allocate(roomy(wantedBytes));
      if (position > origin || !fits) {
        target.put(0, buffer, (int) (position - origin), (int) (end - position));
      }
      buffer = target;
      origin = position;
    }

    @Override
    void close() {
      if (ahead != null) {
        ahead.close();
      }
    }

    /** Doubles while reads grow, so that the buffer soon stops being replaced. */
    private int roomy(int bytes) {
      return Math.max(bytes, 2 * Math.min(buffer.capacity(), readBytes.getAsInt()));
    }
  }
}
