package io.penstock.storage.checkpoint;

import io.penstock.protocol.record.Batch;
import io.penstock.storage.disk.CheckedFile;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.agrona.collections.Long2ObjectHashMap;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.OutOfOrderSequenceException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.jspecify.annotations.Nullable;

/**
 * Each idempotent producer's epoch and last five batches. Guarded by the log's state.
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
 * </pre>
 */
public final class ProducerStates {
  public static final long NOT_DUPLICATE = -1;

  /** The version of a checked file that holds only this. */
  public static final int SNAPSHOT_VERSION = 1;

  public static final int MAX_PRODUCERS = 50_000;

  /** Well beyond the 2 and 5 minutes for which Kafka's client and librdkafka retry by default. */
  private static final Duration IDLE_TIME = Duration.ofMinutes(15);

  /** Under LogAppendTime, a resend's own timestamp is compared with the broker's clock. */
  private static final Duration CLOCK_SKEW = Duration.ofMinutes(5);

  private static final long DISPLACED_ID = -2;

  private static final int BATCHES = 5;
  private static final int SEQUENCE = 0;
  private static final int DELTA = 1;
  private static final int OFFSET = 2;
  private static final int TIMESTAMP = 3;
  private static final int WORDS = 4;

  private final Long2ObjectHashMap<Producer> producers = new Long2ObjectHashMap<>();

  /** The head of a ring of all producers by their last offset. The one after it is the idlest. */
  private final Producer order = new Producer(-1);

  /** Bounds on the ids, timestamps and append times of the producers that lost their place. */
  private @Nullable Producer displaced;

  private long duplicateTimestamp;

  public static ProducerStates decode(ByteBuffer in) {
    ProducerStates states = new ProducerStates();
    List<Producer> known = new ArrayList<>();
    for (int left = in.getInt(); left > 0; left--) {
      Producer producer = new Producer(in.getLong());
      producer.epoch = in.getShort();
      producer.lastAppendMs = in.getLong();
      producer.words = in.get() * WORDS;
      for (int i = 0; i < producer.words; i++) {
        producer.batches[i] = in.getLong();
      }
      if (producer.id == DISPLACED_ID) {
        states.displaced = producer;
      } else {
        known.add(producer);
      }
    }
    known.sort(Comparator.comparingLong(producer -> producer.last(OFFSET)));
    for (Producer producer : known) {
      states.producers.put(producer.id, producer);
      producer.moveBefore(states.order);
    }
    return states;
  }

  int encodedBytes() {
    int bytes = Integer.BYTES;
    for (Producer producer : entries()) {
      bytes += Short.BYTES + Byte.BYTES + (2 + producer.words) * Long.BYTES;
    }
    return bytes;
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
  }

  /** The contents of a snapshot file. */
  public ByteBuffer snapshot() {
    ByteBuffer file = CheckedFile.allocate(SNAPSHOT_VERSION, encodedBytes());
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
    if (epoch < producer.epoch) {
      throw new InvalidProducerEpochException(
          "Producer "
              + producer.id
              + " sent epoch "
              + epoch
              + ", but has moved on to "
              + producer.epoch);
    }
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
      expected = Batch.addToSequence((int) producer.last(SEQUENCE), (int) producer.last(DELTA) + 1);
    }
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
      if (producers.size() >= MAX_PRODUCERS) {
        displace(order.next);
      }
      producer = new Producer(id);
      producers.put(id, producer);
    }
    producer.moveBefore(order);
    long[] batches = producer.batches;
    short epoch = Batch.producerEpoch(buffer, at);
    if (epoch != producer.epoch) {
      producer.epoch = epoch;
      producer.words = 0;
    } else if (producer.words == batches.length) {
      producer.words -= WORDS;
      System.arraycopy(batches, WORDS, batches, 0, producer.words);
    }
    batches[producer.words + SEQUENCE] = Batch.baseSequence(buffer, at);
    batches[producer.words + DELTA] = Batch.lastOffsetDelta(buffer, at);
    batches[producer.words + OFFSET] = Batch.baseOffset(buffer, at);
    batches[producer.words + TIMESTAMP] = Batch.maxTimestamp(buffer, at);
    producer.words += WORDS;
    producer.lastAppendMs = nowMs;
  }

  /** Forgets producers that last wrote at or before a time, and returns whether there were any. */
  public boolean expire(long idleSinceMs) {
    List<Producer> expired =
        entries().stream().filter(producer -> producer.lastAppendMs <= idleSinceMs).toList();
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
      if (producer.lastAppendMs <= idleSinceMs) {
        return true;
      }
    }
    return displaced != null && displaced.lastAppendMs <= idleSinceMs;
  }

  public boolean anyWroteFrom(long offset) {
    for (Producer producer : producers.values()) {
      if (producer.last(OFFSET) >= offset) {
        return true;
      }
    }
    return false;
  }

  /** Whether a batch is one of its producer's last five, by which a replica must know it. */
  public boolean remembers(ByteBuffer buffer, int at) {
    Producer producer = producers.get(Batch.producerId(buffer, at));
    return producer != null && Batch.baseOffset(buffer, at) >= producer.batches[OFFSET];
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
    if (producers.size() >= MAX_PRODUCERS
        && nowMs - order.next.lastAppendMs < IDLE_TIME.toMillis()) {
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

  private static final class Producer {
    final long id;
    final long[] batches = new long[BATCHES * WORDS];
    int words;
    short epoch;
    long lastAppendMs;
    Producer previous = this;
    Producer next = this;

    Producer(long id) {
      this.id = id;
    }

    void moveBefore(Producer other) {
      if (next.id != other.id) {
        unlink();
        previous = other.previous;
        next = other;
        previous.next = this;
        other.previous = this;
      }
    }

    void unlink() {
      previous.next = next;
      next.previous = previous;
    }

    long last(int field) {
      return batches[words - WORDS + field];
    }
  }
}
