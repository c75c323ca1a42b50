package io.penstock.link.onesided;

import io.penstock.link.onesided.Windows.Window;
import io.penstock.protocol.record.Batch;
import io.penstock.rdma.ReadBuffer;
import java.nio.ByteBuffer;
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
   * @param next the window after it, if that has been granted
   * @param position the first byte that is still needed
   * @param neededBytes how many from there the caller is waiting for
   */
  abstract void fill(
      Window window, @Nullable Window next, long position, int neededBytes, long limit);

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
    void fill(Window window, @Nullable Window next, long position, int neededBytes, long limit) {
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
  static final class Copied extends SegmentBytes implements ReadPipeline.Receiver {
    /**
     * Small batches leave the ring several at a time. A larger one leaves alone, and never moves.
     */
    private static final int MIN_TAKE_BYTES = 8 << 10;

    private final ReadPipeline pipeline;
    private final ReadPipeline.Stream stream;
    private @Nullable Window window;
    private @Nullable Window next;
    private long limit;

    /** The first byte that is still needed, and how many from there will be. */
    private long first;

    private int neededBytes;

    /** Whether the application may be reading the buffer, whose bytes must then stay in place. */
    private boolean lent;

    Copied(ReadPipeline pipeline) {
      this.pipeline = pipeline;
      stream = pipeline.open(this);
    }

    @Override
    void restart(long position) {
      stream.drop();
      super.restart(position);
      window = null;
      next = null;
      keepFrom(position);
    }

    /** Says that the application is done with the bytes before a position. */
    void keepFrom(long position) {
      first = position;
      neededBytes = 0;
      lent = false;
    }

    /** Refills the pipeline, and leaves the buffer to the application until {@link #keepFrom}. */
    void handOver() {
      pipeline.postAhead();
      lent = true;
    }

    /** Has the bytes up to {@code limit} read in their turn, as far as these windows hold them. */
    void anticipate(Window window, @Nullable Window next, long limit) {
      aim(window, next, limit);
      if (aheadBytes() > 0) {
        stream.askForRoom();
      }
    }

    /** Leaves its share of the pipeline to others, until it is next asked to anticipate. */
    void rest() {
      stream.setBehind(false);
    }

    private void aim(Window window, @Nullable Window next, long limit) {
      this.window = window;
      this.next = next;
      this.limit = limit;
      stream.setBehind(end < limit);
    }

    @Override
    void fill(Window window, @Nullable Window next, long position, int neededBytes, long limit) {
      this.neededBytes = neededBytes;
      aim(window, next, limit);
      if (window.isCopy() && stream.pendingBytes() == 0) {
        int lengthBytes = (int) (Math.min(limit, window.end()) - end);
        int index = makeRoom(lengthBytes);
        window.grant().grant().copyTo((int) (end - window.start()), lengthBytes, buffer, index);
        end += lengthBytes;
        return;
      }
      long neededEnd = position + neededBytes;
      while (requestedEnd() < neededEnd && post(aheadBytes(), true)) {}
      stream.askForRoom();
      pipeline.postAhead(); // Before the wait, so that one round trip serves them all.
      if (end < neededEnd && stream.pendingBytes() > 0) {
        // With the next batch's prefix, which says how much to take next.
        stream.take((int) Math.max(MIN_TAKE_BYTES, neededEnd + Batch.PREFIX_BYTES - end));
      }
    }

    @Override
    public boolean postAhead() {
      for (long bytes; (bytes = aheadBytes()) > 0 && holder() != null; ) {
        if (!post(bytes, false)) {
          return false;
        }
      }
      return true;
    }

    private long requestedEnd() {
      return end + stream.pendingBytes();
    }

    /** How much more to ask for now. */
    private long aheadBytes() {
      long from = requestedEnd();
      long bytes = Math.min(limit, first + neededBytes + stream.shareBytes()) - from;
      boolean due =
          from < first + neededBytes || from + bytes == limit || bytes >= stream.worthwhileBytes();
      return due ? bytes : 0;
    }

    /** The registered window that holds the next byte to ask for. */
    private @Nullable Window holder() {
      long from = requestedEnd();
      Window holder = window != null && from < window.end() ? window : next;
      return holder != null && !holder.isCopy() && from >= holder.start() && from < holder.end()
          ? holder
          : null;
    }

    private boolean post(long bytes, boolean urgent) {
      Window holder = holder();
      long from = requestedEnd();
      return holder != null
          && stream.post(
              holder.region(), from - holder.start(), Math.min(bytes, holder.end() - from), urgent);
    }

    @Override
    public void receive(ByteBuffer ring, int index, int lengthBytes) {
      int at = makeRoom(lengthBytes);
      buffer.put(at, ring, index, lengthBytes);
      end += lengthBytes;
    }

    /** Returns the index for so many more bytes. */
    private int makeRoom(int lengthBytes) {
      int kept = (int) (end - first);
      int wanted = Math.max(kept + lengthBytes, neededBytes + Batch.PREFIX_BYTES);
      boolean fitsInPlace = first - origin + wanted <= buffer.capacity();
      if (!fitsInPlace && (lent || wanted > buffer.capacity())) {
        // Doubles while it is small, so that it soon stops being replaced.
        int doubled = 2 * Math.min(wanted, stream.shareBytes());
        moveTo(ByteBuffer.allocate(Math.max(wanted, doubled)));
      } else if (!lent && first > origin && (!fitsInPlace || kept <= Batch.PREFIX_BYTES)) {
        moveTo(buffer);
      }
      return (int) (end - origin);
    }

    private void moveTo(ByteBuffer target) {
      buffer = target.put(0, buffer, (int) (first - origin), (int) (end - first));
      origin = first;
    }

    @Override
    void shrink(long position, int keptBytes) {
      keepFrom(position);
      int usefulBytes = 2 * Math.max(stream.shareBytes(), (int) (end - position));
      if (buffer.capacity() > keptBytes && buffer.capacity() > usefulBytes) {
        moveTo(ByteBuffer.allocate((int) (end - position)));
      }
    }

    @Override
    void close() {
      stream.close();
    }
  }
}
