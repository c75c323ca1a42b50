package io.penstock.client.write;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.penstock.client.cluster.ClusterView;
import io.penstock.client.cluster.Leader;
import io.penstock.link.Destination;
import io.penstock.link.Link;
import io.penstock.link.Transport;
import io.penstock.link.wire.ErrorCodes;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InvalidMetadataException;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.jspecify.annotations.Nullable;

/**
 * One partition's batches, oldest first: a queue of sealed ones, whose first few are in flight, and
 * the open one that takes records. Outcomes are reported in that order.
 *
 * <p>Nothing polls a lane. Whatever changes it calls {@link #schedule}, which queues it for a turn
 * at its sink if it has something to send. A batch that has lingered is sealed only in that turn,
 * so batches grow while a broker is behind, and leave at once while it is not.
 */
public final class Lane {
  /** After this long a broker may have forgotten the producer. */
  private static final long FORGOTTEN_NS = SECONDS.toNanos(10);

  private final WriteEngine engine;
  private final WriteSettings settings;
  private final TopicPartition partition;
  private final Sequencer sequencer;
  private final OpenBatch open;
  private final TopicCounts counts;
  private final BatchQueue sealed = new BatchQueue();

  /** Among the lanes whose open batch lingers. */
  private final LaneQueue.Place linger = new LaneQueue.Place(this);

  /** In one of its sink's queues, or among the lanes that are backing off. */
  private final LaneQueue.Place turn = new LaneQueue.Place(this);

  private boolean lingered;
  private int inFlight;
  private boolean flowing;
  private long storedNs;
  private @Nullable KafkaException lastError;
  private boolean stopAtFailure;

  private @Nullable ClusterView seen;
  private @Nullable Leader leader;
  private @Nullable Destination destination;
  private @Nullable Sink sink;

  /** Whether the engine has it on its list of lanes to review. */
  boolean listed;

  Lane(WriteEngine engine, WriteSettings settings, TopicPartition partition, Sequencer sequencer) {
    this.engine = engine;
    this.settings = settings;
    this.partition = partition;
    this.sequencer = sequencer;
    this.open = new OpenBatch(engine.pool(), settings);
    this.counts = engine.counts().addLane(partition.topic());
  }

  public OpenBatch open() {
    return open;
  }

  /** Seals the open batch, which is full, and sends it if there is room in flight. */
  public void sealAndSend(long nowNs) {
    seal(nowNs);
    schedule(nowNs);
    engine.pump(this, nowNs);
  }

  /**
   * Begins a batch while none is open, to which the caller appends a record at once. If other
   * threads append too, it holds the lock of {@link #open} until it has.
   *
   * @param minBytes from {@link WriteSettings#checkedSize}
   * @return false if {@code buffer.memory} is full
   */
  public boolean begin(int minBytes, Outcome outcome, long nowNs) {
    if (!open.begin(this, minBytes, outcome, nowNs)) {
      engine.flush(nowNs); // Lingering batches may hold the very memory that is being waited for.
      return false;
    }
    engine.lingering().joinUntil(linger, nowNs + settings.lingerNs());
    return true;
  }

  public boolean hasOpenBatch() {
    return open.isPresent();
  }

  public Optional<Transport> transport() {
    return Optional.ofNullable(sink).map(Sink::link).map(Link::transport);
  }

  /** Makes the first batch that fails for good take all later ones with it. */
  void stopAtFailure() {
    stopAtFailure = true;
  }

  @Nullable Sink sink() {
    return sink;
  }

  void retire() {
    sequencer.retire();
    engine.counts().removeLane(partition.topic(), counts);
    turn.leave();
    if (sink != null) {
      sink.remove(this);
    }
  }

  public boolean isIdle() {
    return !hasOpenBatch() && sealed.size() == 0 && inFlight == 0;
  }

  /** Whether sealed batches are waiting behind those that may be in flight. */
  public boolean hasBacklog() {
    return sealed.size() > settings.maxInFlight();
  }

  boolean hasLingered(long nowNs) {
    PendingBatch batch = open.batch();
    return lingered || (batch != null && nowNs - batch.begunNs >= settings.lingerNs());
  }

  void onLingered(long nowNs) {
    lingered = true;
    engine.watch(this, nowNs);
    schedule(nowNs);
  }

  private void seal(long nowNs) {
    PendingBatch batch = open.close(nowNs);
    linger.leave();
    lingered = false;
    sealed.add(batch);
    engine.onSealed(this, batch, nowNs);
  }

  /**
   * Those ahead of a batch that cannot leave expire first, which seals it in time to expire too.
   */
  private boolean maySeal(long nowNs) {
    return lingered && sealed.size() < allowedInFlight(nowNs);
  }

