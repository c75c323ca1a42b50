package io.penstock.broker.onesided;

import io.penstock.broker.network.Connection;
import io.penstock.broker.onesided.DeskTrays.RubbishException;
import io.penstock.broker.partition.DataAgent;
import io.penstock.broker.partition.Duty;
import io.penstock.broker.quota.Alarm;
import io.penstock.broker.quota.Allowance;
import io.penstock.broker.share.Answers;
import io.penstock.broker.share.Deal;
import io.penstock.broker.share.Seat;
import io.penstock.broker.share.Verdict;
import io.penstock.broker.share.Worker;
import io.penstock.protocol.desk.DeskLayout;
import io.penstock.protocol.desk.Notice;
import io.penstock.protocol.desk.Order;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.agrona.collections.Int2ObjectHashMap;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Serves one worker's orders for the partitions of one agent. The locks are its seats', so all that
 * an order can do is ask for records and answer for those that the worker holds. An idle desk is
 * not polled, even while its ask stands. Its agent only, unless a method says otherwise.
 */
final class Desk extends Duty {
  private static final Logger LOG = LoggerFactory.getLogger(Desk.class);

  private static final int ORDERS_PER_CYCLE = 64;
  private static final int MAX_RUNS_PER_DEAL = 64;
  private static final int MAX_RUNS_PER_ANSWER = 1 << 16;

  /** What one ask may be dealt, beyond its first batch. The worker copies that much. */
  private static final int MAX_BYTES_PER_ASK = 1 << 20;

  /** Further orders wait, and so the worker, while this many answers await replication. */
  private static final int MAX_UNCONFIRMED = 4096;

  /** About as long as a worker goes on looking at its tray after it has asked. */
  private static final long AWAKE_NS = TimeUnit.MICROSECONDS.toNanos(200);

  /** Seats the worker at a partition, or throws the {@link ApiException} that refuses it. */
  interface Usher {
    Seat seat(Uuid topicId, int partition, Worker worker);
  }

  private final DataAgent agent;
  private final DeskTrays trays;
  private final Usher usher;
  private final boolean limitsRecords;
  private final Allowance allowance;
  private final Alarm alarm;
  private final Connection connection;
  private final Order order = new Order();
  private final Answers runs = new Answers();
  private final Int2ObjectHashMap<Place> places = new Int2ObjectHashMap<>();

  /** The places that let a turn go by, and get no other until they ask. */
  private final ArrayDeque<Place> passed = new ArrayDeque<>();

  /** Keeps all who would wake the desk to one task in the agent's queue. */
  private final AtomicBoolean waking = new AtomicBoolean();

  // The open ask, and what is left of it.
  private long askNumber;
  private long askedNs;
  private int roomRecords;
  private int roomBytes = MAX_BYTES_PER_ASK;

  /** While set, a deal does not end the ask, since further places are about to add to it. */
  private boolean gathering;

  /** Whether a wait for the quota has ended, so that the open ask is to be offered again. */
  private boolean rested;

  private int unconfirmed;
  private boolean closed;

  Desk(
      DataAgent agent,
      DeskTrays trays,
      Usher usher,
      boolean limitsRecords,
      Allowance allowance,
      Connection connection) {
    this.agent = agent;
    this.trays = trays;
    this.usher = usher;
    this.limitsRecords = limitsRecords;
    this.allowance = allowance;
    this.connection = connection;
    alarm = new Alarm(connection.eventLoop(), this::onAlarm);
  }

  /** The worker has published orders at a desk that slept. Any thread. */
  void onPublish() {
    if (agent.inAgentThread()) {
      resume();
    } else if (!waking.getAndSet(true)) {
      agent.post(
          () -> {
            waking.set(false);
            resume();
          });
    }
  }

  /** Releases the worker's locks. After this the desk's memory is never touched again. */
  void close() {
    if (!closed) {
      closed = true;
      roomRecords = 0; // Or what one seat releases would be dealt to the next.
      trays.close();
      List.copyOf(places.values()).forEach(Place::leave);
      places.clear();
    }
  }

  @Override
  protected int doWork(long nowNs) {
    if (closed) {
      return 0;
    }
    try {
      int work = rested ? 1 : 0;
      rested = false;
      for (; work < ORDERS_PER_CYCLE && takesOrders() && trays.take(order); work++) {
        obey(nowNs);
      }
      if (work > 0) {
        gather();
        trays.publish();
      }
      return work;
    } catch (RuntimeException | OutOfMemoryError e) {
      if (!(e instanceof RubbishException)) {
        LOG.error("Unexpected failure at a worker's desk", e);
      }
      close();
      connection.close(String.valueOf(e.getMessage()));
      return 1;
    }
  }

  @Override
  protected boolean trySleep() {
    return closed || (!rested && (trays.trySleep() || !takesOrders()));
  }

  private void onAlarm() {
    agent.post(
        () -> {
          rested = true;
          resume();
        });
  }

  private void resume() {
    if (!closed) {
      agent.poll(this);
    }
  }

  private boolean takesOrders() {
    return !closed && unconfirmed < MAX_UNCONFIRMED;
  }

