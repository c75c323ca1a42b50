package io.penstock.client.write;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.client.cluster.Metadata;
import io.penstock.client.runtime.PublicTypes;
import io.penstock.link.Destination;
import io.penstock.link.Route;
import io.penstock.link.Transport;
import io.penstock.link.WriteLink;
import io.penstock.link.counts.Traffic;
import io.penstock.link.wire.ErrorCodes;
import io.penstock.link.wire.SessionApis.ProducerId;
import io.penstock.link.wire.TransactionCalls;
import io.penstock.protocol.record.RecordFault;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A broker that leads some of an engine's partitions: the route to it, the lanes that wait for a
 * turn on its link, and what is in flight.
 */
final class Sink implements WriteLink.AckHandler {
  /** A broker that has not answered for this long may be frozen. */
  static final long OVERDUE_NS = MILLISECONDS.toNanos(300);

  private final Node broker;
  private final Route<WriteLink> route;
  private final Metadata metadata;
  private final Traffic.Peer ringCounts;
  private final long timeoutNs;
  private final Set<Lane> lanes = new HashSet<>();
  private final Deque<PendingBatch> inFlight = new ArrayDeque<>();
  private final LaneQueue withSealed = new LaneQueue();
  private final LaneQueue withLingered = new LaneQueue();

  // What is left of the round of turns.
  private int sealedTurns;
  private int lingeredTurns;

  private @Nullable WriteLink link;
  private boolean unflushed;

  /** Whether the batches in flight went by a ring, and so are for this class to count. */
  private boolean byRing;

  private long nowNs;
  private long answeredNs;

  Sink(
      Node broker,
      Route<WriteLink> route,
      Metadata metadata,
      Traffic oneSided,
      int requestTimeoutMs) {
    this.broker = broker;
    this.route = route;
    this.metadata = metadata;
    this.ringCounts = oneSided.peer(broker.id());
    this.timeoutNs = MILLISECONDS.toNanos(requestTimeoutMs);
  }

  Node broker() {
    return broker;
  }

  @Nullable WriteLink link() {
    return link;
  }

  @Nullable KafkaException lastFailure() {
    KafkaException cause = route.lastFailure();
    return cause == null ? null : PublicTypes.failure(cause);
  }

  void add(Lane lane) {
    lanes.add(lane);
  }

  void remove(Lane lane) {
    lanes.remove(lane);
  }

  boolean isUnused() {
    return lanes.isEmpty();
  }

  /** The lanes that could send a sealed batch. */
  LaneQueue withSealed() {
    return withSealed;
  }

  /** The lanes that could seal their open batch and send it. */
  LaneQueue withLingered() {
    return withLingered;
  }

  /** Whether batches wait for room on the link, or for answers to those ahead in their lane. */
  boolean hasBacklog() {
    PendingBatch oldest = inFlight.peek();
    return oldest != null && (hasTurns() || requireNonNull(oldest.lane).hasBacklog());
  }

  private boolean hasTurns() {
    return withSealed.size() + withLingered.size() > 0;
  }

  /** Gives lanes their turns until none is left or the link is full. */
  void send(long timeNs, CompressionQueue compression) {
    nowNs = timeNs;
    Lane lane;
    while (hasTurns() && isAccepting() && (lane = nextInTurn(!compression.hasEnough())) != null) {
      if (!lane.takeTurn(this, nowNs)) {
        sealedTurns++; // Or each try would seal another lane's batch, only to have it wait.
        break;
      }
    }
    flush();
  }

  /**
   * A round has a turn for each lane with a sealed batch, and as many for lanes that lingered, so a
   * busy partition is not held up by a thousand quiet ones. On {@code tcp} all of those get a turn:
   * a request ends where a partition would come twice, and only a few can be in flight.
   */
  private @Nullable Lane nextInTurn(boolean maySeal) {
    sealedTurns = Math.min(sealedTurns, withSealed.size());
    int lingered = maySeal ? withLingered.size() : 0;
    lingeredTurns = Math.min(lingeredTurns, lingered);
    if (sealedTurns + lingeredTurns == 0) {
      sealedTurns = withSealed.size();
      boolean inRequests = requireNonNull(link).transport() == Transport.TCP;
      lingeredTurns = inRequests ? lingered : Math.min(lingered, Math.max(1, sealedTurns));
    }
    if (sealedTurns > 0) {
      sealedTurns--;
      return withSealed.poll();
    } else if (lingeredTurns > 0) {
      lingeredTurns--;
      return withLingered.poll();
    }
    return null;
  }

