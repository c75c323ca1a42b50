package io.penstock.link.onesided;

import io.penstock.protocol.Words;
import io.penstock.protocol.control.ControlReply.Granted;
import io.penstock.protocol.control.ControlRequest.Seen;
import io.penstock.protocol.ring.Ack;
import io.penstock.protocol.ring.Frame;
import io.penstock.protocol.ring.RingLayout;
import io.penstock.rdma.ReadBuffer;
import io.penstock.rdma.RemoteRegion;
import io.penstock.rdma.TransportException;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/** The client's end of a ring: a stream of bytes out, and the broker's feedback in. */
final class RingWriter {
  private final ControlChannel control;
  private final int lease;
  private final RemoteRegion ring;
  private final ReadBuffer feedback;
  private final int capacityBytes;
  private final int agent;
  private final int agents;

  /** Where the ring's position 0 would be in the view of the feedback. */
  private int origin;

  private long head;
  private long tail;
  private boolean unflushed;
  private long batchesPut;
  private long batchesAnswered;

  // The transactional id that is named in the ring, but for its remaining bytes.
  private @Nullable String transactionalId;
  private @Nullable ByteBuffer unnamed;

  RingWriter(LinkSession session, Granted granted) {
    control = session.control();
    lease = granted.lease();
    ring = session.attach(granted, RingLayout.VERSION);
    feedback = session.endpoint().allocateReadBuffer(RingLayout.FEEDBACK_BYTES);
    capacityBytes = granted.lengthBytes() - RingLayout.DATA;
    refresh();
    long word = Words.get(feedback.view(), origin + RingLayout.AGENT);
    agent = Words.high(word);
    agents = Words.low(word);
    if (agent < 0 || agent >= agents || agents > RingLayout.MAX_AGENTS) {
      throw new TransportException(
          TransportException.Reason.MALFORMED, "the ring is for agent " + agent + " of " + agents);
    }
  }

  /** The broker's agent that reads this ring. */
  int agent() {
    return agent;
  }

  /** How many agents the broker has. */
  int agents() {
    return agents;
  }

  int capacityBytes() {
    return capacityBytes;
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

  /** Writes a frame's header, for which there is room. */
  void put(Frame frame) {
    put(frame.bytes(), 0, Frame.HEADER_BYTES);
    batchesPut += frame.isBatch() || frame.isEnd() ? 1 : 0;
  }

  /** Has the batches that follow belong to a transactional id. Returns false until it has room. */
  boolean name(String id, Frame frame) {
    if (!id.equals(transactionalId)) {
      transactionalId = id;
      unnamed = ByteBuffer.wrap(id.getBytes(StandardCharsets.UTF_8));
    }
    while (unnamed != null) {
      ByteBuffer rest = unnamed;
      int length = Math.min(rest.remaining(), Frame.MAX_ID_PART_BYTES);
      if (!hasRoom(Frame.HEADER_BYTES + length)) {
        return false;
      }
      frame.setIdPart(length, rest.position(), rest.limit());
      put(frame);
      if (length > 0) {
        put(rest, rest.position(), length);
      }
      publish();
      unnamed = rest.position(rest.position() + length).hasRemaining() ? rest : null;
    }
    return true;
  }

  boolean hasNamed(String id) {
    return id.equals(transactionalId) && unnamed == null;
  }

  boolean isNaming() {
    return unnamed != null;
  }

  int unansweredBatches() {
    return (int) (batchesPut - batchesAnswered);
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
      ring.ringDoorbell();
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

  /**
   * Takes the answer to the oldest unanswered batch, if it was there at the last {@link #refresh}.
   */
  boolean takeAck(Ack ack) {
    boolean found = readAck(batchesAnswered, ack);
    batchesAnswered += found ? 1 : 0;
    return found;
  }

  /**
   * How far the broker had come at the last {@link #refresh}.
   *
   * @param scratch if not null, answers that are there count as seen even though nobody took them
   */
  Seen seen(@Nullable Ack scratch) {
    long answers = batchesAnswered;
    while (scratch != null && answers < batchesPut && readAck(answers, scratch)) {
      answers++;
    }
    return new Seen(lease, head + answers);
  }

  /** Gives back a ring that was never written. */
  void release() {
    ring.close();
    feedback.close();
    control.release(lease);
    control.flushReleases();
  }

  private boolean readAck(long batchNumber, Ack ack) {
    return ack.readFrom(feedback.view(), origin + RingLayout.ackPosition(batchNumber), batchNumber);
  }
}
