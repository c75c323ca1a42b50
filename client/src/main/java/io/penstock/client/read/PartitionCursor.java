package io.penstock.client.read;

import static io.penstock.client.read.Bookmark.NO_EPOCH;
import static io.penstock.client.read.Bookmark.NO_TARGET;
import static io.penstock.client.read.Bookmark.UNRESOLVED;

import io.penstock.client.PartitionReader;
import io.penstock.client.RecordHandler;
import io.penstock.link.Transport;
import io.penstock.link.network.Failures;
import java.util.Optional;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * A position in one partition of a {@link ReadEngine}, and the records from there on, out of the
 * feed that its {@link FeedKeeper} has. A failure that is not retriable is thrown by every {@link
 * #poll} until the next seek.
 */
public final class PartitionCursor implements AutoCloseable {
  /** Bounds one poll's work when batches hold nothing for the application. */
  private static final int MAX_BATCHES_PER_POLL = 4096;

  private final ReadEngine engine;
  private final TopicPartition partition;
  private final Agenda.Item item;
  private final FeedKeeper keeper;
  private final Bookmark mark = new Bookmark();

  private boolean stayedInBatch;
  private long deliveredBytes;

  PartitionCursor(ReadEngine engine, TopicPartition partition) {
    this.engine = engine;
    this.partition = partition;
    this.item = engine.agenda().add(this);
    this.keeper = new FeedKeeper(engine, partition, mark, item);
  }

  public TopicPartition partition() {
    return partition;
  }

  /** Moves to an offset. The epoch is that of the record before it, or -1 if unknown. */
  public void seek(long offset, int leaderEpoch) {
    if (offset < 0) {
      throw new IllegalArgumentException("The offset " + offset + " is negative");
    }
    keeper.restart(offset, leaderEpoch, NO_TARGET);
  }

  /** Moves to a time, {@link PartitionReader#EARLIEST} or {@link PartitionReader#LATEST}. */
  public void seekToTime(long timestampMs) {
    if (timestampMs < PartitionReader.EARLIEST) {
      throw new IllegalArgumentException("The timestamp " + timestampMs + " is negative");
    }
    keeper.restart(UNRESOLVED, NO_EPOCH, timestampMs);
  }

  /** Forgets a failure and goes on from the position: access may have been granted meanwhile. */
  public void retry() {
    keeper.retry();
  }

  /** A paused cursor hands over nothing and keeps no one awake, but still resolves its position. */
  public void pause(boolean pause) {
    keeper.pause(pause);
  }

  public boolean isPaused() {
    return keeper.isPaused();
  }

  /** The next offset to hand over; -1 before a seek, and until a seek to a time is answered. */
  public long position() {
    return mark.offset;
  }

  /** Whether the position is known, and the leader is not still to confirm its epoch. */
  public boolean isSettled() {
    return mark.isSettled();
  }

  /** The leader epoch of the record before the position, or -1 if unknown. */
  public int leaderEpoch() {
    return mark.epoch;
  }

  /** The last high watermark seen, or -1. */
  public long highWatermark() {
    return keeper.highWatermark();
  }

  /** The log's start as the feed last saw it, or -1. */
  public long logStartOffset() {
    FeedReader reader = keeper.reader();
    return reader == null ? -1 : reader.feed().logStartOffset();
  }

  /** The size of the records handed over since the last call, once decompressed. */
  public long takeDeliveredBytes() {
    long taken = deliveredBytes;
    deliveredBytes = 0;
    return taken;
  }

  /** What {@link #poll} would throw. */
  public @Nullable KafkaException failure() {
    return keeper.failure();
  }

  public Optional<Transport> transport() {
    return keeper.transport();
  }

  /** Whether the cursor is in the middle of a batch, and so holds its bytes. */
  public boolean isInBatch() {
    return !isPaused() && hasRecord();
  }

  /** Whether that batch is so large that not every partition could hold one. */
  public boolean holdsLargeBatch() {
    FeedReader reader = keeper.reader();
    return reader != null && !isPaused() && reader.unfinishedBatchBytes() > engine.shareBytes();
  }

  /** Whether a poll could hand over records, or throw. */
  boolean mayHaveMore() {
    FeedReader reader = keeper.reader();
    return !isPaused() && (failure() != null || (reader != null && !reader.isStarved()));
  }

  /** Whether the last poll neither began nor finished a batch, so the links need no service. */
  boolean stayedInBatch() {
    return stayedInBatch && hasRecord();
  }

  private boolean hasRecord() {
    FeedReader reader = keeper.reader();
    return reader != null && reader.hasRecord();
  }

  /** Polls with no limit in bytes. */
  public int poll(RecordHandler handler, int limit) {
    return poll(handler, limit, ReadAllowance.UNLIMITED);
  }

  /**
   * Hands over at most {@code limit} records without waiting. A failure that follows some records
   * is kept for the next poll.
   */
  public int poll(RecordHandler handler, int limit, ReadAllowance allowance) {
    int count = 0;
    boolean admitted = false;
    stayedInBatch = true;
    for (int batches = 0;
        count < limit && !isPaused() && batches < MAX_BATCHES_PER_POLL;
        batches++) {
      FeedReader current = keeper.reader();
      if (current == null) {
        break;
      } else if (!admitted || !current.hasRecord()) {
        admitted =
            (current.hasRecord() || (!allowance.isSpent() && loadBatch(current)))
                && allowance.take(current.remainingBytes());
        if (!admitted) {
          break;
        }
      }
      count += deliver(current, handler, limit - count);
    }
    FeedReader reader = keeper.reader();
    if (reader != null) {
      reader.release(engine.shareBytes());
    }
    KafkaException failure = keeper.failure();
    if (count == 0 && failure != null) {
      throw failure;
    }
    return count;
  }

  private boolean loadBatch(FeedReader current) {
    stayedInBatch = false;
    return keeper.loadBatch(current);
  }

  /** Hands over a run of the current batch's records. This is the hot loop. */
  private int deliver(FeedReader current, RecordHandler handler, int limit) {
    long firstPosition = mark.offset;
    int count = 0;
    int aheadBytes = current.remainingBytes();
    boolean inHandler = false;
    keeper.lend(current);
    try {
      for (boolean more = current.nextRecord();
          more;
          more = count < limit && current.nextFoundRecord()) {
        long offset = current.offset();
        if (offset >= mark.offset) {
          inHandler = true;
          handler.onRecord(current);
          inHandler = false;
          count++;
          if (keeper.reader() != current) {
            return count; // The handler has moved or closed the cursor.
          }
          mark.offset = offset + 1;
        } else {
          aheadBytes = current.remainingBytes();
        }
      }
    } catch (RuntimeException e) {
      if (keeper.reader() != current) {
        throw e;
      }
      onDeliveryFailure(current, e, firstPosition, inHandler);
      return count;
    } catch (Throwable e) { // An error, or a checked exception from Kotlin or Scala.
      // Whatever state that left the batch in, the next poll starts again from the position.
      keeper.dropFeed();
      throw e;
    } finally {
      deliveredBytes += aheadBytes - current.remainingBytes();
      keeper.takeBack(current);
    }
    if (!current.hasRecord()) {
      keeper.passBatch(current);
    } else if (count > 0) {
      mark.epoch = current.leaderEpoch();
    }
    return count;
  }

  private void onDeliveryFailure(
      FeedReader current, RuntimeException cause, long firstPosition, boolean inHandler) {
    if (mark.offset > firstPosition) {
      mark.epoch = current.leaderEpoch();
    }
    if (inHandler) {
      current.repeatRecord();
      throw cause;
    }
    keeper.onFeedFailure(Failures.unwrap(cause));
  }

  void setDue() {
    item.setDue();
  }

  void service(long nowNs) {
    keeper.service(nowNs);
  }

  /** Why the cursor cannot read, as a sentence with a space before it; empty if unknown. */
  String diagnosis() {
    return keeper.diagnosis();
  }

  @Override
  public void close() {
    keeper.leave();
    item.close();
    engine.remove(this);
  }
}
