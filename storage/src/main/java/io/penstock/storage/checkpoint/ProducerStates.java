package io.penstock.storage.checkpoint;

import static io.penstock.storage.checkpoint.Producer.DELTA;
import static io.penstock.storage.checkpoint.Producer.OFFSET;
import static io.penstock.storage.checkpoint.Producer.SEQUENCE;
import static io.penstock.storage.checkpoint.Producer.TIMESTAMP;
import static io.penstock.storage.checkpoint.Producer.WORDS;

import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.Marker;
import io.penstock.storage.ProducerState;
import io.penstock.storage.checkpoint.UnstableTransactions.Transaction;
import io.penstock.storage.disk.CheckedFile;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.agrona.collections.Long2ObjectHashMap;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.errors.OutOfOrderSequenceException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.TransactionCoordinatorFencedException;
import org.jspecify.annotations.Nullable;

/**
 * Each producer's epoch, last five batches and open transaction. Guarded by the log's state.
 *
 * <p>At most {@link #MAX_PRODUCERS} are known: those that wrote last. That follows from the log
 * alone, so every replica and every recovery knows at least the producers that the leader knew. A
 * leader admits one more only in place of one that has long been idle, and refuses whatever could
 * be a resend from a producer that has lost its place.
 *
 * <pre>
 * count int32, then for each producer:
 *   id int64, epoch int16, last append ms int64, batch count int8, then for each, oldest first:
 *     base sequence, last offset delta, base offset, max timestamp: int64
 * id -2 stands for all who lost their place, with their highest id as its base sequence
 * version 2 goes on: count int32, then for each producer that has had a marker:
 *   id int64, coordinator epoch int32, the last marker's offset and timestamp: int64
 * and then the {@link UnstableTransactions}
 * </pre>
 */
public final class ProducerStates {
  public static final long NOT_DUPLICATE = -1;

  /** The newest version of a checked file that ends with this. */
  public static final int NEWEST_VERSION = 2;

  public static final int MAX_PRODUCERS = 50_000;

  /** Well beyond the 2 and 5 minutes for which Kafka's client and librdkafka retry by default. */
  private static final Duration IDLE_TIME = Duration.ofMinutes(15);

  /** Under LogAppendTime, a resend's own timestamp is compared with the broker's clock. */
  private static final Duration CLOCK_SKEW = Duration.ofMinutes(5);

  private static final long DISPLACED_ID = -2;
  private static final int MARKER_BYTES = Integer.BYTES + 3 * Long.BYTES;

  private final Long2ObjectHashMap<Producer> producers = new Long2ObjectHashMap<>();

  /** The head of a ring of all producers by their last offset. The one after it is the idlest. */
  private final Producer order = new Producer(-1);

  /** Bounds on the ids, timestamps and append times of the producers that lost their place. */
  private @Nullable Producer displaced;

  private final UnstableTransactions transactions = new UnstableTransactions();

  private long duplicateTimestamp;

  public static ProducerStates decode(ByteBuffer in) {
    ProducerStates states = new ProducerStates();
    List<Producer> known = new ArrayList<>();
    for (int left = in.getInt(); left > 0; left--) {
      Producer producer = new Producer(in.getLong());
      producer.epoch = in.getShort();
      producer.lastAppendMs = in.getLong();
      producer.words = in.get() * WORDS;
      CheckedFile.require(producer.words >= 0 && producer.words <= producer.batches.length);
      for (int i = 0; i < producer.words; i++) {
        producer.batches[i] = in.getLong();
      }
      if (producer.id == DISPLACED_ID) {
        CheckedFile.require(producer.words > 0);
        states.displaced = producer;
      } else {
        CheckedFile.require(producer.id >= 0 && !states.producers.containsKey(producer.id));
        known.add(producer);
        states.producers.put(producer.id, producer);
      }
    }
    if (in.hasRemaining()) {
      for (int left = in.getInt(); left > 0; left--) {
        long id = in.getLong();
        CheckedFile.require(states.producers.containsKey(id));
        Producer producer = Objects.requireNonNull(states.producers.get(id));
        producer.coordinatorEpoch = in.getInt();
        producer.markerOffset = in.getLong();
        producer.markerTimestamp = in.getLong();
      }
      states.transactions.decode(in);
      CheckedFile.require(!states.transactions.anyOpen(id -> !states.producers.containsKey(id)));
    }
    known.sort(Comparator.comparingLong(Producer::lastOffset));
    known.forEach(producer -> producer.moveBefore(states.order));
    return states;
  }

