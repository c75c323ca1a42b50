package io.penstock.client.read;

import static java.util.Objects.requireNonNull;

import io.penstock.client.cluster.ClusterView;
import io.penstock.client.cluster.Leader;
import io.penstock.link.FeedRequest;
import io.penstock.link.Link;
import io.penstock.link.ReadLink;
import io.penstock.link.RedirectedException;
import io.penstock.link.Transport;
import io.penstock.link.TransportUnavailableException;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.errors.OffsetOutOfRangeException;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/**
 * Gets a {@link PartitionCursor} a feed, and another when that one ends. It goes from a seek,
 * through a look-up or a check for truncation where one is needed, to a feed; after a retriable
 * failure it starts again from the position. Any other failure stays until the next seek.
 */
final class FeedKeeper {
  private final ReadEngine engine;
  private final TopicPartition partition;
  private final Bookmark mark;
  private final Agenda.Item item;
  private final LeaderTracker tracker;
  private final ReplicaChoice choice;

  private long highWatermark = -1;
  private boolean paused;
  private boolean feedStays;
  private long pausedBytes;
  private @Nullable KafkaException failure;
  private @Nullable Source source;
  private @Nullable FeedReader reader;

  /** The reader whose record a handler has. Its bytes stay until the handler returns. */
  private @Nullable FeedReader lent;

  FeedKeeper(ReadEngine engine, TopicPartition partition, Bookmark mark, Agenda.Item item) {
    this.engine = engine;
    this.partition = partition;
    this.mark = mark;
    this.item = item;
    tracker = new LeaderTracker(partition, engine.metadata(), engine.nowNs());
    choice = new ReplicaChoice(partition, engine.surroundings(), engine.metadata(), item);
  }

  @Nullable FeedReader reader() {
    return reader;
  }

  @Nullable KafkaException failure() {
    return failure;
  }

  boolean isPaused() {
    return paused;
  }

  long highWatermark() {
    if (reader != null && reader.feed().highWatermark() >= 0) {
      highWatermark = reader.feed().highWatermark();
    }
    return highWatermark;
  }

  Optional<Transport> transport() {
    return Optional.ofNullable(source).map(Source::link).map(Link::transport);
  }

  void restart(long offset, int leaderEpoch, long timestampMs) {
    dropFeed();
    mark.moveTo(offset, leaderEpoch, timestampMs);
    tracker.onSeek();
    retry();
  }

  void retry() {
    failure = null;
    mark.abandonLookUp();
    item.setDue();
    engine.wakeup();
  }

  void pause(boolean pause) {
    if (paused && !pause) {
      engine.wakeup();
    }
    if (paused != pause) {
      item.setDue();
      item.setReady();
    }
    paused = pause;
    if (reader != null) {
      reader.feed().pause(pause);
    }
  }

  /** Keeps a reader's feed open until {@link #takeBack}, even if it is dropped meanwhile. */
  void lend(FeedReader current) {
    lent = current;
  }

  void takeBack(FeedReader current) {
    lent = null;
    if (reader != current) {
      current.feed().close();
    }
  }

  /** Moves on to the next batch. False if there is none yet, or the feed has failed. */
  boolean loadBatch(FeedReader current) {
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

  void passBatch(FeedReader current) {
    if (current.batchEndOffset() >= mark.offset) {
      mark.offset = current.batchEndOffset();
      mark.epoch = current.leaderEpoch();
    }
  }

  void onFeedFailure(KafkaException cause) {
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
    item.setDue();
  }

  private void onNews() {
    if (reader != null) {
      reader.onNews();
      item.setReady();
      if (paused) {
        item.setDue();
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
    } else if (!paused || !mark.isSettled() || leader == null) {
      item.setDueAt(tracker.nextServiceNs(nowNs));
    }
  }

  /** A link wakes its user only for a feed that ran dry, so a paused cursor holds one batch. */
  private void hold(FeedReader current) {
    if (paused && !current.hasRecord() && loadBatch(current) && !current.hasRecord()) {
      item.setDue();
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

  String diagnosis() {
    KafkaException cause = source == null ? null : source.lastFailure();
    return cause == null ? engine.metadata().diagnosis() : " " + cause.getMessage() + ".";
  }

  void dropFeed() {
    item.setDue();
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

  void leave() {
    dropFeed();
    if (source != null) {
      source.remove(this);
      source = null;
    }
  }
}
