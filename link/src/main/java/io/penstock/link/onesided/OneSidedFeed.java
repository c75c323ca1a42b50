package io.penstock.link.onesided;

import io.penstock.link.Feed;
import io.penstock.link.FeedRequest;
import io.penstock.protocol.control.ControlReply.FeedOpened;
import io.penstock.protocol.status.StatusEntry;
import io.penstock.protocol.status.StatusEntry.Mark;
import io.penstock.rdma.TransportException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;
import org.apache.kafka.common.errors.OffsetOutOfRangeException;
import org.jspecify.annotations.Nullable;

/**
 * One partition, read from the broker's memory. No Fetch is there to check the reader, so the feed
 * checks the status entry itself: whether the broker serves, in which epoch, and where the log
 * starts.
 */
final class OneSidedFeed implements Feed, StatusReader.Reader {
  /** What the feed has once the broker has opened it. */
  private record Opened(StatusReader.Entry entry, Watches.Watch watch, LogWalk walk) {}

  private final OneSidedReadLink link;
  private final LinkSession session;
  private final FeedRequest request;
  private final Runnable onNews;
  private final StatusEntry status = new StatusEntry();
  private final ReadTallies.Tally bytesRead;

  private @Nullable Opened opened;
  private @Nullable KafkaException failure;

  /** The status that the user has acted on or been told of; -1 until the table has arrived. */
  private long knownSequence = -1;

  private boolean hasBatch;
  private boolean paused;
  private boolean closed;

  OneSidedFeed(OneSidedReadLink link, LinkSession session, FeedRequest request, Runnable onNews) {
    this.link = link;
    this.session = session;
    this.request = request;
    this.onNews = onNews;
    bytesRead = session.control().reads().newTally(request);
  }

  void onOpened(FeedOpened lease) {
    if (closed) {
      session.control().release(lease.lease());
      return;
    }
    Mark mark = request.follower() == null ? Mark.HIGH_WATERMARK : Mark.LOG_END;
    StatusReader.Entry entry = link.tables().join(lease, this);
    var windows =
        new Windows(session, link.requests(), lease.lease(), this::onNews, this::onFailure);
    CommittedView committed =
        link.readsCommitted()
            ? new CommittedView(link.requests(), lease.lease(), onNews, this::onFailure)
            : null;
    opened =
        new Opened(
            entry,
            link.watches().add(lease.lease(), entry::suspect),
            new LogWalk(windows, link.newBytes(), mark, committed, request.offset()));
  }

  void onFailure(KafkaException cause) {
    failure = cause;
    onNews.run();
  }

  @Override
  public void visit(ByteBuffer memory, int position) {
    status.readFrom(memory, position);
    if (status.sequence() != knownSequence) {
      knownSequence = status.sequence();
      onNews();
    }
  }

  /** Starts on the bytes at once, so that feeds with news share their round trips. */
  private void onNews() {
    if (opened != null && !paused) {
      opened.walk().anticipate(status);
    }
    onNews.run();
  }

  @Override
  public boolean next() {
    session.enter();
    try {
      setHasBatch(false);
      if (failure != null) {
        throw failure;
      }
      if (opened != null && knownSequence >= 0) {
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
  public boolean isAborted() {
    return walk().isAborted();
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
  public void pause(boolean paused) {
    this.paused = paused;
    if (paused && opened != null) {
      opened.walk().rest();
    }
  }

  @Override
  public long highWatermark() {
    if (status.sequence() == 0) {
      return -1;
    }
    return link.readsCommitted() ? status.lastStableOffset() : status.offset(Mark.HIGH_WATERMARK);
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
      link.remove(request);
      if (opened != null) {
        opened.walk().close();
        opened.watch().close();
        opened.entry().close();
        opened = null;
      }
    } catch (TransportException e) {
      var unused = session.broken(e); // The link's next poll throws it.
    } finally {
      session.leave();
    }
  }

  private boolean advance(Opened opened) {
    LogWalk walk = opened.walk();
    opened.watch().cancel();
    opened.entry().readIfMapped(status);
    knownSequence = status.sequence();
    boolean found = false;
    if (checkStatus()) {
      if (walk.nextOffset() < status.logStartOffset()) {
        throw new OffsetOutOfRangeException(
            "Offset %d of %s has been deleted; the log starts at %d"
                .formatted(walk.nextOffset(), request.partition(), status.logStartOffset()));
      }
      found = walk.next(status);
    }
    if (found) {
      bytesRead.add(walk.sizeBytes());
    } else {
      opened.watch().waitBeyond(knownSequence);
    }
    return found;
  }

  /** Returns false until the first status has arrived. */
  private boolean checkStatus() {
    if (status.sequence() == 0) {
      return false;
    }
    boolean otherEpoch =
        request.leaderEpoch() >= 0 && status.leaderEpoch() != request.leaderEpoch();
    if (!status.serving() || otherEpoch) {
      throw new NotLeaderOrFollowerException(
          "The broker has stopped serving %s in epoch %d"
              .formatted(request.partition(), request.leaderEpoch()));
    }
    return true;
  }

  /**
   * A follower reads beyond the watermark, where a mapping can outlive its broker and show what the
   * next one wrote. A window cannot: it ends with the process, and a leader that is deposed cuts
   * its log into a new file. So on rdma the status that showed the bytes vouches for them, as it
   * would for a late Fetch, and no round trip is spent here.
   */
  private void confirmLeader(Opened opened) {
    session.enter();
    try {
      opened.entry().readIfMapped(status);
      checkStatus();
    } catch (TransportException e) {
      throw session.broken(e);
    } finally {
      session.leave();
    }
  }

  private void setHasBatch(boolean value) {
    if (hasBatch != value) {
      hasBatch = value;
      link.countBatches(value ? 1 : -1);
    }
  }

  private LogWalk walk() {
    return Objects.requireNonNull(opened, "the feed has no batch").walk();
  }
}
