package io.penstock.link.onesided;

import io.penstock.link.Destination;
import io.penstock.link.Transport;
import io.penstock.link.WriteLink;
import io.penstock.link.wire.ErrorCodes;
import io.penstock.link.wire.SessionApis.ProducerId;
import io.penstock.link.wire.TransactionCalls;
import io.penstock.protocol.control.ControlReply.Granted;
import io.penstock.protocol.control.ControlRequest.OpenRing;
import io.penstock.protocol.control.ControlRequest.Seen;
import io.penstock.protocol.control.PassedOver;
import io.penstock.protocol.record.RecordRules;
import io.penstock.protocol.ring.Ack;
import io.penstock.protocol.ring.Frame;
import io.penstock.protocol.ring.RingLayout;
import io.penstock.rdma.TransportException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.NetworkException;
import org.jspecify.annotations.Nullable;

/** Writes batches into rings in the broker's memory, and polls for their acknowledgements. */
final class OneSidedWriteLink implements WriteLink {
  private record End(TransactionCalls transaction, CompletableFuture<ProducerId> answer) {}

  private final LinkSession session;
  private final Rings rings;
  private final Frame frame = new Frame();
  private final Ack ack = new Ack();

  /** The ring of each unanswered batch, oldest first. */
  private final ArrayDeque<RingWriter> unanswered = new ArrayDeque<>();

  /**
   * The last batch, if it is larger than its ring and the bytes from {@link #streamed} on are still
   * to go.
   */
  private @Nullable ByteBuffer streaming;

  private int streamed;
  private @Nullable RingWriter lastWritten;

  /** The end of a transaction, while it is the oldest of the unanswered. */
  private @Nullable End end;

  private OneSidedWriteLink(LinkSession session, Granted granted) {
    this.session = session;
    rings = new Rings(session, ringBytes(session), granted);
  }

  static OneSidedWriteLink open(LinkSession session) {
    return new OneSidedWriteLink(
        session, session.control().ask(new OpenRing(ringBytes(session)), Granted.class).join());
  }

  /** A ring on shm pins nothing, and so is as large as the broker allows. */
  private static int ringBytes(LinkSession session) {
    return session.transport() == Transport.RDMA ? RingLayout.SMALL_BYTES : Integer.MAX_VALUE;
  }

  @Override
  public Transport transport() {
    return session.transport();
  }

  @Override
  public void explain(List<PassedOver> faster) {
    session.explain(faster);
  }

  @Override
  public boolean offer(Destination destination, ByteBuffer batch, int sizeBytes) {
    session.enter();
    try {
      AgentRing way = rings.of(destination.topicId(), destination.partition().partition());
      RingWriter ring =
          way == null || streaming != null ? null : way.ringFor(Frame.HEADER_BYTES + sizeBytes);
      if (ring == null) {
        return false;
      }
      Destination.Transactional transactional = destination.transactional();
      if (transactional != null && !ring.name(transactional.id(), frame)) {
        return false;
      }
      boolean fits = sizeBytes <= ring.capacityBytes() - Frame.HEADER_BYTES;
      if (ring.unansweredBatches() == RingLayout.MAX_IN_FLIGHT
          || !ring.hasRoom(Frame.HEADER_BYTES + (fits ? sizeBytes : 0))) {
        return false;
      }
      frame.setPartition(
          destination.topicId(), destination.partition().partition(), destination.leaderEpoch());
      frame.setBatch(
          sizeBytes, destination.acks(), transactional != null && transactional.addsPartition());
      ring.put(frame);
      unanswered.add(ring);
      lastWritten = ring;
      streamed = 0;
      stream(ring, batch);
      return true;
    } catch (TransportException e) {
      throw session.broken(e);
    } finally {
      session.leave();
    }
  }