  /** A log that has seen no transaction stays readable by a broker that knows of none. */
  int version() {
    return transactions.isEmpty() && marked().isEmpty() ? 1 : NEWEST_VERSION;
  }

  int encodedBytes() {
    int bytes = Integer.BYTES;
    for (Producer producer : entries()) {
      bytes += Short.BYTES + Byte.BYTES + (2 + producer.words) * Long.BYTES;
    }
    return version() == 1
        ? bytes
        : bytes + Integer.BYTES + marked().size() * MARKER_BYTES + transactions.encodedBytes();
  }

  void encode(ByteBuffer out) {
    List<Producer> entries = entries();
    out.putInt(entries.size());
    for (Producer producer : entries) {
      out.putLong(producer.id)
          .putShort(producer.epoch)
          .putLong(producer.lastAppendMs)
          .put((byte) (producer.words / WORDS));
      for (int i = 0; i < producer.words; i++) {
        out.putLong(producer.batches[i]);
      }
    }
    if (version() > 1) {
      List<Producer> marked = marked();
      out.putInt(marked.size());
      for (Producer producer : marked) {
        out.putLong(producer.id)
            .putInt(producer.coordinatorEpoch)
            .putLong(producer.markerOffset)
            .putLong(producer.markerTimestamp);
      }
      transactions.encode(out);
    }
  }

  /** The contents of a snapshot file. */
  public ByteBuffer snapshot() {
    ByteBuffer file = CheckedFile.allocate(version(), encodedBytes());
    encode(file);
    return file;
  }

  /** Returns a duplicate's original offset, or {@link #NOT_DUPLICATE} if the batch may follow. */
  public long check(ByteBuffer buffer, int at, long nowMs) {
    Producer producer = producers.get(Batch.producerId(buffer, at));
    if (producer == null) {
      checkUnknown(buffer, at, nowMs);
      // Its state may have expired, so any sequence is accepted, as in Kafka.
      return NOT_DUPLICATE;
    }
    short epoch = Batch.producerEpoch(buffer, at);
    int sequence = Batch.baseSequence(buffer, at);
    checkEpoch(producer, epoch);
    int expected = 0;
    if (epoch == producer.epoch) {
      long[] batches = producer.batches;
      for (int i = 0; i < producer.words; i += WORDS) {
        if (batches[i + SEQUENCE] == sequence
            && batches[i + DELTA] == Batch.lastOffsetDelta(buffer, at)) {
          duplicateTimestamp = batches[i + TIMESTAMP];
          return batches[i + OFFSET];
        }
      }
      expected = Batch.addToSequence(producer.lastSequence(), 1);
    }
    checkTransaction(buffer, at);
    if (sequence != expected) {
      throw new OutOfOrderSequenceException(
          "Producer "
              + producer.id
              + " sent sequence "
              + sequence
              + " where "
              + expected
              + " was due");
    }
    return NOT_DUPLICATE;
  }

  /** Throws unless a coordinator's marker, or its batch in a producer's name, may follow. */
  public void checkCoordinators(ByteBuffer buffer, int at, boolean epochBumped) {
    Producer producer = producers.get(Batch.producerId(buffer, at));
    if (producer == null) {
      return;
    }
    short epoch = Batch.producerEpoch(buffer, at);
    checkEpoch(producer, epoch);
    Marker marker = Marker.read(buffer, at);
    if (marker == null) {
      checkTransaction(buffer, at);
    } else if (marker.coordinatorEpoch() < producer.coordinatorEpoch) {
      throw new TransactionCoordinatorFencedException(
          "Producer %d has had a marker of coordinator epoch %d, and this one is of %d"
              .formatted(producer.id, producer.coordinatorEpoch, marker.coordinatorEpoch()));
    } else if (epochBumped && epoch < Short.MAX_VALUE && isInTransaction(producer.id, epoch)) {
      throw new InvalidProducerEpochException(
          "The marker is late: producer %d has begun its next transaction, in epoch %d"
              .formatted(producer.id, epoch));
    }
  }

