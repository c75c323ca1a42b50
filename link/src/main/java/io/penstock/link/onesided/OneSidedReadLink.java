package io.penstock.link.onesided;

import io.penstock.link.Feed;
import io.penstock.link.FeedRequest;
import io.penstock.link.FeedRequest.Follower;
import io.penstock.link.ReadLink;
import io.penstock.link.Transport;
import io.penstock.protocol.control.ControlReply.FeedOpened;
import io.penstock.protocol.control.ControlRequest.OpenFeed;
import io.penstock.protocol.control.PassedOver;
import io.penstock.rdma.LockedMemory;
import io.penstock.rdma.ReadBuffer;
import io.penstock.rdma.TransportException;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.kafka.common.errors.NetworkException;
import org.jspecify.annotations.Nullable;

/** Reads any number of one broker's partitions from its memory. */
final class OneSidedReadLink implements ReadLink {
  /** How much longer than the last look at the status a backlog is left to flow. */
  private static final int BACKLOG_TIME_PER_LOOK = 8;

  private final LinkSession session;
  private final boolean readsCommitted;
  private final Requests requests;
  private final StatusReader tables;
  private final Watches watches;
  private final Paging paging;
  private final @Nullable ReadBuffer mappedViews;
  private final @Nullable ReadPipeline pipeline;

  private @Nullable ProgressReports reports;
  private int feeds;
  private int feedsWithBatch;
  private boolean feedsClosed;
  private boolean gaveBatch;
  private long nextLookNs = System.nanoTime();

  OneSidedReadLink(LinkSession session, boolean readsCommitted) {
    this(session, readsCommitted, LockedMemory::current);
  }

  OneSidedReadLink(LinkSession session, boolean readsCommitted, Supplier<LockedMemory> lockable) {
    this.readsCommitted = readsCommitted;
    this.session = session;
    requests = new Requests(session.control());
    tables = new StatusReader(session, requests);
    watches = new Watches(session.control());
    paging = new Paging(session, requests);
    pipeline =
        session.transport() == Transport.RDMA
            ? new ReadPipeline(session.endpoint(), lockable.get())
            : null;
    mappedViews =
        session.transport() == Transport.SHM ? session.endpoint().allocateReadBuffer(1) : null;
  }

  @Override
  public Transport transport() {
    return session.transport();
  }

  @Override
  public void explain(List<PassedOver> faster) {
    session.explain(faster);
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
        look();
      }
      if (pipeline != null) {
        pipeline.postAhead();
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

  /** A look waits for every read before it, so looking at each poll would empty the pipeline. */
  private void look() {
    boolean flowing = gaveBatch && pipeline != null && pipeline.isUnderWay();
    gaveBatch = false;
    if (!flowing) {
      tables.refresh();
      return;
    }
    long startNs = System.nanoTime();
    if (startNs - nextLookNs >= 0) {
      tables.refresh();
      long endNs = System.nanoTime();
      nextLookNs = endNs + BACKLOG_TIME_PER_LOOK * (endNs - startNs);
    }
  }

  @Override
  public boolean armWakeup(Runnable wakeup) {
    session.control().onWake(wakeup);
    if (!session.tryEnter()) {
      return false;
    }
    try {
      if (requests.hasReplies() || hasStaleLeader() || (reports != null && !reports.armWakeup())) {
        return false;
      }
      // Until it has read a status, a link may be facing a release that knows no pagers.
      return !paging.takePages() && watches.arm(watches.hasWaited() && paging.reaches(wakeup));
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
    gaveBatch |= count > 0;
    if (mappedViews != null) {
      session.lendViews(count);
    }
  }

  SegmentBytes newBytes() {
    return pipeline != null
        ? new SegmentBytes.Copied(pipeline)
        : new SegmentBytes.Mapped(Objects.requireNonNull(mappedViews));
  }

  void reportProgress(FeedRequest feed, long logEndOffset) {
    session.enter();
    try {
      if (reports == null) {
        reports = new ProgressReports(session, requests, watches);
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
