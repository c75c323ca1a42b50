package io.penstock.client.write;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.penstock.client.cluster.ClusterView;
import io.penstock.client.cluster.Leader;
import io.penstock.link.Destination;
import io.penstock.link.Link;
import io.penstock.link.Transport;
import io.penstock.link.wire.ErrorCodes;
import io.penstock.protocol.record.BatchBuilder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InvalidMetadataException;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.jspecify.annotations.Nullable;

/**
 * One partition's batches, oldest first: the open one that takes records, and a queue of sealed
 * ones, whose first few are in flight. Outcomes are reported in that order.
 */
public final class Lane {
  /** A lane with batches out is serviced at least this often, unless its owner stays away. */
  private static final long MAX_OVERSTAY_NS = MILLISECONDS.toNanos(100);

  /** After this long a broker may have forgotten the producer. */
  private static final long FORGOTTEN_NS = SECONDS.toNanos(10);

  private final WriteEngine engine;
  private final WriteSettings settings;
  private final TopicPartition partition;
  private final BatchBuilder builder;
  private final Sequencer sequencer;
  private final ArrayDeque<PendingBatch> queue = new ArrayDeque<>();

  /** The batches that may be in flight: the queue's head, kept apart to be read by index. */
  private final List<PendingBatch> window = new ArrayList<>();

  private @Nullable PendingBatch open;
  private long tendedNs;
  private boolean flushWanted;
  private int inFlight;
  private boolean flowing;
  private long storedNs;
  private boolean backingOff;
  private long retryAtNs;
  private @Nullable KafkaException lastError;
  private boolean stopAtFailure;

  private @Nullable ClusterView seen;
  private @Nullable Leader leader;
  private @Nullable Destination destination;
  private @Nullable Sink sink;

  /** Whether the engine has it on its list of lanes with work. */
  boolean listed;

  Lane(WriteEngine engine, WriteSettings settings, TopicPartition partition, Sequencer sequencer) {
    this.engine = engine;
    this.settings = settings;
    this.partition = partition;
    this.sequencer = sequencer;
    this.builder = new BatchBuilder(settings.compression(), settings.compressionLevel());
  }

  /** Takes records for the open batch, and refuses them if it is full or there is none. */
  public BatchBuilder builder() {
    return builder;
  }

  /** Seals the open batch, which is full, and sends it if there is room in flight. */
  public void sealAndSend(long nowNs) {
    seal(nowNs);
    engine.pump(this, nowNs);
  }

  /**
   * Begins a batch while none is open, to which the caller appends a record at once.
   *
   * @param minBytes from {@link WriteSettings#checkedSize}
   * @return false if {@code buffer.memory} is full
   */
  public boolean begin(int minBytes, Outcome outcome, long nowNs) {
    PendingBatch batch = engine.acquire(this, minBytes);
    if (batch == null) {
      return false;
    }
    batch.begin(this, outcome, nowNs);
    builder.reset(batch.buffer, 0, batch.buffer.capacity());
    open = batch;
    tendedNs = nowNs;
    return true;
  }

  /** Lets the open batch leave without lingering. */
  public void flush() {
    flushWanted = open != null;
  }

  public boolean hasOpenBatch() {
    return open != null;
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
    if (sink != null) {
      sink.remove(this);
    }
  }

  public boolean isIdle() {
    return open == null && window.isEmpty() && inFlight == 0;
  }

  /** Whether sealed batches are waiting behind those that may be in flight. */
  public boolean hasBacklog() {
    return !queue.isEmpty();
  }

  boolean hasLingered(long nowNs) {
    return open != null && (flushWanted || nowNs - open.begunNs >= settings.lingerNs());
  }

  private void seal(long nowNs) {
    PendingBatch batch = requireNonNull(open);
    open = null;
    flushWanted = false;
    batch.recordCount = builder.recordCount();
    batch.sizeBytes = sequencer.seal(builder);
    discountAbsence(batch, nowNs);
    queue.add(batch);
    refillWindow();
  }

  /** Time for which the open batch's owner never called is not the broker's to answer for. */
  private void discountAbsence(PendingBatch batch, long nowNs) {
    batch.begunNs += Math.max(0, nowNs - tendedNs - settings.lingerNs() - MAX_OVERSTAY_NS);
    tendedNs = nowNs;
  }

  private void refillWindow() {
    while (window.size() < settings.maxInFlight() && !queue.isEmpty()) {
      window.add(queue.remove());
    }
  }

  /** Sends what can be sent, and expires what is too old. The sink has just been polled. */
  void service(ClusterView view, long nowNs) {
    follow(view);
    // A batch that could not leave anyway stays open, so batches grow with the load, and an outage
    // leaves few to send. Those ahead of it expire first, which seals it in time to expire too.
    if (hasLingered(nowNs) && window.size() < allowedInFlight(nowNs)) {
      seal(nowNs);
    } else if (open != null) {
      discountAbsence(open, nowNs);
    }
    if (window.isEmpty()) {
      return;
    }
    send(nowNs);
    if (!window.isEmpty() && (destination == null || !isWithin(Sink.OVERDUE_NS, nowNs))) {
      onSlow(view, nowNs);
    }
  }

  private boolean isWithin(long ageNs, long nowNs) {
    long allowedNs = Math.min(ageNs + settings.lingerNs(), deliveryTimeoutNs());
    return nowNs - window.getFirst().begunNs < allowedNs;
  }

  private long deliveryTimeoutNs() {
    return MILLISECONDS.toNanos(settings.deliveryTimeoutMs());
  }

