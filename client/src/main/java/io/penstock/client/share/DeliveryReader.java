package io.penstock.client.share;

import static java.util.Objects.requireNonNull;

import io.penstock.client.consumer.Decoder;
import io.penstock.client.read.BatchView;
import io.penstock.link.Acknowledgement;
import io.penstock.link.Acknowledgement.Run;
import io.penstock.link.Delivery;
import io.penstock.link.Delivery.Range;
import io.penstock.protocol.record.Batch;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.errors.RecordDeserializationException;
import org.jspecify.annotations.Nullable;

/**
 * Turns one delivery after another into lots. Every offset that was dealt ends in exactly one: as a
 * record, as a gap, or with the answer that Kafka gives to what can't be read.
 */
final class DeliveryReader<K, V> {
  private static final int RUN_RECORDS = 512;
  private static final int KEPT_BYTES = 1 << 20;
  private static final long FINISHED = Long.MAX_VALUE;

  /** What the application is to be told, and the answer for the offsets that it concerns. */
  private record Fault(KafkaException cause, long lastOffset, byte answer) {}

  private final Decoder<K, V> decoder;
  private final boolean strictLimit;
  private final BatchView batch = new BatchView(RUN_RECORDS);

  private @Nullable WorkSession session;
  private @Nullable Delivery delivery;
  private List<Range> ranges = List.of();
  private int rangeIndex;
  private Optional<Short> deliveryCount = Optional.empty();
  private long rangeLastOffset;

  /** The first offset that was dealt and is in no lot yet. */
  private long nextOffset = FINISHED;

  private long batchLastOffset;
  private @Nullable Fault fault;
  private boolean waiting;

  /** Stays set if opening a batch throws an error, so that it is not passed over as a gap. */
  private boolean entering;

  private long bytes;

  // The lot being made.
  private List<ConsumerRecord<K, V>> records = List.of();
  private int expectedRecords;
  private List<Run> others = new ArrayList<>();

  DeliveryReader(Decoder<K, V> decoder, boolean strictLimit) {
    this.decoder = decoder;
    this.strictLimit = strictLimit;
  }

  /** The session whose delivery is unfinished, if there is one. */
  @Nullable WorkSession session() {
    if (session != null && session.hasEnded()) {
      close(); // Its locks are gone, and its bytes may be.
    }
    return session;
  }

  void open(WorkSession from) {
    session = from;
    delivery = requireNonNull(from.delivery());
    ranges = delivery.ranges();
    enterRange(0);
  }

  private void close() {
    batch.unwrap(KEPT_BYTES);
    requireNonNull(delivery).close();
    delivery = null;
    session = null;
    fault = null;
    waiting = false;
    entering = false;
  }

  /** Whether the last {@link #read} stopped for a batch that has not arrived. */
  boolean isWaiting() {
    return waiting;
  }

  boolean hasFault() {
    return fault != null;
  }

  /** The bytes of the records read since the last call. */
  long takeBytes() {
    long taken = bytes;
    bytes = 0;
    return taken;
  }

  /**
   * Reads up to so many records, and then to the end of their batch unless the limit is strict. It
   * stops before a fault. Whatever it throws, the next {@link #takeLot} has what was read.
   *
   * @throws KafkaException if the link has failed
   */
  void read(int maxRecords) {
    Delivery source = requireNonNull(delivery);
    TopicPartition name = source.partition().topicPartition();
    waiting = false;
    while (nextOffset != FINISHED && fault == null && !waiting) {
      boolean full = records.size() >= maxRecords;
      if (full && (strictLimit || !batch.hasRecord())) {
        return;
      } else if (batch.hasRecord()) {
        readRecords(name, strictLimit ? maxRecords : Integer.MAX_VALUE);
      } else if (entering) {
        enterBatch(source);
      } else {
        switch (source.next()) {
          case BATCH -> entering = true;
          case WAIT -> waiting = true;
          case END -> answerThrough(FINISHED - 1, Acknowledgement.GAP);
          case LOST -> answerThrough(FINISHED - 1, Acknowledgement.RELEASE);
        }
      }
    }
  }

