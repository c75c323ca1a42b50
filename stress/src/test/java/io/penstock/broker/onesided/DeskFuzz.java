package io.penstock.broker.onesided;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.partition.DataAgent;
import io.penstock.broker.share.Answers;
import io.penstock.broker.share.Seat;
import io.penstock.broker.share.Worker;
import io.penstock.protocol.Words;
import io.penstock.protocol.desk.DeskLayout;
import io.penstock.protocol.desk.Notice;
import io.penstock.protocol.desk.Order;
import io.penstock.protocol.desk.Slip;
import io.penstock.rdma.MirrorSource;
import io.penstock.stress.FuzzTarget;
import io.penstock.stress.Inputs;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.UnknownTopicIdException;

/**
 * A stream of orders at a real desk, whose seats have nothing to deal. The broker must confirm each
 * answer once and in order, or hang up with a reason. Either way it leaves every seat.
 */
final class DeskFuzz implements FuzzTarget {
  private final DataAgent agent = DataAgent.start(0, Duration.ZERO);
  private final ByteBuffer memory = ByteBuffer.allocateDirect(DeskLayout.BYTES);
  private int seatsTaken;

  @Override
  public List<byte[]> seeds() {
    List<Order> orders =
        List.of(
            Order.join(0, Uuid.ONE_UUID, 0),
            Order.join(1, Uuid.ONE_UUID, -1),
            Order.ask(1, 10),
            Order.run(0, 4, (byte) 1),
            Order.run(5, 9, Order.UNSEEN),
            Order.answer(0, 1),
            Order.pause(0),
            Order.ask(2, 0),
            Order.read(2));
    ByteBuffer stream = ByteBuffer.allocate(orders.size() * Slip.BYTES);
    for (int number = 0; number < orders.size(); number++) {
      orders.get(number).writeTo(stream, number * Slip.BYTES, number);
    }
    return List.of(stream.array());
  }

  @Override
  public boolean accepts(byte[] input) {
    memory.put(0, new byte[DeskLayout.BYTES]);
    var peer = new FuzzedPeer();
    var trays = new DeskTrays(memory, peer, MirrorSource.SHARED);
    var desk = new Desk(agent, trays, this::seat, false, FuzzedPeer.UNLIMITED, peer.connection);
    List<Long> tickets = new ArrayList<>();
    List<Long> confirmed = new ArrayList<>();
    var order = new Order();
    var notice = new Notice();
    ByteBuffer feedback = DeskTrays.feedbackOf(memory);
    long notices = 0;
    for (int number = 0; number < input.length / Slip.BYTES && peer.complaint == null; number++) {
      int at = DeskLayout.orderPosition(number);
      memory.put(at, input, number * Slip.BYTES, Slip.BYTES);
      Words.put(
          memory, at, Inputs.mix(Words.mix(Words.SEED, number), memory, at + 8, at + Slip.BYTES));
      if (order.readFrom(memory, at, number) && order.kind() == Order.ANSWER) {
        tickets.add(order.ticket());
      }
      peer.publishedBytes = (number + 1L) * Slip.BYTES;
      while (desk.doWork(0) > 0) {}
      for (; notice.readFrom(feedback, DeskLayout.noticePosition(notices), notices); notices++) {
        if (notice.kind() == Notice.CONFIRMED) {
          confirmed.add(notice.ticket());
        }
      }
    }
    boolean backlog = trays.hasBacklog();
    desk.close();
    assertThat(seatsTaken).isZero();
    if (peer.complaint != null) {
      assertThat(peer.complaint).startsWith("its desk holds ");
      return false;
    }
    assertThat(confirmed).isEqualTo(backlog ? tickets.subList(0, confirmed.size()) : tickets);
    return true;
  }

  private Seat seat(Uuid unusedTopicId, int partition, Worker worker) {
    if (partition < 0) {
      throw new UnknownTopicIdException("No such partition");
    }
    seatsTaken++;
    return new Seat() {
      @Override
      public void ask() {
        assertThat(worker.room()).isNotNegative();
      }

      @Override
      public void answer(Answers answers, long ticket) {
        worker.onConfirmed(ticket, null);
      }

      @Override
      public void leave() {
        seatsTaken--;
      }
    };
  }
}