  /** Notices what no event tells: that batches are overdue. False once there are none to watch. */
  boolean review(ClusterView view, long nowNs) {
    follow(view);
    PendingBatch waiting = open.batch();
    if (waiting != null) {
      open.tend(nowNs);
      if (maySeal(nowNs) && isSlow(waiting, nowNs)) {
        seal(nowNs);
      }
    }
    PendingBatch oldest = sealed.first();
    if (oldest != null && isSlow(oldest, nowNs)) {
      onSlow(view, nowNs);
    } else if (oldest != null && sink != null && sink.lastFailure() != null) {
      // The answer that followed the loss of the link may have come before the election.
      engine.metadata().refresh();
    }
    schedule(nowNs);
    return lingered || sealed.size() > 0 || inFlight > 0;
  }

  private boolean isSlow(PendingBatch batch, long nowNs) {
    return destination == null || !isWithin(batch, Sink.OVERDUE_NS, nowNs);
  }

  private boolean isWithin(PendingBatch batch, long ageNs, long nowNs) {
    return nowNs - batch.begunNs
        < Math.min(ageNs + settings.lingerNs(), settings.deliveryTimeoutNs());
  }

  private void onSlow(ClusterView view, long nowNs) {
    if (destination == null || nowNs - storedNs > Sink.OVERDUE_NS || !flowing) {
      engine.metadata().refresh();
    }
    KafkaException refusal = view.refusal(partition.topic());
    if (refusal != null && inFlight == 0) {
      failAll(refusal);
    }
    PendingBatch oldest;
    while ((oldest = sealed.first()) != null
        && !isWithin(oldest, settings.deliveryTimeoutNs(), nowNs)) {
      oldest.fail(
          new TimeoutException(
              "Expiring %d record(s) for %s: delivery.timeout.ms of %d has passed.%s"
                  .formatted(
                      oldest.recordCount, partition, settings.deliveryTimeoutMs(), diagnosis())));
      reportSettled();
    }
  }

  private String diagnosis() {
    KafkaException cause = sink == null ? null : sink.lastFailure();
    cause = cause == null ? lastError : cause;
    return cause == null ? engine.metadata().diagnosis() : " " + cause.getMessage() + ".";
  }

  /** Moves to the leader that the metadata names, once the old one owes no answer. */
  void follow(ClusterView view) {
    if (view != seen) {
      seen = view;
      Leader named = view.leader(partition);
      if (named == null || leader == null || !named.isSameTerm(leader)) {
        leader = named;
        destination = null;
        turn.leave();
      }
    }
    if (destination != null || leader == null) {
      return;
    }
    if (sink != null && !sink.broker().equals(leader.broker())) {
      if (inFlight > 0 && sink.waitedNs() > Sink.OVERDUE_NS) {
        sink.fail(new NetworkException("The silent broker no longer leads " + partition));
      }
      if (inFlight > 0) {
        return;
      }
      sink.remove(this);
    }
    sink = engine.sink(leader.broker());
    sink.add(this);
    destination =
        new Destination(
            partition,
            leader.topicId(),
            leader.epoch(),
            settings.acks(),
            settings.requestTimeoutMs());
    turn.leave();
    flowing = false;
  }

  /**
   * A broker accepts any sequence from a producer that it does not know, so a second batch could
   * overtake a first that was refused. Batches therefore go singly until one has been stored.
   */
  private int allowedInFlight(long nowNs) {
    return flowing && nowNs - storedNs < FORGOTTEN_NS ? settings.maxInFlight() : 1;
  }

  /** Queues the lane for a turn at its sink if it has something to send, and not otherwise. */
  void schedule(long nowNs) {
    if (destination == null || sink == null) {
      engine.metadata().refresh();
    } else if (turn.isIn(engine.backingOff())) {
      return;
    } else if (nextToSend(nowNs) != null) {
      sink.withSealed().join(turn);
    } else if (maySeal(nowNs)) {
      sink.withLingered().join(turn);
    } else {
      turn.leave();
    }
  }

  private @Nullable PendingBatch nextToSend(long nowNs) {
    int allowed = allowedInFlight(nowNs);
    PendingBatch batch = inFlight < allowed ? sealed.firstUnsent(allowed) : null;
    return batch == null || batch.compressing ? null : batch;
  }

  /** Sends one batch at most. Returns false, and stays first in line, if the link has no room. */
  boolean takeTurn(Sink to, long nowNs) {
    if (maySeal(nowNs) && nextToSend(nowNs) == null) {
      seal(nowNs);
    }
    if (!sequencer.isInOrder() && inFlight == 0 && sealed.size() > 0) {
      restoreOrder(nowNs);
    }
    PendingBatch batch = nextToSend(nowNs);
    if (batch == null || !sequencer.isInOrder()) {
      return true; // An answer, a producer id or the end of a compression job will bring it back.
    }
    sequencer.stamp(batch);
    destination = sequencer.address(requireNonNull(destination));
    if (!to.offer(destination, batch)) {
      to.withSealed().joinFirst(turn);
      return false;
    }
    batch.inFlight = true;
    inFlight++;
    engine.counts().onSent(batch, counts, nowNs);
    batch.attempts++;
    schedule(nowNs);
    return true;
  }