  /** Takes answers and keeps the link alive. Returns how many answers came. */
  int poll(long timeNs) {
    nowNs = timeNs;
    try {
      link = route.link(inFlight.isEmpty());
    } catch (KafkaException refusal) {
      refuse(PublicTypes.failure(refusal));
    }
    if (link == null) {
      return 0;
    }
    try {
      int answers = link.poll(this);
      if (waitedNs() > timeoutNs) {
        throw new TimeoutException(
            "Broker " + broker.id() + " did not answer in request.timeout.ms");
      }
      return answers;
    } catch (KafkaException e) {
      fail(e);
      return 0;
    }
  }

  @Override
  public void onAck(short errorCode, long baseOffset, long appendTimeMs) {
    if (errorCode != ErrorCodes.NONE) {
      onRefusal(errorCode, "", batch -> List.of());
      return;
    }
    PendingBatch batch = takeAnswered();
    Lane lane = requireNonNull(batch.lane);
    lane.onStored(batch, baseOffset, appendTimeMs, nowNs);
    lane.schedule(nowNs);
  }

  @Override
  public void onRefusal(
      short errorCode, String message, Function<ByteBuffer, List<RecordFault>> faults) {
    PendingBatch batch = takeAnswered();
    Lane lane = requireNonNull(batch.lane);
    if (errorCode == ErrorCodes.DUPLICATE_SEQUENCE_NUMBER) {
      lane.onStored(batch, -1, -1, nowNs);
    } else {
      lane.onRefused(batch, new Refusal(errorCode, message, faults.apply(batch.buffer)), nowNs);
    }
    lane.schedule(nowNs);
  }

  private PendingBatch takeAnswered() {
    PendingBatch batch = inFlight.poll();
    if (batch == null) {
      throw new NetworkException("Broker " + broker.id() + " answered a batch that was never sent");
    }
    answeredNs = nowNs;
    if (byRing) {
      ringCounts.endExchange(batch.sentNs, nowNs);
      ringCounts.responseBytes.add(nowNs, 0);
    }
    return batch;
  }

  /** How long the broker has been silent while it owed an answer. */
  long waitedNs() {
    PendingBatch oldest = inFlight.peek();
    if (oldest == null) {
      return 0;
    }
    return answeredNs == 0
        ? nowNs - oldest.sentNs
        : Math.min(nowNs - oldest.sentNs, nowNs - answeredNs);
  }

  /** False also while the link drains so that a faster one can take over. */
  boolean isAccepting() {
    return link != null && !route.hasFasterLink();
  }

  boolean offer(Destination destination, PendingBatch batch) {
    try {
      if (link == null || !link.offer(destination, batch.buffer, batch.sizeBytes)) {
        return false;
      }
    } catch (KafkaException e) {
      fail(e);
      return false;
    }
    batch.sentNs = nowNs;
    inFlight.add(batch);
    unflushed = true;
    byRing = link.transport() != Transport.TCP;
    if (byRing) {
      ringCounts.beginExchange(nowNs);
      ringCounts.requestBytes.add(nowNs, batch.sizeBytes);
    }
    return true;
  }

  /** As {@link WriteLink#endTransaction}. */
  @Nullable CompletableFuture<ProducerId> end(TransactionCalls transaction, boolean commit) {
    try {
      return link == null ? null : link.endTransaction(transaction, commit);
    } catch (KafkaException e) {
      fail(e);
      return null;
    }
  }

  private void flush() {
    if (unflushed && link != null) {
      unflushed = false;
      try {
        link.flush();
      } catch (KafkaException e) {
        fail(e);
      }
    }
  }

  /** False if the caller must not sleep. */
  boolean armWakeup(Runnable wakeup) {
    try {
      return link == null || link.armWakeup(wakeup, hasBacklog());
    } catch (KafkaException e) {
      fail(e);
      return false;
    }
  }

  /** Gives the link up. What it carried has an unknown fate, and is sent again. */
  void fail(KafkaException cause) {
    link = null;
    metadata.refresh();
    try {
      route.fail(cause);
    } catch (KafkaException refusal) {
      refuse(PublicTypes.failure(refusal));
    }
    takeBackInFlight(cause);
  }

  private void refuse(KafkaException refusal) {
    link = null;
    for (Lane lane : lanes) {
      lane.refuse(refusal);
    }
  }

  private void takeBackInFlight(KafkaException cause) {
    for (PendingBatch batch = inFlight.poll(); batch != null; batch = inFlight.poll()) {
      Lane lane = requireNonNull(batch.lane);
      if (byRing) {
        ringCounts.dropExchange();
      }
      lane.onLost(batch, cause);
      lane.schedule(nowNs);
    }
  }

  void close() {
    link = null;
    route.close();
    takeBackInFlight(new NetworkException("The link to broker " + broker.id() + " was closed"));
  }
}
