package io.penstock.link.onesided;

import io.penstock.link.AbortFilter;
import io.penstock.protocol.control.ControlReply.Aborts;
import io.penstock.protocol.control.ControlRequest.ListAborts;
import io.penstock.protocol.record.Batch;
import io.penstock.protocol.status.StatusEntry;
import io.penstock.protocol.status.StatusEntry.Mark;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.CorruptRecordException;

/**
 * What a {@code read_committed} feed may hand over, and which of that was aborted.
 *
 * <p>It asks the broker for the aborts ahead when it first meets a transaction, and again in each
 * older segment. Once it knows them all, the status entry tells it of each new one. It asks again
 * only if two come between two looks.
 */
final class CommittedView {
  private static final long UNKNOWN = -1;

  private final Requests requests;
  private final int feed;
  private final Runnable onAnswer;
  private final Consumer<KafkaException> onFailure;
  private final AbortFilter filter = new AbortFilter();

  /**
   * Compaction removes aborted records and the word of them, so a list fits one generation only.
   */
  private long generation = UNKNOWN;

  /** The filter knows every abort below this offset. */
  private long throughOffset;

  /** How many aborts the log has seen, for as long as the filter has missed none. */
  private long abortCount = UNKNOWN;

  private boolean asking;
  private boolean aborted;

  CommittedView(
      Requests requests, int feed, Runnable onAnswer, Consumer<KafkaException> onFailure) {
    this.requests = requests;
    this.feed = feed;
    this.onAnswer = onAnswer;
    this.onFailure = onFailure;
  }

  /**
   * Whether the feed may move on to a batch. If not, a new status or an answer will change that.
   *
   * @param status of the generation that the batch was read in
   */
  boolean admits(StatusEntry status, ByteBuffer buffer, int position) {
    long lastOffset = Batch.lastOffset(buffer, position);
    aborted = false;
    if (lastOffset >= status.offset(Mark.HIGH_WATERMARK)) {
      // Its bytes lie below the watermark. Waiting for such an offset would hide the damage.
      throw new CorruptRecordException("the next batch claims to end at offset " + lastOffset);
    } else if (lastOffset >= status.lastStableOffset()) {
      return false;
    } else if (!Batch.isTransactional(buffer, position)) {
      return true;
    } else if (asking || status.generation() < generation) {
      return false;
    }
    if (status.generation() == generation) {
      follow(status);
      if (lastOffset < throughOffset) {
        aborted = filter.isAborted(buffer, position);
        return true;
      }
    }
    ask(lastOffset);
    return false;
  }

  /** Of the batch last admitted. */
  boolean isAborted() {
    return aborted;
  }

  private void follow(StatusEntry status) {
    if (abortCount == UNKNOWN) {
      return;
    }
    if (status.abortCount() == abortCount + 1) {
      filter.add(status.abortedProducerId(), status.abortedOffset());
      abortCount++;
    }
    if (status.abortCount() <= abortCount) { // The status may be older than the list.
      throughOffset = Math.max(throughOffset, status.lastStableOffset());
    } else {
      abortCount = UNKNOWN;
    }
  }

  private void ask(long offset) {
    asking = true;
    requests.ask(
        new ListAborts(feed, offset),
        Aborts.class,
        reply -> {
          asking = false;
          generation = reply.generation();
          throughOffset = reply.throughOffset();
          abortCount = reply.abortCount();
          filter.clear();
          reply.aborts().forEach(abort -> filter.add(abort.producerId(), abort.firstOffset()));
          onAnswer.run();
        },
        onFailure);
  }
}