  @Override
  public @Nullable CompletableFuture<ProducerId> endTransaction(
      TransactionCalls transaction, boolean commit) {
    RingWriter ring = lastWritten;
    if (ring == null || !unanswered.isEmpty() || !transaction.epochEach()) {
      return null;
    }
    session.enter();
    try {
      if (!ring.hasNamed(transaction.transactionalId()) || !ring.hasRoom(Frame.HEADER_BYTES)) {
        return null;
      }
      frame.setEnd(transaction.producer().id(), transaction.producer().epoch(), commit);
      ring.put(frame);
      ring.publish();
      ring.flush();
      unanswered.add(ring);
      end = new End(transaction, new CompletableFuture<>());
      return end.answer();
    } catch (TransportException e) {
      throw session.broken(e);
    } finally {
      session.leave();
    }
  }

  @Override
  public void flush() {
    session.enter();
    try {
      rings.flush();
    } catch (TransportException e) {
      throw session.broken(e);
    } finally {
      session.leave();
    }
  }

  @Override
  public int poll(AckHandler handler) {
    session.enter();
    try {
      rings.refreshAndFlush();
      if (streaming != null && canStream()) {
        stream(unanswered.getLast(), streaming);
        rings.flush();
      }
      int count = 0;
      for (; !unanswered.isEmpty() && unanswered.getFirst().takeAck(ack); count++) {
        unanswered.removeFirst();
        RecordRules broken = ack.brokenRules();
        if (end != null) {
          onEnded(end);
        } else if (broken == null) {
          handler.onAck(ack.errorCode(), ack.baseOffset(), ack.appendTimeMs());
        } else {
          handler.onRefusal(ack.errorCode(), "", batch -> broken.faultsOf(batch, 0));
        }
      }
      return count;
    } catch (TransportException e) {
      throw session.broken(e);
    } finally {
      session.leave();
    }
  }

  @Override
  public boolean armWakeup(Runnable wakeup) {
    return armWakeup(wakeup, false);
  }

  @Override
  public boolean armWakeup(Runnable wakeup, boolean hasBacklog) {
    session.control().onWake(wakeup);
    if (!session.tryEnter()) {
      return false;
    }
    try {
      if (rings.takeAnswers() || (streaming != null && canStream())) {
        return false;
      } else if (!unanswered.isEmpty() && unanswered.getFirst().isReleased()) {
        return false; // Its answers are there, and the broker will say no more of it.
      }
      // What is still held back after this waits for a busy ring, and all of those are watched.
      rings.flush();
      List<Seen> seen = new ArrayList<>();
      for (RingWriter ring : rings.all()) {
        if (ring.isBusy()) {
          // An answer that waits for its turn behind another ring's is no reason to wake.
          Seen now = ring.seen(!ring.equals(unanswered.peekFirst()));
          seen.add(hasBacklog && transport() == Transport.RDMA ? ring.halfway(now) : now);
        }
        if (ring.isNaming() && ring.unansweredBatches() == 0) {
          return false; // An id longer than the ring: no answer will say that there is room.
        }
      }
      session.control().await(seen);
      return true;
    } catch (TransportException e) {
      throw session.broken(e);
    } finally {
      session.leave();
    }
  }

  @Override
  public void close() {
    session.close();
    if (end != null) {
      end.answer().completeExceptionally(new NetworkException("The link to the coordinator ended"));
    }
  }

  private void onEnded(End answered) {
    end = null;
    if (ack.errorCode() == ErrorCodes.NONE) {
      answered.answer().complete(new ProducerId(ack.baseOffset(), (short) ack.appendTimeMs()));
    } else {
      answered.answer().completeExceptionally(answered.transaction().refusal(ack.errorCode()));
    }
  }

  private boolean canStream() {
    return unanswered.getLast().roomBytes() > 0;
  }

  /** Publishes as much of the current frame's batch as there is room for: usually all. */
  private void stream(RingWriter ring, ByteBuffer batch) {
    int length = Math.min(frame.payloadBytes() - streamed, ring.roomBytes());
    if (length > 0) {
      ring.put(batch, streamed, length);
    }
    ring.publish();
    streamed += length;
    streaming = streamed < frame.payloadBytes() ? batch : null;
  }
}
