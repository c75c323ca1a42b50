package io.penstock.link.onesided;

import io.penstock.link.Feed;
import io.penstock.link.FeedRequest;
import io.penstock.link.FeedRequest.Follower;
import io.penstock.link.ReadLink;
import io.penstock.link.Transport;
import io.penstock.protocol.control.ControlReply.FeedOpened;
import io.penstock.protocol.control.ControlRequest.OpenFeed;
import io.penstock.rdma.LockedMemory;
import io.penstock.rdma.ReadBuffer;
import io.penstock.rdma.TransportException;
import org.apache.kafka.common.errors.NetworkException;
import org.jspecify.annotations.Nullable;

/** Reads any number of one broker's partitions from its memory. */
final class OneSidedReadLink implements ReadLink {
  private static final int MIN_READ_BYTES = 16 << 10;
  private static final int MAX_READ_BYTES = 1 << 20;

  /** What all feeds together read into their buffers at a time on rdma. */
  private static final int BUFFER_BYTES = 32 << 20;

  /** A feed that opens among more does not read ahead, since each that does locks 3 MiB. */
  private static final int MAX_FEEDS_READING_AHEAD = 16;

  private final LinkSession session;
  private final boolean readsCommitted;
  private final Requests requests;
  private final StatusReader tables;
  private final Watches watches;
  private final @Nullable ReadBuffer mappedViews;

  /** Under a limit, what reading ahead locked could be missing for the next link. */
  private final boolean mayLockMemory;

  private @Nullable ProgressReports reports;
  private int feeds;
  private int feedsWithBatch;
  private boolean feedsClosed;

  OneSidedReadLink(LinkSession session, boolean readsCommitted) {
    this.readsCommitted = readsCommitted;
    this.session = session;
    requests = new Requests(session.control());
    tables = new StatusReader(session, requests);
    watches = new Watches(session.control());
    mayLockMemory = session.transport() == Transport.RDMA && !LockedMemory.current().binds();
    mappedViews =
        session.transport() == Transport.SHM ? session.endpoint().allocateReadBuffer(1) : null;
  }

  @Override
  public Transport transport() {
    return session.transport();
  }

  @Override
  public Feed open(FeedRequest request, Runnable onNews) {
    var feed = new OneSidedFeed(this, session, request, onNews);
    feeds++;
    Follower follower = request.follower();
    requests.ask(
        new OpenFeed(
            request.topicId(),
            request.partition().partition(),
            request.leaderEpoch(),
            follower == null ? -1 : follower.replicaId()),
        FeedOpened.class,
        feed::onOpened,
        feed::onFailure);
    return feed;
  }

  @Override
  public void poll() {
    session.enter();
    try {
      if (reports != null) {
        reports.flush();
      }
      if (feedsClosed) {
        feedsClosed = false;
        session.control().flushReleases();
      }
      requests.dispatchReplies();
      watches.dispatchAnswers();
      // On rdma a look is a round trip, which can wait until some feed has run out.
      if (feedsWithBatch < feeds) {
        tables.refresh();
      }
      if (hasStaleLeader()) {
        throw session.fail(new NetworkException("The broker has stopped answering heartbeats"));
      }
    } catch (TransportException e) {
      throw session.broken(e);
    } finally {
      session.leave();
    }
  }

  @Override
  public boolean armWakeup(Runnable wakeup) {
    session.control().onWake(wakeup);
    if (!session.tryEnter()) {
      return false;
    }
    try {
      if (requests.hasReplies() || hasStaleLeader() || (reports != null && !reports.flush())) {
        return false;
      }
      return watches.arm();
    } catch (TransportException e) {
      throw session.broken(e);
    } finally {
      session.leave();
    }
  }

  @Override
  public void close() {
    session.close();
  }

  boolean readsCommitted() {
    return readsCommitted;
  }

  Requests requests() {
    return requests;
  }

  StatusReader tables() {
    return tables;
  }

  Watches watches() {
    return watches;
  }

  /** Counts the feeds that have got a batch (positive) or left one (negative). */
  void countBatches(int count) {
    feedsWithBatch += count;
    if (mappedViews != null) {
      session.lendViews(count);
    }
  }

  SegmentBytes newBytes() {
    if (mappedViews != null) {
      return new SegmentBytes.Mapped(mappedViews);
    }
    boolean readsAhead = mayLockMemory && feeds <= MAX_FEEDS_READING_AHEAD;
    return new SegmentBytes.Copied(
        () -> Math.clamp(BUFFER_BYTES / feeds, MIN_READ_BYTES, MAX_READ_BYTES),
        readsAhead ? new ReadAhead(session.endpoint()) : null);
  }

  void reportProgress(FeedRequest feed, long logEndOffset) {
    session.enter();
    try {
      if (reports == null) {
        reports = new ProgressReports(session, requests);
      }
      reports.report(feed, logEndOffset);
    } catch (TransportException e) {
      throw session.broken(e);
    } finally {
      session.leave();
    }
  }

  void remove(FeedRequest request) {
    feeds--;
    feedsClosed = true;
    if (reports != null) {
      reports.forget(request);
    }
  }

  /**
   * The memory of a frozen broker says nothing new, just as that of an idle one does. So once the
   * feeds have read all that they were granted, silence on the control connection ends the link.
   */
  private boolean hasStaleLeader() {
    return session.control().isOverdue() && feedsWithBatch == 0;
  }
}
