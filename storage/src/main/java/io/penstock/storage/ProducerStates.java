package io.penstock.storage;

import io.penstock.protocol.record.Batch;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.agrona.collections.Long2ObjectHashMap;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.OutOfOrderSequenceException;

/**
 * Each idempotent producer's epoch and last five batches. Guarded by the log's state.
 *
 * <pre>
 * count int32, then for each producer:
 *   id int64, epoch int16, last append ms int64, batch count int8, then for each, oldest first:
 *     base sequence, last offset delta, base offset, max timestamp: int64
 * </pre>
 */
final class ProducerStates {
  static final long NOT_DUPLICATE = -1;

  /** The version of a checked file that holds only this. */
  static final int SNAPSHOT_VERSION = 1;

  /** Beyond this many, the idler half expire early. */
  static final int MAX_PRODUCERS = 50_000;

  private static final int BATCHES = 5;
  private static final int SEQUENCE = 0;
  private static final int DELTA = 1;
  private static final int OFFSET = 2;
  private static final int TIMESTAMP = 3;
  private static final int WORDS = 4;

  private final Long2ObjectHashMap<Producer> producers = new Long2ObjectHashMap<>();
  private long duplicateTimestamp;

  static ProducerStates decode(ByteBuffer in) {
    ProducerStates states = new ProducerStates();
    for (int left = in.getInt(); left > 0; left--) {
      Producer producer = new Producer(in.getLong());
      producer.epoch = in.getShort();
      producer.lastAppendMs = in.getLong();
      producer.words = in.get() * WORDS;
      for (int i = 0; i < producer.words; i++) {
        producer.batches[i] = in.getLong();
      }
      states.producers.put(producer.id, producer);
    }
    return states;
  }

  int encodedBytes() {
    int bytes = Integer.BYTES;
    for (Producer producer : producers.values()) {
      bytes += Short.BYTES + Byte.BYTES + (2 + producer.words) * Long.BYTES;
    }
    return bytes;
  }

  void encode(ByteBuffer out) {
    out.putInt(producers.size());
    for (Producer producer : producers.values()) {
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
  ByteBuffer snapshot() {
    ByteBuffer file = CheckedFile.allocate(SNAPSHOT_VERSION, encodedBytes());
    encode(file);
    return file;
  }

  /** Returns a duplicate's original offset, or {@link #NOT_DUPLICATE} if the batch may follow. */
  long check(ByteBuffer buffer, int at) {
    Producer producer = producers.get(Batch.producerId(buffer, at));
    if (producer == null) {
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
  long duplicateTimestamp() {
    return duplicateTimestamp;
  }

  void add(ByteBuffer buffer, int at, long nowMs) {
    long id = Batch.producerId(buffer, at);
    if (id < 0) {
      return;
    }
    Producer producer = producers.get(id);
    if (producer == null) {
      if (producers.size() >= MAX_PRODUCERS) {
        expireIdlerHalf();
      }
      producer = new Producer(id);
      producers.put(id, producer);
    }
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
  boolean expire(long idleSinceMs) {
    return producers.values().removeIf(producer -> producer.lastAppendMs <= idleSinceMs);
  }

  boolean anyWroteFrom(long offset) {
    for (Producer producer : producers.values()) {
      if (producer.last(OFFSET) >= offset) {
        return true;
      }
    }
    return false;
  }

  /** Whether a batch is one of its producer's last five, by which a replica must know it. */
  boolean remembers(ByteBuffer buffer, int at) {
    Producer producer = producers.get(Batch.producerId(buffer, at));
    return producer != null && Batch.baseOffset(buffer, at) >= producer.batches[OFFSET];
  }

  private void expireIdlerHalf() {
    List<Producer> idlestFirst = new ArrayList<>(producers.values());
    idlestFirst.sort(Comparator.comparingLong(producer -> producer.last(OFFSET)));
    idlestFirst
        .subList(0, idlestFirst.size() / 2)
        .forEach(producer -> producers.remove(producer.id));
  }

  private static final class Producer {
    final long id;
    final long[] batches = new long[BATCHES * WORDS];
    int words;
    short epoch;
    long lastAppendMs;

    Producer(long id) {
      this.id = id;
    }

    long last(int field) {
      return batches[words - WORDS + field];
    }
  }
}
