package io.penstock.link.onesided;

import io.penstock.protocol.Words;
import io.penstock.protocol.control.ControlReply.Granted;
import io.penstock.protocol.ring.Ack;
import io.penstock.protocol.ring.RingLayout;
import io.penstock.rdma.Endpoint;
import io.penstock.rdma.ReadBuffer;
import io.penstock.rdma.RemoteRegion;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;

/** The client's end of a ring: a stream of bytes out, and the broker's feedback in. */
final class RingWriter {
  private final Endpoint endpoint;
  private final RemoteRegion ring;
  private final ReadBuffer feedback;
  private final int capacityBytes;

  /** Where the ring's position 0 would be in the view of the feedback. */
  private int origin;

  private long head;
  private long tail;
  private boolean unflushed;

  RingWriter(Session session, Granted granted) {
    endpoint = session.endpoint();
    ring = session.attach(granted, RingLayout.VERSION);
    feedback = endpoint.allocateReadBuffer(RingLayout.FEEDBACK_BYTES);
    capacityBytes = granted.lengthBytes() - RingLayout.DATA;
    refresh();
  }

  int capacityBytes() {
    return capacityBytes;
  }

  /** The bytes that the broker had consumed at the last {@link #refresh}. */
  long head() {
    return head;
  }

  /** The room as of the last {@link #refresh}. */
  int roomBytes() {
    return capacityBytes - (int) (tail - head);
  }

  /** Whether these bytes fit, looking afresh if they do not seem to. */
  boolean hasRoom(int bytes) {
    if (roomBytes() < bytes) {
      refresh();
    }
    return roomBytes() >= bytes;
  }

  /**
   * Writes bytes for which there is room. The broker does not see them until they are published.
   */
  void put(ByteBuffer source, int position, int length) {
    int index = (int) tail & (capacityBytes - 1);
    int beforeWrap = Math.min(length, capacityBytes - index);
    ring.write(RingLayout.DATA + index, source, position, beforeWrap);
    if (beforeWrap < length) {
      ring.write(RingLayout.DATA, source, position + beforeWrap, length - beforeWrap);
    }
    tail += length;
  }

  void publish() {
    ring.writeLong(RingLayout.TAIL, RingLayout.counter(tail));
    unflushed = true;
  }

  /** Makes sure that the broker will look at what was published. */
  void flush() {
    if (!unflushed) {
      return;
    }
    unflushed = false;
    // The broker sets its flag and then reads the tail. Were our read of the flag to pass our write
    // of the tail, each could miss the other, and the batch would lie there.
    VarHandle.fullFence();
    refresh();
    if (Words.get(feedback.view(), origin + RingLayout.SLEEPING) != 0) {
      endpoint.ringDoorbell();
    }
  }

  /** Reads the head, the flag and the acknowledgements, all at once. */
  void refresh() {
    origin =
        ring.read(RingLayout.FEEDBACK, RingLayout.FEEDBACK_BYTES, feedback, 0)
            - RingLayout.FEEDBACK;
    long count =
        RingLayout.count(Words.getAcquire(feedback.view(), origin + RingLayout.HEAD), head);
    if (count != RingLayout.INVALID && count <= tail) {
      head = count;
    }
  }

  /** Copies the answer to a batch, if it was there at the last {@link #refresh}. */
  boolean readAck(long batchNumber, Ack ack) {
    return ack.readFrom(feedback.view(), origin + RingLayout.ackPosition(batchNumber), batchNumber);
  }
}
