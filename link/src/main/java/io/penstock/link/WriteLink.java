package io.penstock.link;

import io.penstock.link.wire.SessionApis.ProducerId;
import io.penstock.link.wire.TransactionCalls;
import io.penstock.protocol.record.RecordFault;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Carries batches to one broker. Every accepted batch is answered once, in the order offered. */
public interface WriteLink extends Link {
  /** Receives the answer to the oldest unanswered batch. It does not call back into the link. */
  interface AckHandler {
    /**
     * Takes one answer.
     *
     * @param errorCode Kafka's error code, 0 for success
     * @param baseOffset the offset of the batch's first record, or -1 if unknown
     * @param appendTimeMs the broker's timestamp if the topic uses log append time, or -1
     */
    void onAck(short errorCode, long baseOffset, long appendTimeMs);

    /**
     * Takes a refusal about which the broker said more than its code.
     *
     * @param message the broker's words, or empty
     * @param faults finds the records to blame, if any, given the batch
     */
    void onRefusal(short errorCode, String message, Function<ByteBuffer, List<RecordFault>> faults);
  }

  /**
   * Offers one sealed batch, held in the first {@code sizeBytes} of {@code batch}. The bytes stay
   * unchanged until the batch is answered or the link is closed, so a link may accept a batch that
   * is larger than its ring and send the rest from {@link #poll}. A batch with {@code acks=0} is
   * answered too.
   *
   * @return false for back pressure; the next offer may be of another batch
   */
  boolean offer(Destination destination, ByteBuffer batch, int sizeBytes);

  /**
   * Ends the transaction of the batches that went before, at a broker that is also its coordinator.
   * The future completes within {@link #poll} or {@link #close}.
   *
   * @return who the producer is next; or null if it takes a request, as it does on {@code tcp} and
   *     while anything is unanswered
   */
  default @Nullable CompletableFuture<ProducerId> endTransaction(
      TransactionCalls transaction, boolean commit) {
    return null;
  }

  /** Ends a round of offers: sends what was held back for coalescing, or rings the doorbell. */
  void flush();

  /** Hands over the answers that have arrived, and returns how many. */
  int poll(AckHandler handler);

  /**
   * As {@link #armWakeup(Runnable)}.
   *
   * @param hasBacklog whether more batches wait, so that several answers may share one wake-up
   */
  default boolean armWakeup(Runnable wakeup, boolean hasBacklog) {
    return armWakeup(wakeup);
  }
}
