package io.penstock.broker.onesided;

import io.penstock.protocol.ring.RingLayout;
import java.nio.ByteBuffer;

/**
 * Takes bytes out of a ring. The client can change any of them at any time, so each is copied to
 * the broker's own memory before it is looked at, and is looked at only there.
 */
final class RingReader {
  /** The client has broken the ring's rules, so nothing more in it can be understood. */
  static final class GarbageException extends RuntimeException {
    GarbageException(String what) {
      super("its ring holds " + what, null, false, false);
    }
  }

  private final ByteBuffer ring;
  private final RingFeedback feedback;
  private final int capacityBytes;
  private long head;
  private long tail;

  RingReader(ByteBuffer ring, RingFeedback feedback) {
    this.ring = ring;
    this.feedback = feedback;
    capacityBytes = ring.capacity() - RingLayout.DATA;
  }

  int capacityBytes() {
    return capacityBytes;
  }

  /** The bytes consumed so far. */
  long head() {
    return head;
  }

  /** The bytes published so far, as last {@linkplain #setTail set}. */
  long tail() {
    return tail;
  }

  int availableBytes() {
    return (int) (tail - head);
  }

  /** Takes the client's word for how much it has published, if that can be true. */
  void setTail(long count) {
    if (count < tail) {
      throw new GarbageException("less than it did before");
    } else if (count - head > capacityBytes) {
      throw new GarbageException("more than it has room for");
    }
    tail = count;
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
    feedback.setHead(head);
  }
}