  private void obey(long nowNs) {
    switch (order.kind()) {
      case Order.JOIN -> join();
      case Order.PAUSE -> pause();
      case Order.ASK -> ask(nowNs);
      case Order.RUN -> addRun();
      case Order.ANSWER -> answer();
      case Order.READ -> trays.onRead(order.notices());
      default -> throw new RubbishException("an order of an unknown kind");
    }
  }

  private void join() {
    Place place = places.get(order.place());
    if (place != null) {
      place.paused = false;
      place.pass();
      return;
    } else if (places.size() == DeskLayout.MAX_PLACES) {
      throw new RubbishException("more partitions than a desk serves");
    }
    place = new Place(order.place());
    try {
      place.seat = usher.seat(order.topicId(), order.partition(), place);
      places.put(place.number, place);
    } catch (ApiException e) {
      trays.post(Notice.refused(place.number, TransportRefusal.errorCode(e)));
    }
  }

  private void pause() {
    Place place = places.get(order.place());
    if (place != null) {
      place.paused = true;
    }
  }

  private void ask(long nowNs) {
    askNumber = order.askNumber();
    askedNs = nowNs;
    roomRecords = order.records();
    roomBytes = MAX_BYTES_PER_ASK;
    if (roomRecords <= 0) {
      endAsk();
    } else {
      gather();
    }
  }

  private void addRun() {
    Verdict verdict =
        order.verdict() == Order.UNSEEN ? Verdict.UNSEEN : Verdict.ofKafka(order.verdict());
    if (verdict == null || runs.size() == MAX_RUNS_PER_ANSWER) {
      throw new RubbishException("an answer that no worker could give");
    }
    runs.add(order.firstOffset(), order.lastOffset(), verdict);
  }

  private void answer() {
    Place place = places.get(order.place());
    if (place == null || place.seat == null) {
      trays.post(Notice.confirmed(order.ticket(), Errors.INVALID_RECORD_STATE.code()));
    } else {
      unconfirmed++;
      place.seat.answer(runs, order.ticket());
    }
    runs.clear();
  }

  /** Offers the open ask to the places that had passed, longest ago first. */
  private void gather() {
    gathering = true;
    for (int left = passed.size(); left > 0 && room() > 0 && !passed.isEmpty(); left--) {
      Place place = passed.removeFirst();
      place.hasPassed = false;
      if (place.seat != null && !place.paused) {
        place.seat.ask();
      }
    }
    gathering = false;
    if (roomBytes < MAX_BYTES_PER_ASK) {
      endAsk();
    }
  }

  private int room() {
    // A worker that leaves its notices lying is not going to read a deal.
    boolean full = trays.hasBacklog() || roomBytes <= 0 || roomRecords <= 0;
    return full || alarm.waitsFor(allowance, agent.nowNs()) ? 0 : roomRecords;
  }

  private void endAsk() {
    roomRecords = 0;
    roomBytes = MAX_BYTES_PER_ASK;
    trays.post(Notice.askEnded(askNumber));
  }

  /** The worker at one partition. */
  private final class Place implements Worker {
    private final int number;

    /** Null once it has ended. */
    private @Nullable Seat seat;

    private boolean paused;
    private boolean hasPassed;

    Place(int number) {
      this.number = number;
    }

    @Override
    public int room() {
      int records = paused ? 0 : Desk.this.room();
      if (records == 0) {
        pass();
      }
      return records;
    }

    @Override
    public boolean isAwake() {
      return roomRecords > 0 && agent.nowNs() - askedNs < AWAKE_NS;
    }

    @Override
    public boolean limitsRecords() {
      return limitsRecords;
    }

    @Override
    public int maxBytes() {
      return Math.min(roomBytes, allowance.sliceBytes());
    }

    @Override
    public int maxRuns() {
      return MAX_RUNS_PER_DEAL;
    }

    @Override
    public void onDeal(Deal deal) {
      for (int i = 0; i < deal.runCount(); i++) {
        Deal.Run run = deal.run(i);
        trays.post(
            Notice.range(
                run.firstOffset(),
                run.lastOffset(),
                run.deliveryCount(),
                run.position(),
                run.sizeBytes()));
      }
      trays.post(Notice.deal(number, deal.lockMs(), deal.generation(), deal.segmentBaseOffset()));
      roomRecords -= deal.records();
      roomBytes -= deal.spanBytes();
      allowance.spend(deal.spanBytes(), agent.nowNs());
      if (!gathering) {
        endAsk();
        trays.publish();
      }
    }

    @Override
    public void onConfirmed(long ticket, @Nullable ApiException error) {
      trays.post(Notice.confirmed(ticket, error == null ? 0 : TransportRefusal.errorCode(error)));
      trays.publish();
      if (unconfirmed-- == MAX_UNCONFIRMED) {
        resume();
      }
    }

    @Override
    public void onEnded(ApiException cause) {
      seat = null;
      places.remove(number);
      if (hasPassed) {
        hasPassed = false;
        passed.remove(this);
      }
      trays.post(Notice.refused(number, TransportRefusal.errorCode(cause)));
      trays.publish();
    }

    void pass() {
      if (!hasPassed) {
        hasPassed = true;
        passed.add(this);
      }
    }

    void leave() {
      if (seat != null) {
        seat.leave();
      }
    }
  }
}
