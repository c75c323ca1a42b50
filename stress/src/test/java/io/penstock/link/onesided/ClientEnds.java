package io.penstock.link.onesided;

import io.penstock.link.Transport;
import io.penstock.protocol.control.ControlReply.Granted;
import io.penstock.protocol.control.Opaque;
import io.penstock.protocol.desk.Notice;
import io.penstock.protocol.desk.Order;
import io.penstock.protocol.ring.Ack;
import io.penstock.protocol.ring.RingLayout;
import io.penstock.rdma.RemoteRegion;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Queue;

/** Opens the client's end of a ring and of a desk to tests in the broker's package. */
public final class ClientEnds {
  /** On shared memory neither end needs a connection. */
  private static final LinkSession SESSION =
      new LinkSession(Transport.SHM, null, null, Runnable::run);

  private ClientEnds() {}

  /** A {@link RingWriter}. */
  public static final class OfRing {
    private final RingWriter writer;

    public OfRing(RemoteRegion ring) {
      writer =
          new RingWriter(SESSION, new Granted(0, RingLayout.VERSION, 0, Opaque.EMPTY), ring, 0);
    }

    /** Sends the bytes if there is room. */
    public boolean offer(ByteBuffer bytes) {
      if (!writer.hasRoom(bytes.limit())) {
        return false;
      }
      writer.put(bytes, 0, bytes.limit());
      writer.publish();
      return writer.flush();
    }

    public boolean takeAck(Ack ack) {
      return writer.takeAck(ack);
    }
  }

  /** A {@link DeskEnd}. */
  public static final class OfDesk {
    private final DeskEnd end;
    private final Queue<Order> orders = new ArrayDeque<>();

    public OfDesk(RemoteRegion desk) {
      end = new DeskEnd(SESSION, 0, desk);
    }

    public void send(Order order) {
      orders.add(order);
      end.send(orders);
    }

    public boolean take(Notice notice) {
      return end.take(notice);
    }
  }
}
