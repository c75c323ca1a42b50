package io.penstock.client.read;

import static io.penstock.client.read.Bookmark.NO_EPOCH;
import static io.penstock.client.read.Bookmark.NO_TARGET;
import static io.penstock.client.read.Bookmark.UNRESOLVED;
import static java.util.Objects.requireNonNull;

import io.penstock.client.PartitionReader;
import io.penstock.client.RecordHandler;
import io.penstock.client.cluster.ClusterView;
import io.penstock.client.cluster.Leader;
import io.penstock.link.FeedRequest;
import io.penstock.link.Link;
import io.penstock.link.ReadLink;
import io.penstock.link.RedirectedException;
import io.penstock.link.Transport;
import io.penstock.link.TransportUnavailableException;
import io.penstock.link.network.Failures;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.errors.OffsetOutOfRangeException;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/**
 * A position in one partition of a {@link ReadEngine}. It goes from a seek, through a look-up or a
 * check for truncation where one is needed, to a feed; after a retriable failure it starts again
 * from its position. Any other failure is thrown by every {@link #poll} until the next seek.
 */
public final class PartitionCursor implements AutoCloseable {
  /** Bounds one poll's work when batches hold nothing for the application. */
  private static final int MAX_BATCHES_PER_POLL = 4096;

  private final ReadEngine engine;
  private final TopicPartition partition;
  private final LeaderTracker tracker;
  private final Agenda.Item item;
  private final ReplicaChoice choice;
  private final Bookmark mark = new Bookmark();

  private long highWatermark = -1;
  private boolean paused;
  private boolean stayedInBatch;
  private boolean feedStays;
  private long pausedBytes;
  private long deliveredBytes;
  private @Nullable KafkaException failure;
  private @Nullable Source source;
  private @Nullable FeedReader reader;

  /** The reader whose record a handler has. Its bytes stay until the handler returns. */
  private @Nullable FeedReader lent;

  PartitionCursor(ReadEngine engine, TopicPartition partition) {
    this.engine = engine;
    this.partition = partition;
    this.tracker = new LeaderTracker(partition, engine.metadata(), engine.nowNs());
    this.item = engine.agenda().add(this);
    this.choice = new ReplicaChoice(partition, engine.surroundings(), engine.metadata(), item);
  }

  public TopicPartition partition() {
    return partition;
  }

  /** Moves to an offset. The epoch is that of the record before it, or -1 if unknown. */
  public void seek(long offset, int leaderEpoch) {
    if (offset < 0) {
      throw new IllegalArgumentException("The offset " + offset + " is negative");
    }
    restart(offset, leaderEpoch, NO_TARGET);
  }

  /** Moves to a time, {@link PartitionReader#EARLIEST} or {@link PartitionReader#LATEST}. */
  public void seekToTime(long timestampMs) {
    if (timestampMs < PartitionReader.EARLIEST) {
      throw new IllegalArgumentException("The timestamp " + timestampMs + " is negative");
    }
    restart(UNRESOLVED, NO_EPOCH, timestampMs);
  }

  private void restart(long offset, int leaderEpoch, long timestampMs) {
    dropFeed();
    mark.moveTo(offset, leaderEpoch, timestampMs);
    tracker.onSeek();
    retry();
  }

  /** Forgets a failure and goes on from the position: access may have been granted meanwhile. */
  public void retry() {
    failure = null;
    mark.abandonLookUp();
    setDue();
    engine.wakeup();
  }

  /** A paused cursor hands over nothing and keeps no one awake, but still resolves its position. */
  public void pause(boolean pause) {
    if (paused && !pause) {
      engine.wakeup();
    }
    if (paused != pause) {
      setDue();
      item.setReady();
    }
    paused = pause;
    if (reader != null) {
      reader.feed().pause(pause);
    }
  }

  public boolean isPaused() {
    return paused;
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
    if (reader != null && reader.feed().highWatermark() >= 0) {
      highWatermark = reader.feed().highWatermark();
    }
    return highWatermark;
  }

  /** The log's start as the feed last saw it, or -1. */
  public long logStartOffset() {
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
    return failure;
  }

  public Optional<Transport> transport() {
    return Optional.ofNullable(source).map(Source::link).map(Link::transport);
  }

