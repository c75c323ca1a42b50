package io.penstock.link.onesided;

import io.penstock.link.Acknowledgement;
import io.penstock.link.Delivery;
import io.penstock.link.Delivery.Range;
import io.penstock.link.ShareLink.Listener;
import io.penstock.link.onesided.DealReader.Outcome;
import io.penstock.link.onesided.DealtBatches.Run;
import io.penstock.link.onesided.Desks.Desk;
import io.penstock.link.wire.ErrorCodes;
import io.penstock.protocol.desk.Notice;
import io.penstock.protocol.desk.Order;
import io.penstock.rdma.TransportException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/** A worker's partitions at one broker, and each deal from its notice to its confirmation. */
final class Places implements Desks.NoticeHandler {
  private static final int MAX_SPARE_BYTES = 2 << 20;

  private final LinkSession session;
  private final Requests requests;
  private final Desks desks;
  private final boolean strictLimit;
  private final List<Place> byNumber = new ArrayList<>();
  private final Map<TopicIdPartition, Place> byPartition = new HashMap<>();

  /** The places with deals whose batches are still to be copied. */
  private final Set<Place> copying = new LinkedHashSet<>();

  private final Queue<DealtBatches> ready = new ArrayDeque<>();
  private final Map<Long, Acknowledgement> unconfirmed = new HashMap<>();
  private final Queue<Consumer<Listener>> news = new ArrayDeque<>();
  private @Nullable ByteBuffer spare;
  private @Nullable KafkaException doom;

  /** Answers that the broker has not confirmed, those for unseen records too. */
  private int outstanding;

  private long tickets;
  private long expectedRecords;
  private int lockTimeoutMs;

  Places(LinkSession session, Requests requests, Desks desks, boolean strictLimit) {
    this.session = session;
    this.requests = requests;
    this.desks = desks;
    this.strictLimit = strictLimit;
  }

  void assign(List<TopicIdPartition> partitions) {
    Set<TopicIdPartition> assigned = new HashSet<>(partitions);
    byNumber.stream().filter(place -> !assigned.contains(place.partition)).forEach(Place::pause);
    partitions.forEach(partition -> place(partition).join());
  }

  /** Notes how many records the next deals may have together, if the limit is strict. */
  void expect(int records) {
    expectedRecords = records;
  }

  void acknowledge(Acknowledgement acknowledgement) {
    long ticket = place(acknowledgement.partition()).answer(acknowledgement.runs());
    unconfirmed.put(ticket, acknowledgement);
  }

  @Override
  public void onNotice(Desk desk, Notice notice) {
    short errorCode = notice.errorCode();
    switch (notice.kind()) {
      case Notice.RANGE -> {
        var range = new Range(notice.firstOffset(), notice.lastOffset(), notice.deliveryCount());
        desk.runs.add(new Run(range, notice.position(), notice.sizeBytes()));
      }
      case Notice.DEAL -> {
        onDeal(byNumber.get(notice.place()), notice, desk.runs);
        desk.runs.clear();
      }
      case Notice.CONFIRMED -> {
        outstanding--;
        Acknowledgement answered = unconfirmed.remove(notice.ticket());
        if (answered != null) {
          news.add(listener -> listener.onConfirmed(answered, errorCode, ""));
        }
      }
      case Notice.REFUSED -> byNumber.get(notice.place()).onEnded(errorCode);
      default ->
          throw new TransportException(
              TransportException.Reason.MALFORMED, "a notice is of kind " + notice.kind());
    }
  }

  void copyDeals() {
    if (isCopying()) {
      copying.removeIf(Place::copyDeals);
    }
  }

  boolean isCopying() {
    return !copying.isEmpty();
  }

  /** Needs no lock, since the network thread leaves these alone. */
  @Nullable Delivery delivery() {
    return ready.peek();
  }

  void report(Listener listener) {
    for (Consumer<Listener> next; (next = news.poll()) != null; ) {
      next.accept(listener);
    }
  }

  int lockTimeoutMs() {
    return lockTimeoutMs;
  }

  /** Why no more deals can be read, as when the broker has no memory left to pin. */
  @Nullable KafkaException doom() {
    return doom;
  }

  boolean isDoomed() {
    return doom != null;
  }

  /** Returns every deal that the worker has not begun. */
  void handBackUnseen() {
    copying.forEach(Place::handBackDeals);
    copying.clear();
    for (DealtBatches deal : List.copyOf(ready)) {
      if (!deal.isBegun()) {
        ready.remove(deal);
        place(deal.partition()).handBack(deal.ranges());
      }
    }
  }

  boolean isConfirmed() {
    return outstanding == 0;
  }

