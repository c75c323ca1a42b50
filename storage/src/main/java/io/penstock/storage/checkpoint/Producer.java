package io.penstock.storage.checkpoint;

import io.penstock.protocol.record.Batch;
import java.nio.ByteBuffer;

/** One producer's epoch, last five batches and last marker, and its link in a ring of producers. */
final class Producer {
  // The words of a batch.
  static final int SEQUENCE = 0;
  static final int DELTA = 1;
  static final int OFFSET = 2;
  static final int TIMESTAMP = 3;
  static final int WORDS = 4;

  private static final int BATCHES = 5;

  final long id;

  /** Of the current epoch, oldest first. A marker may begin an epoch, which then has none. */
  final long[] batches = new long[BATCHES * WORDS];

  int words;
  short epoch;
  long lastAppendMs;

  long markerOffset = -1;
  long markerTimestamp = Batch.NO_TIMESTAMP;
  int coordinatorEpoch = -1;

  Producer previous = this;
  Producer next = this;

  Producer(long id) {
    this.id = id;
  }

  /** Moves to an epoch, in which sequences start again if it is another. */
  void enter(short newEpoch) {
    if (newEpoch != epoch) {
      epoch = newEpoch;
      words = 0;
    }
  }

  void addBatch(ByteBuffer buffer, int at) {
    if (words == batches.length) {
      words -= WORDS;
      System.arraycopy(batches, WORDS, batches, 0, words);
    }
    batches[words + SEQUENCE] = Batch.baseSequence(buffer, at);
    batches[words + DELTA] = Batch.lastOffsetDelta(buffer, at);
    batches[words + OFFSET] = Batch.baseOffset(buffer, at);
    batches[words + TIMESTAMP] = Batch.maxTimestamp(buffer, at);
    words += WORDS;
  }

  long last(int field) {
    return batches[words - WORDS + field];
  }

  /** The base offset of its latest batch or marker. */
  long lastOffset() {
    return words == 0 ? markerOffset : Math.max(markerOffset, last(OFFSET));
  }

  long lastTimestamp() {
    return lastOffset() == markerOffset ? markerTimestamp : last(TIMESTAMP);
  }

  int lastSequence() {
    return words == 0
        ? Batch.NO_SEQUENCE
        : Batch.addToSequence((int) last(SEQUENCE), (int) last(DELTA));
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
}
