package io.penstock.link.onesided;

import io.penstock.protocol.Words;
import io.penstock.protocol.control.ControlRequest.Seen;
import io.penstock.protocol.desk.DeskLayout;
import io.penstock.protocol.desk.Notice;
import io.penstock.protocol.desk.Order;
import io.penstock.protocol.desk.Slip;
import io.penstock.protocol.ring.RingLayout;
import io.penstock.rdma.Outlet;
import io.penstock.rdma.RemoteRegion;
import java.nio.ByteBuffer;
import java.util.Queue;

/**
 * The worker's end of one desk's memory: orders out, and notices in. Both go by way of local
 * memory, so nothing here waits.
 */
final class DeskEnd {
  private final int lease;
  private final Outlet outlet;
  private final ByteBuffer feedback;
  private final ByteBuffer slip = ByteBuffer.allocateDirect(Slip.BYTES);
  private final Notice peeked = new Notice();
  private long ordersPut;
  private long ordersTaken;
  private long noticesTaken;
  private long noticesReported;

  /** What had been taken, of both kinds, when {@link #isStuck} last found something overdue. */
  private long stuckAt = -1;

  DeskEnd(LinkSession session, int lease, RemoteRegion desk) {
    this.lease = lease;
    outlet = desk.openOutlet(DeskLayout.ORDERS);
    feedback = session.mirror(lease, desk, DeskLayout.FEEDBACK, DeskLayout.FEEDBACK_BYTES).view();
  }

  /** Sends the orders that there is room for, and says whether all have left. */
  boolean send(Queue<Order> orders) {
    // The broker is held up only by a full tray, so it needs to hear no sooner.
    if (noticesTaken - noticesReported >= DeskLayout.NOTICE_CAPACITY / 2) {
      noticesReported = noticesTaken;
      orders.add(Order.read(noticesTaken));
    }
    if (ordersTaken < ordersPut) {
      refresh();
    } else if (orders.isEmpty()) {
      return true;
    }
    long before = ordersPut;
    while (!orders.isEmpty() && ordersPut - ordersTaken < DeskLayout.ORDER_CAPACITY) {
      orders.remove().writeTo(slip, 0, ordersPut);
      outlet.write(ordersPut++ * Slip.BYTES, slip, 0, Slip.BYTES);
    }
    if (ordersPut > before) {
      outlet.publish(ordersPut * Slip.BYTES);
    }
    return outlet.flush() && orders.isEmpty();
  }

  /** Copies the next notice, if it has arrived. */
  boolean take(Notice notice) {
    boolean found = read(notice);
    noticesTaken += found ? 1 : 0;
    return found;
  }

  boolean hasNotice() {
    return read(peeked);
  }

  Seen seen() {
    return new Seen(lease, noticesTaken);
  }

  /**
   * Whether an order has gone untaken, or a notice been unreadable, ever since the last call. A
   * stray write can cause either while the broker notices nothing.
   */
  boolean isStuck() {
    refresh();
    long posted = Words.getAcquire(feedback, DeskLayout.NOTICES_POSTED);
    boolean lostNotice =
        ordersTaken > 0 && posted != RingLayout.counter(noticesTaken) && !hasNotice();
    long before = stuckAt;
    stuckAt = ordersTaken < ordersPut || lostNotice ? ordersTaken + noticesTaken : -1;
    return stuckAt >= 0 && stuckAt == before;
  }

  private boolean read(Notice notice) {
    return notice.readFrom(feedback, DeskLayout.noticePosition(noticesTaken), noticesTaken);
  }

  private void refresh() {
    long count = RingLayout.count(Words.getAcquire(feedback, DeskLayout.ORDERS_TAKEN), ordersTaken);
    if (count > ordersTaken && count <= ordersPut) {
      ordersTaken = count;
      outlet.onConsumed(count * Slip.BYTES);
    }
  }
}
