package io.penstock.broker.onesided;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.penstock.link.onesided.ClientEnds;
import io.penstock.protocol.desk.DeskLayout;
import io.penstock.protocol.desk.Notice;
import io.penstock.protocol.desk.Order;
import io.penstock.rdma.MirrorSource;
import io.penstock.rdma.shm.SharedPage;
import io.penstock.stress.Pool;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.III_Result;

/**
 * A worker sends an order and looks for a notice, while the broker posts a notice and looks for an
 * order. An order that is announced too early would cost the worker its desk, by an exception.
 */
@JCStressTest
@Outcome(id = "[01], [01], 1", expect = ACCEPTABLE, desc = "Each arrived once and whole")
@Outcome(expect = FORBIDDEN, desc = "Torn, doubled or lost")
@State
public class DeskOrdering {
  private static final Pool<Ends> DESKS = new Pool<>(Ends::new);

  private static final class Ends {
    final SharedPage page = new SharedPage(DeskLayout.BYTES);
    final DeskTrays trays = new DeskTrays(page.brokers(), page.openIntake(), MirrorSource.SHARED);
    final ClientEnds.OfDesk worker = new ClientEnds.OfDesk(page.clients());
    long races;
  }

  private final Ends desk = DESKS.take();
  private final long offset = ++desk.races;

  @Actor
  public void worker(III_Result result) {
    desk.worker.send(Order.run(offset, offset + 1, (byte) 1));
    result.r1 = takeNotices();
  }

  @Actor
  public void broker(III_Result result) {
    desk.trays.post(Notice.deal(0, 0, offset, offset + 1));
    desk.trays.publish();
    result.r2 = takeOrders();
  }

  @Arbiter
  public void afterwards(III_Result result) {
    result.r3 = result.r1 + takeNotices() == 1 && result.r2 + takeOrders() == 1 ? 1 : 0;
    DESKS.giveBack(desk);
  }

  /** Each of these counts 1 for the right slip, and 100 for any other. */
  private int takeNotices() {
    int score = 0;
    for (var notice = new Notice(); desk.worker.take(notice); ) {
      score += notice.generation() == offset && notice.segmentBaseOffset() == offset + 1 ? 1 : 100;
    }
    return score;
  }

  private int takeOrders() {
    int score = 0;
    for (var order = new Order(); desk.trays.take(order); ) {
      if (order.kind() == Order.READ) {
        desk.trays.onRead(order.notices());
      } else {
        score += order.firstOffset() == offset && order.lastOffset() == offset + 1 ? 1 : 100;
      }
    }
    return score;
  }
}