  public UnstableTransactions transactions() {
    return transactions;
  }

  public boolean isInTransaction(long producerId, short epoch) {
    Transaction open = transactions.openOf(producerId);
    return open != null && open.epoch == epoch;
  }

  /** The offset of a producer's latest marker, or -1. */
  public long lastMarkerOffset(long producerId) {
    Producer producer = producers.get(producerId);
    return producer == null ? -1 : producer.markerOffset;
  }

  /** Every known producer, the idlest first. */
  public List<ProducerState> describe() {
    List<ProducerState> all = new ArrayList<>(producers.size());
    for (Producer producer = order.next; producer.id != order.id; producer = producer.next) {
      Transaction open = transactions.openOf(producer.id);
      all.add(
          new ProducerState(
              producer.id,
              producer.epoch,
              producer.lastSequence(),
              producer.lastTimestamp(),
              producer.coordinatorEpoch,
              open == null ? -1 : open.firstOffset));
    }
    return all;
  }

  /** The max timestamp of the original that {@link #check} last found. */
  public long duplicateTimestamp() {
    return duplicateTimestamp;
  }

  public void add(ByteBuffer buffer, int at, long nowMs) {
    long id = Batch.producerId(buffer, at);
    if (id < 0) {
      return;
    }
    Producer producer = producers.get(id);
    if (producer == null) {
      Producer idlest = producers.size() >= MAX_PRODUCERS ? idlest() : null;
      if (idlest != null) {
        displace(idlest);
      }
      producer = new Producer(id);
      producers.put(id, producer);
    }
    producer.moveBefore(order);
    producer.enter(Batch.producerEpoch(buffer, at));
    long offset = Batch.baseOffset(buffer, at);
    Marker marker = Marker.read(buffer, at);
    if (marker != null) {
      producer.markerOffset = offset;
      producer.markerTimestamp = Batch.maxTimestamp(buffer, at);
      producer.coordinatorEpoch = marker.coordinatorEpoch();
      transactions.end(marker, offset);
    } else if (!Batch.isControl(buffer, at)) {
      producer.addBatch(buffer, at);
      // A batch that compaction has emptied may outlive its marker.
      if (Batch.isTransactional(buffer, at) && Batch.recordCount(buffer, at) > 0) {
        transactions.begin(id, producer.epoch, offset);
      }
    }
    producer.lastAppendMs = nowMs;
  }

  /** Forgets producers that last wrote at or before a time, and returns whether there were any. */
  public boolean expire(long idleSinceMs) {
    List<Producer> expired =
        entries().stream().filter(producer -> isIdle(producer, idleSinceMs)).toList();
    for (Producer producer : expired) {
      if (producer.id == DISPLACED_ID) {
        displaced = null;
      } else {
        remove(producer);
      }
    }
    return !expired.isEmpty();
  }

  /** Whether {@link #expire} would forget a producer. */
  public boolean anyIdleSince(long idleSinceMs) {
    for (Producer producer : producers.values()) {
      if (isIdle(producer, idleSinceMs)) {
        return true;
      }
    }
    return displaced != null && displaced.lastAppendMs <= idleSinceMs;
  }

  /** Whether a producer with an open transaction last wrote at or before a time. */
  public boolean anyInTransactionSince(long idleSinceMs) {
    return transactions.anyOpen(id -> producers.get(id).lastAppendMs <= idleSinceMs);
  }

  public boolean anyWroteFrom(long offset) {
    for (Producer producer : producers.values()) {
      if (producer.lastOffset() >= offset) {
        return true;
      }
    }
    return false;
  }

