package io.penstock.link.onesided;

import io.penstock.protocol.Words;
import io.penstock.protocol.control.ControlReply.Granted;
import io.penstock.protocol.control.ControlRequest.Seen;
import io.penstock.protocol.ring.Ack;
import io.penstock.protocol.ring.Frame;
import io.penstock.protocol.ring.RingLayout;
import io.penstock.rdma.Mirror;
import io.penstock.rdma.Outlet;
import io.penstock.rdma.RemoteRegion;
import io.penstock.rdma.TransportException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/**
 * The client's end of a ring: a stream of bytes out, and the broker's feedback in. Both go by way
 * of local memory, so nothing here waits.
 */
final class RingWriter {
  private static final int MIN_BATCHES_TO_HALVE = 4;

  private final ControlChannel control;
  private final int lease;
  private final RemoteRegion ring;
  private final Outlet outlet;
  private final Mirror mirror;
  private final int capacityBytes;
  private final int agent;
  private final Ack probe = new Ack();

  private ByteBuffer feedback;
  private boolean released;
  private long head;
  private long tail;
  private long batchesPut;
  private long batchesAnswered;

  // The transactional id that is named in the ring, but for its remaining bytes.
  private @Nullable String transactionalId;
  private @Nullable ByteBuffer unnamed;

  RingWriter(LinkSession session, Granted granted, int agent) {
    this(session, granted, session.attach(granted, RingLayout.VERSION), agent);
  }

  /** For a grant that is already attached. */
  RingWriter(LinkSession session, Granted granted, RemoteRegion ring, int agent) {
    this.ring = ring;
    this.agent = agent;
    control = session.control();
    lease = granted.lease();
    capacityBytes = (int) ring.length() - RingLayout.DATA;
    outlet = ring.openOutlet(RingLayout.DATA);
    try {
      mirror = session.mirror(lease, ring, RingLayout.FEEDBACK, RingLayout.FEEDBACK_BYTES);
    } catch (TransportException e) {
      outlet.close();
      throw e;
    }
    feedback = mirror.view();
  }

  int lease() {
    return lease;
  }

  /** The broker's agent that reads this ring. */
  int agent() {
    return agent;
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
    outlet.write(tail, source, position, length);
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

  /** Whether the broker had anything left to do at the last {@link #refresh}. */
  boolean isBusy() {
    return head < tail || batchesAnswered < batchesPut;
  }

  /** Whether every byte is consumed and every answer taken. */
  boolean isDrained() {
    if (head < tail) {
      refresh();
    }
    return !isBusy();
  }

  /** Whether every byte is consumed and every answer is there, even if nobody has taken it. */
  boolean isAnswered() {
    refresh();
    return head == tail && answersThere() == batchesPut;
  }

  /** Whether bytes have left that the broker had not consumed at the last {@link #refresh}. */
  boolean hasUnconsumed() {
    return head < outlet.sent();
  }

  /** Whether the broker wants this borrowed ring back. */
  boolean isRecalled() {
    return Words.getAcquire(feedback, RingLayout.RECALLED - RingLayout.FEEDBACK) != 0;
  }

  void publish() {
    outlet.publish(tail);
  }

  /** As {@link Outlet#flush}. */
  boolean flush() {
    return outlet.flush();
  }

  /** Looks how far the broker has consumed. */
  void refresh() {
    long word = Words.getAcquire(feedback, RingLayout.HEAD - RingLayout.FEEDBACK);
    long count = RingLayout.count(word, head);
    if (count > head && count <= tail) {
      head = count;
      outlet.onConsumed(head);
    }
  }

  /** Takes the answer to the oldest unanswered batch, if it is there. */
  boolean takeAck(Ack ack) {
    boolean found = readAck(batchesAnswered, ack);
    batchesAnswered += found ? 1 : 0;
    return found;
  }

  /**
   * How far the broker had come at the last {@link #refresh}.
   *
   * @param untakenToo whether answers that are there count as seen even though nobody took them
   */
  Seen seen(boolean untakenToo) {
    return new Seen(lease, head + (untakenToo ? answersThere() : batchesAnswered));
  }

  private long answersThere() {
    long answers = batchesAnswered;
    while (answers < batchesPut && readAck(answers, probe)) {
      answers++;
    }
    return answers;
  }

  /**
   * The progress at which the broker has consumed half of what was sent to it. A wake-up is a round
   * trip on the control connection, so a writer that is far ahead sleeps until then, while the
   * other half keeps the broker busy.
   */
  Seen halfway(Seen seen) {
    return unansweredBatches() < MIN_BATCHES_TO_HALVE
        ? seen
        : new Seen(lease, seen.progress() + (outlet.sent() - head) / 2);
  }

  boolean isReleased() {
    return released;
  }

  /**
   * Gives back a ring that {@link #isAnswered}. Its answers can still be taken, since an
   * application may leave them for longer than the broker waits for a loan.
   */
  void release() {
    released = true;
    feedback = ByteBuffer.allocate(feedback.capacity()).put(0, feedback, 0, feedback.capacity());
    transactionalId = null;
    outlet.close();
    mirror.close();
    ring.close();
    control.release(lease);
    control.flushReleases();
  }

  private boolean readAck(long batchNumber, Ack ack) {
    int position = RingLayout.ackPosition(batchNumber) - RingLayout.FEEDBACK;
    return ack.readFrom(feedback, position, batchNumber);
  }
}
