package io.penstock.link.onesided;

import io.penstock.link.Destination;
import io.penstock.link.Transport;
import io.penstock.link.WriteLink;
import io.penstock.protocol.control.ControlReply.Granted;
import io.penstock.protocol.control.ControlRequest.OpenRing;
import io.penstock.protocol.control.ControlRequest.Seen;
import io.penstock.protocol.record.RecordRules;
import io.penstock.protocol.ring.Ack;
import io.penstock.protocol.ring.Frame;
import io.penstock.protocol.ring.RingLayout;
import io.penstock.rdma.TransportException;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes batches into a ring in the broker's memory, and reads their acknowledgements from it. */
final class OneSidedWriteLink implements WriteLink {
  private final Session session;
  private final int lease;
  private final RingWriter ring;
  private final Frame frame = new Frame();
  private final Ack ack = new Ack();

  private long offered;
  private long answered;

  /** A batch larger than the ring, of which the bytes from {@link #streamed} on are still to go. */
  private @Nullable ByteBuffer streaming;

  private int streamed;

  private OneSidedWriteLink(Session session, Granted granted) {
    this.session = session;
    this.lease = granted.lease();
    this.ring = new RingWriter(session, granted);
  }

  static OneSidedWriteLink open(Session session) {
    var asLargeAsAllowed = new OpenRing(Integer.MAX_VALUE);
    return new OneSidedWriteLink(
        session, session.control().ask(asLargeAsAllowed, Granted.class).join());
  }

  @Override
  public Transport transport() {
    return session.transport();
  }

  @Override
  public boolean offer(Destination destination, ByteBuffer batch, int sizeBytes) {
    session.enter();
    try {
      boolean fits = sizeBytes <= ring.capacityBytes() - Frame.HEADER_BYTES;
      if (streaming != null
          || offered - answered == RingLayout.MAX_IN_FLIGHT
          || !ring.hasRoom(Frame.HEADER_BYTES + (fits ? sizeBytes : 0))) {
        return false;
      }
      frame.setPartition(
          destination.topicId(), destination.partition().partition(), destination.leaderEpoch());
      frame.setBatch(sizeBytes, destination.acks());
      ring.put(frame.bytes(), 0, Frame.HEADER_BYTES);
      offered++;
      streamed = 0;
      stream(batch);
      return true;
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
      ring.flush();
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
      if (answered == offered) {
        return 0;
      }
      ring.refresh();
      if (streaming != null && ring.roomBytes() > 0) {
        stream(streaming);
        ring.flush();
      }
      int count = 0;
      for (; answered < offered && ring.readAck(answered, ack); count++) {
        answered++;
        RecordRules broken = ack.brokenRules();
        if (broken == null) {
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
    session.control().onWake(wakeup);
    if (!session.tryEnter()) {
      return false;
    }
    try {
      if (streaming != null && ring.roomBytes() > 0) {
        return false;
      }
      if (answered < offered) {
        session.control().await(List.of(new Seen(lease, ring.head() + answered)));
      }
      return true;
    } finally {
      session.leave();
    }
  }

  @Override
  public void close() {
    session.close();
  }

  /** Publishes as much of the current frame's batch as there is room for: usually all. */
  private void stream(ByteBuffer batch) {
    int length = Math.min(frame.payloadBytes() - streamed, ring.roomBytes());
    if (length > 0) {
      ring.put(batch, streamed, length);
    }
    ring.publish();
    streamed += length;
    streaming = streamed < frame.payloadBytes() ? batch : null;
  }
}
