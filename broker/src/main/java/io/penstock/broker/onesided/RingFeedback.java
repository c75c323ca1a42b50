package io.penstock.broker.onesided;

import io.penstock.broker.network.ErrorCounts;
import io.penstock.broker.partition.TransactionEnder.Successor;
import io.penstock.protocol.Words;
import io.penstock.protocol.record.RecordRules;
import io.penstock.protocol.ring.Ack;
import io.penstock.protocol.ring.RingLayout;
import io.penstock.rdma.MirrorSource;
import java.nio.ByteBuffer;

/**
 * All that a ring tells its writer. On rdma a {@link #flush} writes it into the writer's own
 * memory. The ring's agent only.
 */
final class RingFeedback {
  private final ByteBuffer memory;
  private final MirrorSource mirror;
  private final ErrorCounts errors;
  private final Progress progress = new Progress();
  private long head;
  private long answered;
  private long flushedHead;
  private long flushedAnswers;

  /** Once the ring is recalled, how many batches its writer can have sent without knowing. */
  private long excusedBatches = -1;

  private volatile boolean dueBack;

  RingFeedback(ByteBuffer memory, MirrorSource mirror, ErrorCounts errors) {
    this.errors = errors;
    this.memory = memory;
    this.mirror = mirror;
  }

  /** Any thread. */
  Progress progress() {
    return progress;
  }

  /** How many batches have their answer. */
  long answered() {
    return answered;
  }

  void setHead(long count) {
    head = count;
    // Release: the client may overwrite these bytes as soon as it sees this, so copy first.
    Words.putRelease(memory, RingLayout.HEAD, RingLayout.counter(count));
  }

  void answerStored(long baseOffset, long appendTimeMs) {
    int position = RingLayout.ackPosition(answered);
    Ack.publish(memory, position, answered++, (short) 0, baseOffset, appendTimeMs);
  }

  void answerEnded(Successor successor) {
    answerStored(successor.producerId(), successor.producerEpoch());
  }

  void answerRefused(RuntimeException failure) {
    int position = RingLayout.ackPosition(answered);
    short errorCode = TransportRefusal.errorCode(failure);
    errors.add("RingWrite", errorCode);
    if (failure.getCause() instanceof RecordRules.Breach breach) {
      Ack.publish(memory, position, answered++, errorCode, breach.rules());
    } else {
      Ack.publish(memory, position, answered++, errorCode, -1, -1);
    }
  }

  /** Has the next flush ask the writer to give a borrowed ring back. */
  void recall() {
    // The word comes before the answers, so a writer that has a later answer has the recall too.
    excusedBatches = answered + RingLayout.MAX_IN_FLIGHT;
    Words.put(memory, RingLayout.RECALLED, 1);
    mark(RingLayout.RECALLED, Long.BYTES);
  }

  /** Whether the ring was recalled, and it is not the broker that delays its return. Any thread. */
  boolean isDueBack() {
    return dueBack;
  }

  /**
   * Sends what has changed, and then wakes the writer if it sleeps.
   *
   * @param owesMore whether the writer is still waiting for the broker
   */
  void flush(boolean owesMore) {
    if (excusedBatches >= 0) {
      dueBack = !owesMore || answered >= excusedBatches;
    }
    if (flushedHead != head) {
      flushedHead = head;
      mark(RingLayout.HEAD, Long.BYTES);
    }
    for (; flushedAnswers < answered; flushedAnswers++) {
      mark(RingLayout.ackPosition(flushedAnswers), Ack.BYTES);
    }
    mirror.flush();
    progress.advanceTo(head + answered);
  }

  private void mark(int position, int length) {
    mirror.mark(position - RingLayout.FEEDBACK, length);
  }
}
