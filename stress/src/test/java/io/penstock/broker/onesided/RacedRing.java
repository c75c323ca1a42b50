package io.penstock.broker.onesided;

import io.penstock.broker.network.ErrorCounts;
import io.penstock.link.onesided.ClientEnds;
import io.penstock.protocol.ring.RingLayout;
import io.penstock.rdma.Intake;
import io.penstock.rdma.MirrorSource;
import io.penstock.rdma.shm.SharedPage;
import java.nio.ByteBuffer;

/** Both real ends of a ring that holds one message and not two. Each is its number, repeated. */
final class RacedRing {
  static final int NONE = 0;
  static final int WHOLE = 1;
  static final int WRONG = -1;

  private static final int CAPACITY_BYTES = 256;
  private static final int MESSAGE_BYTES = 168;

  final SharedPage page = new SharedPage(RingLayout.DATA + CAPACITY_BYTES);
  final Intake intake = page.openIntake();
  final RingFeedback feedback =
      new RingFeedback(page.brokers(), MirrorSource.SHARED, new ErrorCounts());
  final RingReader reader = new RingReader(page.brokers(), feedback);
  final ClientEnds.OfRing client = new ClientEnds.OfRing(page.clients());

  private final ByteBuffer outgoing = ByteBuffer.allocate(MESSAGE_BYTES);
  private final ByteBuffer incoming = ByteBuffer.allocate(MESSAGE_BYTES);
  private long sent;
  private long received;

  /** The client sends the next message, if there is room. */
  boolean send() {
    for (int at = 0; at < MESSAGE_BYTES; at += Long.BYTES) {
      outgoing.putLong(at, sent + 1);
    }
    boolean room = client.offer(outgoing);
    sent += room ? 1 : 0;
    return room;
  }

  /** The broker takes the next message, if it is there. */
  int receive() {
    reader.setTail(intake.poll());
    if (reader.availableBytes() == 0) {
      return NONE;
    }
    reader.peek(0, incoming, 0, MESSAGE_BYTES);
    reader.consume(MESSAGE_BYTES);
    received++;
    for (int at = 0; at < MESSAGE_BYTES; at += Long.BYTES) {
      if (incoming.getLong(at) != received) {
        return WRONG;
      }
    }
    return WHOLE;
  }
}