  private void onSlow(ClusterView view, long nowNs) {
    if (destination == null || nowNs - storedNs > Sink.OVERDUE_NS || !flowing) {
      engine.metadata().refresh();
    }
    KafkaException refusal = view.refusal(partition.topic());
    if (refusal != null && inFlight == 0) {
      failAll(refusal);
    }
    while (!window.isEmpty() && !isWithin(deliveryTimeoutNs(), nowNs)) {
      PendingBatch oldest = window.getFirst();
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
    backingOff = false;
    flowing = false;
  }

  /**
   * A broker accepts any sequence from a producer that it does not know, so a second batch could
   * overtake a first that was refused. Batches therefore go singly until one has been stored.
   */
  private int allowedInFlight(long nowNs) {
    return flowing && nowNs - storedNs < FORGOTTEN_NS ? settings.maxInFlight() : 1;
  }

  private void send(long nowNs) {
    if (destination == null || sink == null || (backingOff && nowNs - retryAtNs < 0)) {
      return;
    }
    backingOff = false;
    if (!sequencer.isInOrder() && inFlight == 0) {
      renumber(nowNs);
    }
    int allowed = allowedInFlight(nowNs);
    for (int i = 0; i < Math.min(window.size(), allowed) && inFlight < allowed; i++) {
      PendingBatch batch = window.get(i);
      if (batch.inFlight || batch.settled) {
        continue;
      } else if (!sequencer.isInOrder() || !sink.isAccepting() || !sink.offer(destination, batch)) {
        return;
      }
      batch.inFlight = true;
      inFlight++;
      engine.counts().onSent(batch);
      batch.attempts++;
    }
  }

  private void renumber(long nowNs) {
    try {
      sequencer.renumber(sealedBatches(), nowNs);
    } catch (KafkaException refusal) {
      failAll(refusal);
    }
  }

  private List<PendingBatch> sealedBatches() {
    List<PendingBatch> all = new ArrayList<>(window);
    all.addAll(queue);
    return all;
  }

  void onStored(PendingBatch batch, long baseOffset, long appendTimeMs, long nowNs) {
    if (!takeBack(batch)) {
      return;
    }
    // A ring answers acks=0 too, but what it says is no promise, and Kafka reports nothing.
    boolean promised = settings.acks() != 0;
    batch.store(promised ? baseOffset : -1, promised ? appendTimeMs : -1);
    // An answer that overtook an earlier batch's retry proves nothing about that retry.
    flowing = window.getFirst() == batch;
    storedNs = nowNs;
    lastError = null;
    engine.counts().onAnswered(nowNs - batch.sentNs);
    reportSettled();
  }

  void onRefused(PendingBatch batch, Refusal refusal, long nowNs) {
    if (!takeBack(batch)) {
      return;
    }
    flowing = false;
    short code = refusal.code();
    KafkaException error = refusal.ofBatch(partition);
    if (settings.idempotent() && isSequenceError(code)) {
      // Behind another batch it only shares that one's fate. At the head it follows a batch that
      // failed for good or that the broker has lost; it is not stored, so new numbers are safe.
      if (window.getFirst() == batch) {
        sequencer.breakSequence();
        retryOrFail(batch, error);
        if (batch.attempts > 2) {
          backOff(nowNs);
        }
      }
    } else if (code == ErrorCodes.MESSAGE_TOO_LARGE && batch.recordCount > 1) {
      split(batch);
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

  private static boolean isSequenceError(short code) {
    return code == ErrorCodes.OUT_OF_ORDER_SEQUENCE_NUMBER
        || code == ErrorCodes.UNKNOWN_PRODUCER_ID
        || code == ErrorCodes.INVALID_PRODUCER_EPOCH;
  }

  private void backOff(long nowNs) {
    backingOff = true;
    retryAtNs = nowNs + settings.retryBackoffNs();
  }

  /** The window may now be too long, which is harmless: only its first few are ever sent. */
  private void split(PendingBatch whole) {
    int index = window.indexOf(whole);
    window.remove(index);
    var splitter = new BatchBuilder(settings.compression(), settings.compressionLevel());
    window.addAll(index, BatchSplitter.split(whole, splitter));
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
    if (batch.reported) {
      engine.release(batch);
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
    failUnsettled(cause);
    reportSettled();
  }

  private void failUnsettled(KafkaException cause) {
    if (open != null) {
      seal(open.begunNs);
    }
    sealedBatches().forEach(batch -> batch.fail(cause));
  }

  private void reportSettled() {
    while (!window.isEmpty() && window.getFirst().settled) {
      PendingBatch batch = window.removeFirst();
      refillWindow();
      if (stopAtFailure && batch.failure != null) {
        failUnsettled(batch.failure);
      }
      engine.counts().onReported(batch);
      batch.report();
      if (!batch.inFlight) {
        engine.release(batch);
      }
    }
  }

  /** How long the lane can go without service if no link has news. */
  long sleepNs(long nowNs) {
    long sleepNs = window.isEmpty() ? Long.MAX_VALUE : MAX_OVERSTAY_NS;
    if (backingOff && destination != null && !window.isEmpty()) {
      sleepNs = Math.min(sleepNs, retryAtNs - nowNs);
    }
    if (open == null) {
      return sleepNs;
    } else if (!hasLingered(nowNs)) {
      return Math.min(sleepNs, open.begunNs + settings.lingerNs() - nowNs);
    }
    return window.size() < allowedInFlight(nowNs) ? 0 : sleepNs;
  }
}