  void dropIdleWindows() {
    for (Place place : byNumber) {
      if (place.reader != null) {
        place.reader.dropWindowsIfIdle();
      }
    }
    session.control().flushReleases();
  }

  private void onDeal(Place place, Notice deal, List<Run> runs) {
    lockTimeoutMs = deal.lockMs();
    List<Run> kept = strictLimit ? keepExpected(place, runs) : runs;
    if (!kept.isEmpty()) {
      place.deals.add(
          new DealtBatches(
              place.partition, deal.generation(), deal.segmentBaseOffset(), kept, this::onClosed));
      copying.add(place);
    }
  }

  /** Each desk keeps to the limit, but several may deal at the same moment. */
  private List<Run> keepExpected(Place place, List<Run> runs) {
    List<Run> kept = new ArrayList<>();
    List<Range> surplus = new ArrayList<>();
    for (Run run : runs) {
      Range range = run.range();
      long count = Math.min(expectedRecords, range.lastOffset() - range.firstOffset() + 1);
      long split = range.firstOffset() + count;
      expectedRecords -= count;
      if (count > 0) {
        var head = new Range(range.firstOffset(), split - 1, range.deliveryCount());
        kept.add(new Run(head, run.position(), run.sizeBytes()));
      }
      if (split <= range.lastOffset()) {
        surplus.add(new Range(split, range.lastOffset(), range.deliveryCount()));
      }
    }
    if (!surplus.isEmpty()) {
      place.handBack(surplus);
    }
    return kept;
  }

  private void onClosed(DealtBatches deal) {
    if (ready.remove(deal) && deal.buffer().capacity() <= MAX_SPARE_BYTES) {
      spare = deal.buffer();
    }
  }

  private ByteBuffer buffer(int bytes) {
    ByteBuffer reused = spare;
    if (reused == null || reused.capacity() < bytes) {
      return ByteBuffer.allocate(bytes);
    }
    spare = null;
    return reused;
  }

  private Place place(TopicIdPartition partition) {
    Place place = byPartition.get(partition);
    if (place == null) {
      place = new Place(byNumber.size(), partition);
      byNumber.add(place);
      byPartition.put(partition, place);
    }
    return place;
  }

  private final class Place {
    private final int number;
    private final TopicIdPartition partition;
    private final Desk desk;
    private final Queue<DealtBatches> deals = new ArrayDeque<>(2);
    private @Nullable DealReader reader;
    private boolean joined;

    Place(int number, TopicIdPartition partition) {
      this.number = number;
      this.partition = partition;
      desk = desks.of(partition);
    }

    void join() {
      if (!joined) {
        setJoined(true);
        desk.order(Order.join(number, partition.topicId(), partition.partition()));
      }
    }

    void pause() {
      if (joined) {
        setJoined(false);
        desk.order(Order.pause(number));
      }
    }

    /** Its locks have gone with it, so what was dealt is no longer the worker's. */
    void onEnded(short errorCode) {
      pause(); // In case a join has crossed the refusal.
      deals.clear();
      refuse(errorCode);
    }

    long answer(List<Acknowledgement.Run> runs) {
      runs.forEach(run -> desk.order(Order.run(run.firstOffset(), run.lastOffset(), run.type())));
      desk.order(Order.answer(number, ++tickets));
      outstanding++;
      return tickets;
    }

    void handBack(List<Range> ranges) {
      answer(
          ranges.stream()
              .map(r -> new Acknowledgement.Run(r.firstOffset(), r.lastOffset(), Order.UNSEEN))
              .toList());
    }

    void handBackDeals() {
      deals.forEach(deal -> handBack(deal.ranges()));
      deals.clear();
    }

    /** Returns whether none is left. */
    boolean copyDeals() {
      try {
        for (DealtBatches deal; (deal = deals.peek()) != null; deals.remove()) {
          if (reader == null) {
            reader = new DealReader(session, requests, partition, Places.this::buffer);
          }
          Outcome outcome = reader.copy(deal);
          if (outcome == Outcome.WAIT) {
            return false;
          } else if (outcome == Outcome.COPIED) {
            ready.add(deal);
          } else {
            handBack(deal.ranges()); // They are dealt again, with their new positions.
          }
        }
      } catch (RetriableException e) {
        pause();
        handBackDeals();
        refuse(ErrorCodes.LEADER_NOT_AVAILABLE);
      } catch (KafkaException e) {
        doom = e;
        handBackDeals();
      }
      return true;
    }

    private void refuse(short errorCode) {
      if (reader != null) {
        reader.close();
        reader = null;
      }
      news.add(listener -> listener.onRefused(partition, errorCode, ""));
    }

    private void setJoined(boolean value) {
      joined = value;
      desk.joined += value ? 1 : -1;
    }
  }
}
