package io.penstock.link.onesided;

import io.penstock.link.onesided.Windows.Window;
import io.penstock.protocol.control.ControlReply;
import io.penstock.protocol.record.Batch;
import io.penstock.protocol.status.StatusEntry;
import io.penstock.protocol.status.StatusEntry.Mark;
import java.nio.ByteBuffer;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.jspecify.annotations.Nullable;

/** Steps through a log batch by batch, across windows and segments, up to a mark. */
final class LogWalk {
  private final Windows windows;
  private final SegmentBytes bytes;

  /** The same object on rdma, where bytes are fetched ahead. */
  private final SegmentBytes.@Nullable Copied copied;

  private final Mark mark;
  private final @Nullable CommittedView committed;

  private boolean located;
  private long nextOffset;
  private long segmentBaseOffset;
  private long position;
  private int sizeBytes;

  /** How far the segment is known to be readable. */
  private long limit;

  private long sealedEnd;
  private long nextSegmentBaseOffset;
  private long gapsBelowOffset;
  private boolean mayFollowGap;

  LogWalk(
      Windows windows,
      SegmentBytes bytes,
      Mark mark,
      @Nullable CommittedView committed,
      long offset) {
    this.committed = committed;
    this.windows = windows;
    this.bytes = bytes;
    copied = bytes instanceof SegmentBytes.Copied fetched ? fetched : null;
    this.mark = mark;
    nextOffset = offset;
  }

  /** Moves to the next batch, if {@code status} allows it and its bytes have been granted. */
  boolean next(StatusEntry status) {
    position += sizeBytes;
    sizeBytes = 0;
    if (copied != null) {
      copied.keepFrom(position);
    }
    // A partition that stays quiet needs no window, and so no mapping and no pinned memory.
    if (!located && !windows.isAsking() && status.offset(mark) != nextOffset) {
      relocate();
    }
    // A status older than the grant describes other files; a newer one voids the grant.
    if (!located || status.generation() < windows.generation()) {
      return false;
    }
    if (status.generation() > windows.generation()) {
      relocate();
      return false;
    }
    if (!findReadable(status) || !fetch(Batch.PREFIX_BYTES)) {
      return false;
    }
    int size = Batch.sizeBytes(bytes.buffer, index());
    if (size < Batch.HEADER_BYTES || size > limit - position) {
      throw damaged();
    }
    if (!fetch(size) || (committed != null && !committed.admits(status, bytes.buffer, index()))) {
      return false;
    }
    sizeBytes = size;
    mayFollowGap = nextOffset < gapsBelowOffset;
    nextOffset = Batch.nextOffset(bytes.buffer, index());
    if (copied != null) {
      anticipate(status);
      copied.handOver();
    }
    return true;
  }

  /** Asks for the windows and the bytes that are to come. It leaves the current batch valid. */
  void anticipate(StatusEntry status) {
    if (copied == null || !located || status.generation() != windows.generation()) {
      return;
    }
    Window window = windows.reached(segmentBaseOffset, bytes.end);
    if (window != null) {
      learn(window.grant());
      updateLimit(status);
      leaseAfter(window);
      copied.anticipate(window, windows.ahead(segmentBaseOffset), limit);
    }
  }

  /** Fetches nothing more until the next call of {@link #next} or {@link #anticipate}. */
  void rest() {
    if (copied != null) {
      copied.rest();
    }
  }

  /** Leaves the current batch, and a buffer of over {@code keptBytes} that was made for it. */
  void release(int keptBytes) {
    if (located) {
      bytes.shrink(position + sizeBytes, keptBytes);
    }
  }

  /** The offset after the current batch. */
  long nextOffset() {
    return nextOffset;
  }

  ByteBuffer buffer() {
    return bytes.buffer;
  }

  /** Where the current batch starts in the buffer. */
  int index() {
    return (int) (position - bytes.origin);
  }

  int sizeBytes() {
    return sizeBytes;
  }

  boolean mayFollowGap() {
    return mayFollowGap;
  }

  boolean isAborted() {
    return committed != null && committed.isAborted();
  }

  void close() {
    bytes.close();
    windows.drop();
  }

  /** Whether a batch starts at the position, once that has moved on from a finished segment. */
  private boolean findReadable(StatusEntry status) {
    long markSegment = status.segmentBaseOffset(mark);
    if (markSegment > segmentBaseOffset && position == sealedEnd && nextSegmentBaseOffset >= 0) {
      enter(nextSegmentBaseOffset, 0);
    }
    updateLimit(status);
    if (markSegment > segmentBaseOffset && position >= limit && !windows.isAsking()) {
      // The segment rolled after it was granted, and only the broker knows where it ended.
      relocate();
      return false;
    }
    return position < limit;
  }

  private void updateLimit(StatusEntry status) {
    long markSegment = status.segmentBaseOffset(mark);
    if (markSegment == segmentBaseOffset) {
      limit = status.position(mark);
    } else if (markSegment > segmentBaseOffset) {
      Window prefetched = windows.ahead(segmentBaseOffset);
      if (prefetched != null) {
        learn(prefetched.grant());
      }
      limit = Math.max(limit, sealedEnd);
    }
  }

  /** Whether that many bytes from the position are at hand, after getting what can be had. */
  private boolean fetch(int neededBytes) {
    if (neededBytes > limit - position) {
      throw damaged();
    }
    while (bytes.end - position < neededBytes) {
      Window window = windows.at(segmentBaseOffset, bytes.end);
      if (window == null) {
        return false;
      }
      learn(window.grant());
      leaseAfter(window);
      bytes.fill(window, windows.ahead(segmentBaseOffset), position, neededBytes, limit);
    }
    return true;
  }

  private void leaseAfter(Window window) {
    if (window.end() < limit) {
      windows.prefetch(segmentBaseOffset, window.end());
    } else if (limit == sealedEnd) {
      if (nextSegmentBaseOffset >= 0) {
        windows.prefetch(nextSegmentBaseOffset, 0);
      }
    } else if (copied != null && !window.isCopy() && isFilling(window)) {
      windows.prefetch(segmentBaseOffset, window.end());
    }
  }

  /** A log that has written a quarter of its last window will soon need another. */
  private boolean isFilling(Window window) {
    return limit - window.start() >= window.grant().lengthBytes() / 4;
  }

  private void relocate() {
    located = false;
    bytes.restart(0);
    windows.locate(
        nextOffset,
        grant -> {
          located = true;
          enter(grant.segmentBaseOffset(), grant.position());
          learn(grant);
        });
  }

  private void enter(long segmentBaseOffset, long position) {
    this.segmentBaseOffset = segmentBaseOffset;
    this.position = position;
    limit = 0;
    sealedEnd = -1;
    nextSegmentBaseOffset = -1;
    bytes.restart(position);
  }

  private void learn(ControlReply.Window grant) {
    sealedEnd = Math.max(sealedEnd, grant.sealedEnd());
    nextSegmentBaseOffset = Math.max(nextSegmentBaseOffset, grant.nextSegmentBaseOffset());
    gapsBelowOffset = grant.gapsBelowOffset();
  }

  private CorruptRecordException damaged() {
    return new CorruptRecordException(
        "The batch at offset %d (position %d of segment %d) has an impossible length"
            .formatted(nextOffset, position, segmentBaseOffset));
  }
}
