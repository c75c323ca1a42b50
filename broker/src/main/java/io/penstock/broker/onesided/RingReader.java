package io.penstock.broker.onesided;

import io.penstock.protocol.Words;
import io.penstock.protocol.ring.RingLayout;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;

/**
 * Takes bytes out of a ring. The client can change any of them at any time, so each is copied to
 * the broker's own memory before it is looked at, and is looked at only there.
 */
final class RingReader {
  /** A tail that is being written can be seen torn. One that stays so is garbage. */
  private static final long MAX_TORN_NS = TimeUnit.SECONDS.toNanos(1);

  /** The client has broken the ring's rules, so nothing more in it can be understood. */
  static final class GarbageException extends RuntimeException {
    GarbageException(String what) {
      super("its ring holds " + what, null, false, false);
    }
  }

  private final ByteBuffer ring;
  private final int capacityBytes;
  private long head;
  private long tail;
  private long tailWord = RingLayout.counter(0);
  private boolean torn;
  private long tornSinceNs;

  RingReader(ByteBuffer ring) {
    this.ring = ring;
    capacityBytes = ring.capacity() - RingLayout.DATA;
    Words.put(ring, RingLayout.TAIL, tailWord);
    Words.put(ring, RingLayout.HEAD, tailWord);
  }

  int capacityBytes() {
    return capacityBytes;
  }

  /** The bytes consumed so far. */
  long head() {
    return head;
  }

  /** The bytes that had been published at the last {@link #readTail}, and are not consumed. */
  int availableBytes() {
    return (int) (tail - head);
  }

  /** The word that the last {@link #readTail} understood. */
  long tailWord() {
    return tailWord;
  }

  /** Whether the client has published anything since its tail was this word. Any thread. */
  boolean hasMovedFrom(long word) {
    return Words.getAcquire(ring, RingLayout.TAIL) != word;
  }

  void readTail(long nowNs) {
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

  void require(int length) {
    if (length > availableBytes()) {
      throw new GarbageException("part of a frame");
    }
  }

  /** Copies bytes that begin {@code skip} after the head, and leaves them in the ring. */
  void peek(int skip, ByteBuffer target, int position, int length) {
    require(skip + length);
    int index = (int) (head + skip) & (capacityBytes - 1);
    int beforeWrap = Math.min(length, capacityBytes - index);
    target.put(position, ring, RingLayout.DATA + index, beforeWrap);
    if (beforeWrap < length) {
      target.put(position + beforeWrap, ring, RingLayout.DATA, length - beforeWrap);
    }
  }

  void consume(int length) {
    head += length;
    // Release: the client may overwrite these bytes as soon as it sees this, so copy first.
    Words.putRelease(ring, RingLayout.HEAD, RingLayout.counter(head));
  }
}
