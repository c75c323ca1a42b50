package io.penstock.link.onesided;

import io.penstock.link.ShareLink.Worker;
import io.penstock.protocol.control.ControlReply.Granted;
import io.penstock.protocol.control.ControlRequest.OpenDesk;
import io.penstock.protocol.control.ControlRequest.Seen;
import io.penstock.protocol.desk.DeskLayout;
import io.penstock.protocol.desk.Notice;
import io.penstock.protocol.desk.Order;
import io.penstock.protocol.ring.RingLayout;
import io.penstock.rdma.RemoteRegion;
import io.penstock.rdma.TransportException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.function.Consumer;
import org.apache.kafka.common.TopicIdPartition;
import org.jspecify.annotations.Nullable;

/**
 * A worker's desks at one broker, one for each agent that it has partitions at. An ask goes to all
 * of them, and is withdrawn from the others once one has dealt.
 */
final class Desks {
  private final LinkSession session;
  private final Requests requests;
  private final Worker worker;
  private final @Nullable Desk[] byAgent;
  private final List<Desk> all = new ArrayList<>();
  private final Notice notice = new Notice();
  private long asks;
  private int turn;

  /** Waits for the first desk, which says how many agents there are. */
  Desks(LinkSession session, Requests requests, Worker worker) {
    this.session = session;
    this.requests = requests;
    this.worker = worker;
    Granted granted = session.control().ask(request(0), Granted.class).join();
    RemoteRegion memory = session.attach(granted, DeskLayout.VERSION);
    long agents = memory.readLong(DeskLayout.AGENTS);
    if (agents < 1 || agents > RingLayout.MAX_AGENTS) {
      throw new TransportException(
          TransportException.Reason.MALFORMED, "the desk speaks of " + agents + " agents");
    }
    byAgent = new Desk[(int) agents];
    add(0).end = new DeskEnd(session, granted.lease(), memory);
  }

  /** The desk that serves a partition. It takes orders even before the broker has granted it. */
  Desk of(TopicIdPartition partition) {
    int agent = RingLayout.agentOf(partition.topicId(), partition.partition(), byAgent.length);
    Desk known = byAgent[agent];
    if (known != null) {
      return known;
    }
    Desk desk = add(agent);
    requests.ask(
        request(agent),
        Granted.class,
        granted ->
            desk.end =
                new DeskEnd(session, granted.lease(), session.attach(granted, DeskLayout.VERSION)),
        refusal -> {
          throw session.fail(refusal);
        });
    return desk;
  }

  /** Asks each desk that has partitions. An ask that still stands needs no order. */
  void ask(int records) {
    for (int i = 0; i < all.size(); i++) {
      Desk desk = all.get(i);
      if (desk.joined > 0 && desk.askedRecords != records) {
        desk.ask(records);
      }
    }
  }

  void withdraw() {
    for (int i = 0; i < all.size(); i++) {
      if (all.get(i).askedRecords > 0) {
        all.get(i).ask(0);
      }
    }
  }

  /** Whether a desk may still deal, or has dealt what has not been taken yet. */
  boolean hasOpenAsk() {
    for (int i = 0; i < all.size(); i++) {
      if (all.get(i).openAsk != 0) {
        return true;
      }
    }
    return false;
  }

  /**
   * Hands over the notices that have arrived, each desk's in order, and says whether one of them
   * has answered the ask.
   */
  boolean takeNotices(NoticeHandler handler) {
    boolean answered = false;
    // In turn, since a strict worker keeps only the first of the deals for one ask.
    for (int i = 0, first = turn; i < all.size(); i++) {
      int index = (first + i) % all.size();
      Desk desk = all.get(index);
      for (int left = DeskLayout.NOTICE_CAPACITY; left > 0 && desk.take(notice); left--) {
        if (notice.kind() != Notice.ASK_ENDED) {
          handler.onNotice(desk, notice);
        } else if (notice.askNumber() == desk.openAsk) {
          turn = answered || desk.askedRecords == 0 ? turn : index + 1;
          answered |= desk.askedRecords > 0;
          desk.openAsk = 0;
          desk.askedRecords = 0;
        }
      }
    }
    if (answered) {
      withdraw();
    }
    return answered;
  }

  /** Returns false if orders are left that only the broker's progress will make room for. */
  boolean flush() {
    boolean sent = true;
    for (int i = 0; i < all.size(); i++) {
      Desk desk = all.get(i);
      sent &= desk.end == null || desk.end.send(desk.unsent);
    }
    return sent;
  }

  boolean hasNotice() {
    return all.stream().anyMatch(desk -> desk.end != null && desk.end.hasNotice());
  }

  List<Seen> seen() {
    List<Seen> seen = new ArrayList<>();
    forEachEnd(end -> seen.add(end.seen()));
    return seen;
  }

  /** Throws if any desk {@link DeskEnd#isStuck}. */
  void requireProgress() {
    forEachEnd(
        end -> {
          if (end.isStuck()) {
            throw new TransportException(
                TransportException.Reason.FAILED, "the broker has stopped serving a desk");
          }
        });
  }

  private void forEachEnd(Consumer<DeskEnd> action) {
    for (Desk desk : all) {
      if (desk.end != null) {
        action.accept(desk.end);
      }
    }
  }

  private Desk add(int agent) {
    Desk desk = new Desk();
    byAgent[agent] = desk;
    all.add(desk);
    return desk;
  }

  private OpenDesk request(int agent) {
    return new OpenDesk(worker.groupId(), agent, worker.strictLimit());
  }

  interface NoticeHandler {
    /** The notice is valid only during the call. */
    void onNotice(Desk desk, Notice notice);
  }

  /** One agent's desk. */
  final class Desk {
    /** The ranges of a deal whose notice is still to come. */
    final List<DealtBatches.Run> runs = new ArrayList<>();

    /** How many of its places are to be dealt from. */
    int joined;

    private final Queue<Order> unsent = new ArrayDeque<>();
    private @Nullable DeskEnd end;

    /** The last ask's number until the broker has ended it, and then 0. */
    private long openAsk;

    /** What the open ask is for. It is 0 if there is none, or it is being withdrawn. */
    private int askedRecords;

    void order(Order order) {
      unsent.add(order);
    }

    private void ask(int records) {
      openAsk = ++asks;
      askedRecords = records;
      order(Order.ask(openAsk, records));
    }

    private boolean take(Notice into) {
      return end != null && end.take(into);
    }
  }
}