  private void restoreOrder(long nowNs) {
    try {
      sequencer.restoreOrder(sealed, nowNs);
    } catch (KafkaException refusal) {
      failAll(refusal);
    }
  }

  void onCompressed(PendingBatch batch, @Nullable KafkaException failure) {
    batch.compressing = false;
    if (batch.reported) {
      engine.pool().release(batch);
    } else if (failure != null) {
      batch.fail(failure);
      reportSettled();
    }
  }

  void onStored(PendingBatch batch, long baseOffset, long appendTimeMs, long nowNs) {
    if (!takeBack(batch)) {
      return;
    }
    // A ring answers acks=0 too, but what it says is no promise, and Kafka reports nothing.
    boolean promised = settings.acks() != 0;
    batch.store(promised ? baseOffset : -1, promised ? appendTimeMs : -1);
    // An answer that overtook an earlier batch's retry proves nothing about that retry.
    flowing = sealed.first() == batch;
    storedNs = nowNs;
    lastError = null;
    reportSettled();
  }

  void onRefused(PendingBatch batch, Refusal refusal, long nowNs) {
    if (!takeBack(batch)) {
      return;
    }
    flowing = false;
    KafkaException error = refusal.ofBatch(partition);
    if (settings.idempotent() && refusal.isOfSequence()) {
      // Behind another batch it only shares that one's fate. At the head it follows a batch that
      // failed for good or that the broker has lost; it is not stored, so new numbers are safe.
      if (sealed.first() == batch && !sequencer.breakSequence()) {
        batch.fail(error);
      } else if (sealed.first() == batch) {
        retryOrFail(batch, error);
        if (batch.attempts > 2) {
          backOff(nowNs);
        }
      }
    } else if (refusal.code() == ErrorCodes.MESSAGE_TOO_LARGE && batch.recordCount > 1) {
      engine.counts().splits.add(nowNs, 1);
      List<PendingBatch> halves = BatchSplitter.split(batch, settings);
      sealed.replace(batch, halves.get(0), halves.get(1));
    } else if (error instanceof RetriableException) {
      retryOrFail(batch, error);
      backOff(nowNs);
      if (error instanceof InvalidMetadataException) {
        engine.metadata().refresh();
      }
    } else {
      batch.fail(error, refusal.ofRecords(partition));
    }
    reportSettled();
  }

  private void backOff(long nowNs) {
    engine.backingOff().joinUntil(turn, nowNs + settings.retryBackoffNs());
  }

  /** The link ended before it answered. */
  void onLost(PendingBatch batch, KafkaException cause) {
    flowing = false;
    if (takeBack(batch)) {
      retryOrFail(batch, cause);
      reportSettled();
    }
  }

  /** Returns whether anyone still waits to hear of the batch. */
  private boolean takeBack(PendingBatch batch) {
    batch.inFlight = false;
    inFlight--;
    if (destination == null && inFlight == 0) {
      engine.reviewSoon(); // It can move to its new leader now.
    }
    if (batch.reported) {
      engine.pool().release(batch);
      return false;
    }
    return true;
  }

  private void retryOrFail(PendingBatch batch, KafkaException cause) {
    lastError = cause;
    if (batch.attempts > settings.retries()) {
      batch.fail(cause);
    }
  }

  /** The broker gives no link. If that is for want of any Write ACL, this topic lacks one too. */
  void refuse(KafkaException refusal) {
    failAll(
        refusal instanceof TopicAuthorizationException
            ? ErrorCodes.forPartition(ErrorCodes.TOPIC_AUTHORIZATION_FAILED, partition)
            : refusal);
  }

  /** Fails everything that the lane holds. It can be used again afterward. */
  void failAll(KafkaException cause) {
    fail(any -> true, cause);
  }

  /** Fails the open batch, and those of the sealed ones that are chosen. */
  void fail(Predicate<PendingBatch> chosen, KafkaException cause) {
    settle(chosen, cause);
    reportSettled();
  }

  private void settle(Predicate<PendingBatch> chosen, KafkaException cause) {
    PendingBatch unsealed = open.batch();
    if (unsealed != null) {
      seal(unsealed.begunNs);
    }
    sealed.fail(chosen, cause);
  }

  private void reportSettled() {
    PendingBatch batch;
    while ((batch = sealed.first()) != null && batch.settled) {
      sealed.removeFirst();
      if (batch.failure != null) {
        engine.counts().onFailed(batch, counts);
        sequencer.onFailed(batch);
        if (stopAtFailure) {
          settle(any -> true, batch.failure);
        }
      }
      batch.report();
      if (!batch.inFlight && !batch.compressing) {
        engine.pool().release(batch);
      }
    }
  }
}
