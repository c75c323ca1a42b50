package io.penstock.link.onesided;

import io.penstock.link.Feed;
import io.penstock.link.FeedRequest;
import io.penstock.link.Transport;
import io.penstock.protocol.control.ControlReply.FeedOpened;
import io.penstock.protocol.control.ControlRequest.Seen;
import io.penstock.protocol.status.StatusEntry;
import io.penstock.protocol.status.StatusEntry.Mark;
import io.penstock.rdma.TransportException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;
import org.apache.kafka.common.errors.OffsetOutOfRangeException;
import org.jspecify.annotations.Nullable;

/**
 * One partition, read from the broker's memory. No Fetch is there to check the reader, so the feed
 * checks the status entry itself: who leads, in which epoch, and where the log starts.
 */
final class OneSidedFeed implements Feed {
  /** What the feed has once the broker has opened it. */
  private record Opened(FeedOpened lease, StatusTables.Table table, LogWalk walk) {}

  private final OneSidedReadLink link;
  private final Session session;
  private final FeedRequest request;
  private final Runnable onNews;
  private final StatusEntry status = new StatusEntry();

  private @Nullable Opened opened;
  private @Nullable KafkaException failure;
  private boolean hasBatch;
  private boolean closed;

  OneSidedFeed(OneSidedReadLink link, Session session, FeedRequest request, Runnable onNews) {
    this.onNews = onNews;
    this.link = link;
    this.session = session;
    this.request = request;
  }

  void onOpened(FeedOpened lease) {
    if (closed) {
      session.control().release(lease.lease());
      return;
    }
    Mark mark = request.follower() == null ? Mark.HIGH_WATERMARK : Mark.LOG_END;
    StatusTables.Table table = link.tables().join(lease);
    var windows = new Windows(session, link.requests(), lease.lease(), this::onFailure);
    opened =
        new Opened(lease, table, new LogWalk(windows, link.newBytes(), mark, request.offset()));
  }

  void onFailure(KafkaException cause) {
    failure = cause;
  }

  @Override
  public boolean next() {
    session.enter();
    try {
      setHasBatch(false);
      if (failure != null) {
        throw failure;
      }
      if (opened != null) {
        setHasBatch(advance(opened));
      }
      return hasBatch;
    } catch (TransportException e) {
      throw session.broken(e);
    } finally {
      session.leave();
    }
  }

  @Override
  public ByteBuffer buffer() {
    return walk().buffer();
  }

  @Override
  public int position() {
    return walk().index();
  }

  @Override
  public int sizeBytes() {
    return walk().sizeBytes();
  }

  @Override
  public boolean mayFollowGap() {
    return walk().mayFollowGap();
  }

  @Override
  public void confirm() {
    if (opened != null) {
      confirmLeader(opened);
    }
  }

  @Override
  public void release(int keptBytes) {
    if (opened != null) {
      opened.walk().release(keptBytes);
    }
  }

  @Override
  public long highWatermark() {
    return status.sequence() == 0 ? -1 : status.offset(Mark.HIGH_WATERMARK);
  }

  @Override
  public long logStartOffset() {
    return status.sequence() == 0 ? -1 : status.logStartOffset();
  }

  @Override
  public int leaderEpoch() {
    return status.sequence() == 0 ? request.leaderEpoch() : status.leaderEpoch();
  }

  @Override
  public void reportProgress(long logEndOffset) {
    link.reportProgress(request, logEndOffset);
  }

  @Override
  public void close() {
    if (closed || !session.tryEnter()) {
      return;
    }
    try {
      closed = true;
      setHasBatch(false);
      link.remove(this, request);
      if (opened != null) {
        opened.walk().close();
        opened.table().leave(opened.lease().lease());
        opened = null;
      }
    } catch (TransportException e) {
      KafkaException _ = session.broken(e); // The link's next poll throws it.
    } finally {
      session.leave();
    }
  }

  /** Whether the user has drained the feed, and so is waiting for more. */
  boolean isStarved() {
    return !hasBatch;
  }

  void tell() {
    onNews.run();
  }

  boolean hasFailed() {
    return failure != null;
  }

  /** Adds the status that the feed has acted on, if it has seen any. */
  void addSeen(List<Seen> seen) {
    if (opened != null) {
      seen.add(new Seen(opened.lease().lease(), status.sequence()));
    }
  }

  private boolean advance(Opened opened) {
    LogWalk walk = opened.walk();
    boolean found = false;
    if (readStatus(opened)) {
      if (walk.nextOffset() < status.logStartOffset()) {
        throw new OffsetOutOfRangeException(
            "Offset %d of %s has been deleted; the log starts at %d"
                .formatted(walk.nextOffset(), request.partition(), status.logStartOffset()));
      }
      found = walk.next(status);
    }
    if (!found) {
      opened.table().markStale();
    }
    return found;
  }

  /** Returns false until the first status has arrived. */
  private boolean readStatus(Opened opened) {
    opened.table().read(opened.lease().entryPosition(), status);
    if (status.sequence() == 0) {
      return false;
    }
    boolean otherEpoch =
        request.leaderEpoch() >= 0 && status.leaderEpoch() != request.leaderEpoch();
    if (!status.serving() || otherEpoch) {
      throw new NotLeaderOrFollowerException(
          "The broker has stopped leading %s in epoch %d"
              .formatted(request.partition(), request.leaderEpoch()));
    }
    return true;
  }

  /** A follower reads beyond the watermark, where a deposed leader may have written other bytes. */
  private void confirmLeader(Opened opened) {
    session.enter();
    try {
      opened.table().refresh();
      readStatus(opened);
    } catch (TransportException e) {
      throw session.broken(e);
    } finally {
      session.leave();
    }
  }

  private void setHasBatch(boolean value) {
    if (hasBatch != value && session.transport() == Transport.SHM) {
      session.lendViews(value ? 1 : -1);
    }
    hasBatch = value;
  }

  private LogWalk walk() {
    return Objects.requireNonNull(opened, "the feed has no batch").walk();
  }
}