  private void enterBatch(Delivery source) {
    batchLastOffset = Batch.lastOffset(source.buffer(), source.position());
    try {
      batch.wrap(source.buffer(), source.position(), source.sizeBytes());
    } catch (CorruptRecordException e) {
      onCorrupt(e);
    }
    entering = false;
    requireNonNull(session).onBatch(source.sizeBytes());
  }

  private void readRecords(TopicPartition name, int maxRecords) {
    int aheadBytes = batch.remainingBytes();
    CorruptRecordException corruption = null;
    try {
      while (nextOffset != FINISHED && records.size() < maxRecords && batch.nextRecord()) {
        long offset = batch.offset();
        if (offset > nextOffset) {
          answerThrough(offset - 1, Acknowledgement.GAP);
        }
        if (offset == nextOffset) {
          take(decode(name));
          passThrough(offset);
        } else {
          aheadBytes -= batch.recordBytes();
        }
      }
    } catch (RecordDeserializationException e) {
      fault = new Fault(e, nextOffset, Acknowledgement.RELEASE);
    } catch (CorruptRecordException e) {
      corruption = e;
    } finally {
      bytes += aheadBytes - batch.remainingBytes();
    }
    if (corruption != null) {
      onCorrupt(corruption);
    }
  }

  private ConsumerRecord<K, V> decode(TopicPartition name) {
    try {
      return decoder.decode(name, batch, deliveryCount);
    } catch (Throwable e) {
      batch.repeatRecord(); // Or else it would be taken for a gap, and never come again.
      throw e;
    }
  }

  private void onCorrupt(CorruptRecordException cause) {
    batch.unwrap(KEPT_BYTES);
    String message =
        "The batch of %s that ends at offset %d is corrupt, so its records are rejected: %s"
            .formatted(
                requireNonNull(delivery).partition().topicPartition(),
                batchLastOffset,
                cause.getMessage());
    fault =
        new Fault(
            new CorruptRecordException(message, cause), batchLastOffset, Acknowledgement.REJECT);
  }

  /** Puts the answer for the fault in the next lot, and returns what to throw. */
  KafkaException takeFault() {
    Fault taken = requireNonNull(fault);
    fault = null;
    answerThrough(taken.lastOffset(), taken.answer());
    return taken.cause();
  }

  /** What was read since the last call, if anything. A finished delivery is closed. */
  @Nullable Lot<K, V> takeLot() {
    Lot<K, V> lot = null;
    if (!records.isEmpty() || !others.isEmpty()) {
      lot =
          new Lot<>(requireNonNull(session), requireNonNull(delivery).partition(), records, others);
      expectedRecords = records.size();
      records = List.of();
      others = new ArrayList<>();
    }
    if (nextOffset == FINISHED) {
      close();
    }
    return lot;
  }

  private void take(ConsumerRecord<K, V> record) {
    if (records.isEmpty()) {
      // A list made ahead could grow old between polls, and then keep its records from dying young.
      records = new ArrayList<>(expectedRecords);
    }
    records.add(record);
  }

  private void answerThrough(long lastOffset, byte type) {
    while (nextOffset != FINISHED && nextOffset <= lastOffset) {
      long last = Math.min(lastOffset, rangeLastOffset);
      others.add(new Run(nextOffset, last, type));
      passThrough(last);
    }
  }

  private void passThrough(long offset) {
    nextOffset = offset + 1;
    if (offset == rangeLastOffset) {
      enterRange(rangeIndex + 1);
    }
  }

  private void enterRange(int index) {
    rangeIndex = index;
    if (index == ranges.size()) {
      nextOffset = FINISHED;
    } else {
      Range range = ranges.get(index);
      nextOffset = range.firstOffset();
      rangeLastOffset = range.lastOffset();
      deliveryCount = Optional.of(range.deliveryCount());
    }
  }
}