  /**
   * Whether a replica needs a batch to know its producer: one of the last five, or the last marker.
   */
  public boolean remembers(ByteBuffer buffer, int at) {
    Producer producer = producers.get(Batch.producerId(buffer, at));
    if (producer == null) {
      return false;
    }
    long offset = Batch.baseOffset(buffer, at);
    return Batch.isControl(buffer, at)
        ? offset == producer.markerOffset
        : producer.words > 0 && offset >= producer.batches[OFFSET];
  }

  private static void checkEpoch(Producer producer, short epoch) {
    if (epoch < producer.epoch) {
      throw new InvalidProducerEpochException(
          "Producer %d sent epoch %d, but has moved on to %d"
              .formatted(producer.id, epoch, producer.epoch));
    }
  }

  /** The next marker would decide for an open transaction and for this batch alike. */
  private void checkTransaction(ByteBuffer buffer, int at) {
    Transaction open = transactions.openOf(Batch.producerId(buffer, at));
    if (open != null
        && (!Batch.isTransactional(buffer, at) || open.epoch != Batch.producerEpoch(buffer, at))) {
      throw new InvalidTxnStateException(
          "The batch is no part of the transaction that producer %d has had open since offset %d"
              .formatted(open.producerId, open.firstOffset));
    }
  }

  private boolean isIdle(Producer producer, long idleSinceMs) {
    return producer.lastAppendMs <= idleSinceMs && transactions.openOf(producer.id) == null;
  }

  /** The producer that would lose its place. One with an open transaction never does. */
  private @Nullable Producer idlest() {
    Producer producer = order.next;
    while (producer.id != order.id && transactions.openOf(producer.id) != null) {
      producer = producer.next;
    }
    return producer.id == order.id ? null : producer;
  }

  private List<Producer> marked() {
    return producers.values().stream().filter(producer -> producer.markerOffset >= 0).toList();
  }

  /** Neither refusal is retriable, or the producer's next batch could overtake this one. */
  private void checkUnknown(ByteBuffer buffer, int at, long nowMs) {
    long id = Batch.producerId(buffer, at);
    long timestamp = Math.min(Batch.baseTimestamp(buffer, at), Batch.maxTimestamp(buffer, at));
    if (displaced != null
        && id <= displaced.last(SEQUENCE)
        && Math.max(0, timestamp) - CLOCK_SKEW.toMillis() <= displaced.last(TIMESTAMP)) {
      throw new PolicyViolationException(
          ("The partition has forgotten idle producers to stay within %d, so this batch of producer"
                  + " %d may have been stored already; a new producer can send it")
              .formatted(MAX_PRODUCERS, id));
    }
    if (producers.size() < MAX_PRODUCERS) {
      return;
    }
    Producer idlest = idlest();
    if (idlest == null || nowMs - idlest.lastAppendMs < IDLE_TIME.toMillis()) {
      throw new PolicyViolationException(
          ("%d producers have written to the partition within %d minutes, and it takes no more;"
                  + " reuse producers, or set enable.idempotence=false in short-lived ones")
              .formatted(MAX_PRODUCERS, IDLE_TIME.toMinutes()));
    }
  }

  private void displace(Producer producer) {
    remove(producer);
    if (displaced == null) {
      displaced = new Producer(DISPLACED_ID);
      displaced.words = WORDS;
    }
    long[] bounds = displaced.batches;
    bounds[SEQUENCE] = Math.max(bounds[SEQUENCE], producer.id);
    for (int i = 0; i < producer.words; i += WORDS) {
      bounds[TIMESTAMP] = Math.max(bounds[TIMESTAMP], producer.batches[i + TIMESTAMP]);
    }
    displaced.lastAppendMs = Math.max(displaced.lastAppendMs, producer.lastAppendMs);
  }

  private void remove(Producer producer) {
    producers.remove(producer.id);
    producer.unlink();
  }

  private List<Producer> entries() {
    List<Producer> entries = new ArrayList<>(producers.values());
    if (displaced != null) {
      entries.add(displaced);
    }
    return entries;
  }
}
