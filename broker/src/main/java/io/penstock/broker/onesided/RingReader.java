package io.penstock.broker.onesided;

import io.penstock.broker.onesided.Assemblies.Assembly;
import io.penstock.protocol.Words;
import io.penstock.protocol.ring.Frame;
import io.penstock.protocol.ring.RingLayout;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Takes frames out of a ring. The client can change any byte at any time, so each is copied to the
 * broker's own memory before it is looked at, and is looked at only there.
 */
final class RingReader {
  /** A tail that is being written can be seen torn. One that stays so is garbage. */
  private static final long MAX_TORN_NS = TimeUnit.SECONDS.toNanos(1);

  private static final int FRAMES_PER_CYCLE = 16;

  /** The client has broken the ring's rules, so nothing more in it can be understood. */
  static final class GarbageException extends RuntimeException {
    GarbageException(String what) {
      super("its ring holds " + what, null, false, false);
    }
  }

  /** Takes the frames. Arguments are valid only during the call. */
  interface Handler {
    /** Whether a batch that is larger than the ring is worth assembling. If not, it is skipped. */
    boolean wants(Frame frame);

    /** Takes a frame, with its payload from index 0, or with null if it has none or was skipped. */
    void onFrame(Frame frame, @Nullable ByteBuffer payload);
  }

  private final ByteBuffer ring;
  private final int capacityBytes;
  private final Assembly assembly;
  private final Frame frame = new Frame();

  private long head;
  private long tail;
  private long tailWord = RingLayout.counter(0);
  private boolean torn;
  private long tornSinceNs;

  /** How much is still to come of a batch that is larger than the ring. */
  private int missingBytes;

  private boolean skipping;
  private boolean lacksMemory;

  RingReader(ByteBuffer ring, Assembly assembly) {
    this.ring = ring;
    this.assembly = assembly;
    capacityBytes = ring.capacity() - RingLayout.DATA;
    Words.put(ring, RingLayout.TAIL, tailWord);
    Words.put(ring, RingLayout.HEAD, tailWord);
  }

  /** The bytes consumed so far. */
  long head() {
    return head;
  }

  /** Whether {@link #read} would find nothing to do. */
  boolean isDrained() {
    return lacksMemory || (head == tail && Words.getAcquire(ring, RingLayout.TAIL) == tailWord);
  }

  /** Whether a large batch waits for its turn, which no doorbell will announce. */
  boolean lacksMemory() {
    return lacksMemory;
  }

  /**
   * Hands over a bounded number of frames, and returns how many steps it took.
   *
   * @param scratch at least as large as the ring
   */
  int read(Handler handler, ByteBuffer scratch, long nowNs) {
    readTail(nowNs);
    int steps = 0;
    for (long start = head; head < tail && steps < FRAMES_PER_CYCLE; steps++) {
      if (missingBytes == 0) {
        readFrame(handler, scratch);
      } else if (!assemble(handler)) {
        break;
      }
      if (head - start >= capacityBytes / 4) {
        return steps + 1;
      }
    }
    return steps;
  }

  private void readTail(long nowNs) {
    long word = Words.getAcquire(ring, RingLayout.TAIL);
    long count = word == tailWord ? tail : RingLayout.count(word, tail);
    if (count == RingLayout.INVALID) {
      tornSinceNs = torn ? tornSinceNs : nowNs;
      torn = true;
      if (nowNs - tornSinceNs > MAX_TORN_NS) {
        throw new GarbageException("a tail that is not one");
      }
      return;
    }
    if (count - head > capacityBytes) {
      throw new GarbageException("more than it has room for");
    }
    torn = false;
    tail = count;
    tailWord = word;
  }

  private void readFrame(Handler handler, ByteBuffer scratch) {
    take(frame.bytes(), 0, Frame.HEADER_BYTES);
    if (!frame.isValid()) {
      throw new GarbageException("a frame with a damaged header");
    }
    int length = frame.payloadBytes();
    if (length > capacityBytes - Frame.HEADER_BYTES) {
      missingBytes = length;
      skipping = !handler.wants(frame);
    } else if (length > 0) {
      take(scratch, 0, length);
      handler.onFrame(frame, scratch);
    } else {
      handler.onFrame(frame, null);
    }
  }

  /** False if the batch has to wait for memory. */
  private boolean assemble(Handler handler) {
    int length = (int) Math.min(missingBytes, tail - head);
    ByteBuffer batch = skipping ? null : assembly.claim(frame.payloadBytes());
    lacksMemory = batch == null && !skipping;
    if (lacksMemory) {
      return false;
    } else if (batch == null) {
      consume(length);
    } else {
      take(batch, frame.payloadBytes() - missingBytes, length);
      assembly.onReceived(length);
    }
    missingBytes -= length;
    if (missingBytes == 0) {
      handler.onFrame(frame, batch);
      assembly.release();
    }
    return true;
  }

  private void take(ByteBuffer target, int position, int length) {
    if (length > tail - head) {
      throw new GarbageException("part of a frame");
    }
    int index = (int) head & (capacityBytes - 1);
    int beforeWrap = Math.min(length, capacityBytes - index);
    target.put(position, ring, RingLayout.DATA + index, beforeWrap);
    if (beforeWrap < length) {
      target.put(position + beforeWrap, ring, RingLayout.DATA, length - beforeWrap);
    }
    consume(length);
  }

  private void consume(int length) {
    head += length;
    // Release: the client may overwrite these bytes as soon as it sees this, so copy first.
    Words.putRelease(ring, RingLayout.HEAD, RingLayout.counter(head));
  }
}