  /** Whether the cursor is in the middle of a batch, and so holds its bytes. */
  public boolean isInBatch() {
    return reader != null && !paused && reader.hasRecord();
  }

  /** Whether that batch is so large that not every partition could hold one. */
  public boolean holdsLargeBatch() {
    return reader != null && !paused && reader.unfinishedBatchBytes() > engine.shareBytes();
  }

  /** Whether a poll could hand over records, or throw. */
  boolean mayHaveMore() {
    return !paused && (failure != null || (reader != null && !reader.isStarved()));
  }

  /** Whether the last poll neither began nor finished a batch, so the links need no service. */
  boolean stayedInBatch() {
    return stayedInBatch;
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
    for (int batches = 0; count < limit && !paused && batches < MAX_BATCHES_PER_POLL; batches++) {
      FeedReader current = reader;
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
    if (reader != null) {
      reader.release(engine.shareBytes());
    }
    stayedInBatch &= reader != null && reader.hasRecord();
    if (count == 0 && failure != null) {
      throw failure;
    }
    return count;
  }

  private boolean loadBatch(FeedReader current) {
    stayedInBatch = false;
    try {
      if (!current.nextBatch()) {
        return false;
      }
      if (!current.hasRecord()) {
        passBatch(current);
      }
    } catch (KafkaException e) {
      onFeedFailure(e);
      return false;
    }
    tracker.onProgress(engine.nowNs());
    engine.onBatch(requireNonNull(source), current);
    return true;
  }

  /** Hands over a run of the current batch's records. This is the hot loop. */
  private int deliver(FeedReader current, RecordHandler handler, int limit) {
    long firstPosition = mark.offset;
    int count = 0;
    int aheadBytes = current.remainingBytes();
    boolean inHandler = false;
    lent = current;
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
          if (reader != current) {
            return count; // The handler has moved or closed the cursor.
          }
          mark.offset = offset + 1;
        } else {
          aheadBytes = current.remainingBytes();
        }
      }
    } catch (RuntimeException e) {
      if (reader != current) {
        throw e;
      }
      onDeliveryFailure(current, e, firstPosition, inHandler);
      return count;
    } catch (Throwable e) { // An error, or a checked exception from Kotlin or Scala.
      // Whatever state that left the batch in, the next poll starts again from the position.
      dropFeed();
      throw e;
    } finally {
      deliveredBytes += aheadBytes - current.remainingBytes();
      lent = null;
      if (reader != current) {
        current.feed().close();
      }
    }
    if (!current.hasRecord()) {
      passBatch(current);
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
    onFeedFailure(Failures.unwrap(cause));
  }

  private void passBatch(FeedReader current) {
    if (current.batchEndOffset() >= mark.offset) {
      mark.offset = current.batchEndOffset();
      mark.epoch = current.leaderEpoch();
    }
  }

  private void onFeedFailure(KafkaException cause) {
    dropFeed();
    if (cause instanceof TransportUnavailableException) {
      engine.wakeup();
      requireNonNull(source).fail(cause);
    } else if (choice.isFollower()) {
      choice.onSetback(true, engine.nowNs()); // Only the leader's word may cost the position.
    } else if (cause instanceof RedirectedException advice) {
      choice.onAdvice(advice.replicaId(), engine.nowNs());
    } else if (cause instanceof CorruptRecordException) {
      failure =
          new CorruptRecordException(
              "%s is damaged at offset %d: %s"
                  .formatted(partition, mark.offset, cause.getMessage()));
    } else if (!(cause instanceof OffsetOutOfRangeException)) {
      onFailure(cause);
    } else if (tracker.mayBeDeposed(mark.epoch, engine.nowNs())) {
      tracker.onRetriableFailure(cause, engine.nowNs());
    } else {
      failure =
          new org.apache.kafka.clients.consumer.OffsetOutOfRangeException(
              "Offset %d is outside the log of %s; seek to go on".formatted(mark.offset, partition),
              Map.of(partition, mark.offset));
    }
  }

  private void onFailure(KafkaException cause) {
    if (cause instanceof RetriableException) {
      tracker.onRetriableFailure(cause, engine.nowNs());
    } else {
      failure = cause;
    }
  }

  boolean readsFollower() {
    return choice.isFollower();
  }

  void onSourceFailure(boolean reached) {
    if (choice.isFollower() && (reached || !choice.isOutOfReach())) {
      choice.onSetback(reached, engine.nowNs());
    }
    setDue();
  }

  void setDue() {
    item.setDue();
  }

  private void onNews() {
    if (reader != null) {
      reader.onNews();
      item.setReady();
      if (paused) {
        setDue();
      }
    }
  }

  void service(long nowNs) {
    ClusterView view = engine.view();
    if (failure != null || !mark.isSet()) {
      return;
    }
    try {
      if (tracker.update(view, reader != null, nowNs)) {
        leave();
        mark.doubt();
        choice.onNewTerm();
      }
      chooseSource(view, nowNs);
      if (reader == null) {
        tracker.onStalled(view, nowNs);
      }
    } catch (KafkaException e) {
      dropFeed();
      failure = e;
      return;
    }
    if (reader == null) {
      advance(nowNs);
    }
    Leader leader = tracker.leader();
    if (reader != null) {
      if (leader != null && leader.replicated()) {
        requireNonNull(source).onReplicatedFeed();
      }
      hold(reader);
    } else if (!paused || !isSettled() || leader == null) {
      item.setDueAt(tracker.nextServiceNs(nowNs));
    }
  }

  /** A link wakes its user only for a feed that ran dry, so a paused cursor holds one batch. */
  private void hold(FeedReader current) {
    if (paused && !current.hasRecord() && loadBatch(current) && !current.hasRecord()) {
      setDue();
    }
    boolean keeps = paused && reader != null;
    long keptBytes = keeps ? current.unfinishedBatchBytes() + current.feed().fetchedBytes() : 0;
    if (!countPausedBytes(keptBytes) && keptBytes > 0) {
      dropFeed(); // It reads those bytes again once it is resumed.
    }
  }

  private boolean countPausedBytes(long bytes) {
    long formerBytes = pausedBytes;
    pausedBytes = bytes;
    return engine.keepPaused(formerBytes, bytes);
  }

  private void chooseSource(ClusterView view, long nowNs) {
    Leader leader = tracker.leader();
    if (leader == null) {
      return;
    }
    Source chosen = engine.source(choice.choose(view, leader, transport().orElse(null), nowNs));
    if (chosen != source) {
      leave();
      source = chosen;
      source.add(this);
    } else if (reader != null && feedStays && !choice.insistsOnLeader()) {
      dropFeed();
    }
  }

  /** Takes the next step toward a feed. */
  private void advance(long nowNs) {
    KafkaException refusal = mark.takeAnswer();
    if (refusal != null) {
      onFailure(refusal);
    }
    Leader leader = tracker.leader();
    if (leader == null || failure != null || !tracker.mayRetry(nowNs)) {
      return;
    }
    ReadLink link = requireNonNull(source).link();
    if (mark.settle(engine.positions(), partition, leader, item::signal)
        && link != null
        && !paused) {
      feedStays = choice.insistsOnLeader();
      open(
          link,
          new FeedRequest(
              partition, leader.topicId(), mark.offset, leader.epoch(), null, feedStays));
    }
  }

  private void open(ReadLink link, FeedRequest request) {
    try {
      reader = new FeedReader(link.open(request, this::onNews), mark.offset, engine);
    } catch (KafkaException e) {
      onFeedFailure(e);
    }
  }

  /** Why the cursor cannot read, as a sentence with a space before it; empty if unknown. */
  String diagnosis() {
    KafkaException cause = source == null ? null : source.lastFailure();
    return cause == null ? engine.metadata().diagnosis() : " " + cause.getMessage() + ".";
  }

  void dropFeed() {
    stayedInBatch = false;
    setDue();
    countPausedBytes(0);
    if (reader != null) {
      if (reader.feed().highWatermark() >= 0) {
        highWatermark = reader.feed().highWatermark();
        tracker.onServed();
      }
      if (reader != lent) {
        reader.feed().close();
      }
      reader = null;
    }
  }

  private void leave() {
    dropFeed();
    if (source != null) {
      source.remove(this);
      source = null;
    }
  }

  @Override
  public void close() {
    leave();
    item.close();
    engine.remove(this);
  }
}
