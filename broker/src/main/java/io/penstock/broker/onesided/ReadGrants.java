package io.penstock.broker.onesided;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.network.Connection;
import io.penstock.broker.onesided.SegmentParts.Part;
import io.penstock.broker.partition.Partition;
import io.penstock.broker.partition.Partitions;
import io.penstock.broker.security.Authorizer;
import io.penstock.protocol.control.ControlReply;
import io.penstock.protocol.control.ControlReply.FeedOpened;
import io.penstock.protocol.control.ControlReply.Granted;
import io.penstock.protocol.control.ControlRequest.GrantTable;
import io.penstock.protocol.control.ControlRequest.GrantWindow;
import io.penstock.protocol.control.ControlRequest.ListAborts;
import io.penstock.protocol.control.ControlRequest.Locate;
import io.penstock.protocol.control.ControlRequest.OpenFeed;
import io.penstock.protocol.control.Opaque;
import io.penstock.protocol.status.StatusLayout;
import io.penstock.rdma.Region;
import io.penstock.storage.AbortListing;
import io.penstock.storage.LogPosition;
import io.penstock.storage.log.Log;
import io.penstock.storage.segment.Segment;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;
import org.apache.kafka.common.errors.OffsetOutOfRangeException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicIdException;
import org.jspecify.annotations.Nullable;

/** Grants what a reader needs, after the checks that Fetch would make. */
final class ReadGrants {
  private final MetadataView metadata;
  private final Partitions partitions;
  private final Authorizer authorizer;
  private final StatusTables tables;
  private final SegmentParts parts;
  private final LoginEnds logins;

  ReadGrants(
      MetadataView metadata,
      Partitions partitions,
      Authorizer authorizer,
      StatusTables tables,
      SegmentParts parts,
      LoginEnds logins) {
    this.metadata = metadata;
    this.partitions = partitions;
    this.authorizer = authorizer;
    this.tables = tables;
    this.parts = parts;
    this.logins = logins;
  }

  FeedOpened openFeed(Session session, OpenFeed request) {
    TopicInfo topic = metadata.image().topic(request.topicId());
    if (topic == null) {
      throw new UnknownTopicIdException("The broker knows no topic with id " + request.topicId());
    }
    authorize(session.connection(), request, topic.name());
    Partition partition = partitions.get(topic.id(), request.partition());
    requireServing(partition, request);

    var feed = new Feed(session, request, topic.name(), partition, tables.join(session));
    return new FeedOpened(session.hold(feed), feed.entry.tableNumber(), feed.entry.position());
  }

  Granted grantTable(Session session, GrantTable request) {
    Feed feed = session.lease(request.feed(), Feed.class);
    return grantStatus(session, request.feed(), feed.entry.tableRegion());
  }

  Granted grantSummary(Session session) {
    StatusTables.OfTenant own = tables.join(session);
    return grantStatus(session, own.leaseOf(session), own.summary());
  }

  private static Granted grantStatus(Session session, int lease, Region region) {
    return new Granted(
        lease, StatusLayout.VERSION, (int) region.length(), session.grant(lease, region));
  }

  /** The session agent serves others while a window is registered, or its bytes are copied. */
  CompletableFuture<ControlReply.Window> locate(Session session, Locate request) {
    session.release(request.releases());
    return inTurn(session, request.feed(), (feed, mostBytes) -> locate(feed, request, mostBytes));
  }

  private CompletableFuture<ControlReply.Window> locate(Feed feed, Locate request, int mostBytes) {
    Log log = feed.log();
    long generation = log.generation();
    LogPosition found = log.locate(request.offset());
    var window =
        grant(feed, log, generation, found.segmentBaseOffset(), found.position(), true, mostBytes);
    if (window == null) {
      throw replaced();
    }
    return window;
  }

  /** Completes as {@link #locate} does. */
  CompletableFuture<ControlReply.Window> grantWindow(Session session, GrantWindow request) {
    session.release(request.releases());
    return inTurn(
        session, request.feed(), (feed, mostBytes) -> grantWindow(feed, request, mostBytes));
  }

  private CompletableFuture<ControlReply.Window> grantWindow(
      Feed feed, GrantWindow request, int mostBytes) {
    Log log = feed.log();
    var window =
        grant(
            feed,
            log,
            request.generation(),
            request.segmentBaseOffset(),
            request.position(),
            false,
            mostBytes);
    // The status entry will tell the reader that its positions are void.
    return window != null
        ? window
        : completedFuture(
            new ControlReply.Window(0, log.generation(), -1, -1, 0, 0, -1, -1, 0, Opaque.EMPTY));
  }

  ControlReply.Aborts listAborts(Session session, ListAborts request) {
    Log log = session.lease(request.feed(), Feed.class).log();
    AbortListing listing = log.aborts(request.offset(), Long.MAX_VALUE);
    return new ControlReply.Aborts(
        listing.generation(),
        listing.throughOffset(),
        listing.abortCount(),
        listing.ranges().stream()
            .map(range -> new ControlReply.Abort(range.producerId(), range.firstOffset()))
            .toList());
  }

  static NotLeaderOrFollowerException replaced() {
    return new NotLeaderOrFollowerException("The segment was replaced while it was being granted");
  }

  /** Grants at once, unless a quota binds the feed. */
  private static CompletableFuture<ControlReply.Window> inTurn(
      Session session,
      int lease,
      BiFunction<Feed, Integer, CompletableFuture<ControlReply.Window>> grant) {
    Feed feed = session.lease(lease, Feed.class);
    return feed.isMetered()
        // Looked up again, since the feed may be released before its turn comes.
        ? session
            .meteredReads()
            .inTurn(mostBytes -> grant.apply(session.lease(lease, Feed.class), mostBytes))
        : grant.apply(feed, Integer.MAX_VALUE);
  }

  /** Returns null if the position was of another generation, and so means nothing now. */
  private @Nullable CompletableFuture<ControlReply.Window> grant(
      Feed feed,
      Log log,
      long generation,
      long segmentBaseOffset,
      long position,
      boolean first,
      int mostBytes) {
    Session session = feed.session;
    Segment segment = log.retainSegment(segmentBaseOffset);
    if (segment == null) {
      return null;
    }
    try {
      long startOffset = log.startOffset();
      long floor = floor(log, segment, startOffset);
      if (segment.baseOffset() != segmentBaseOffset
          || log.generation() != generation
          || position < floor) {
        return null;
      }
      // Asked before the window is cut, which then reaches at least as far.
      boolean sealed = segment.isSealed();
      long sealedEnd = sealed ? segment.endPosition() : -1;
      long nextBaseOffset = sealed ? nextBaseOffset(log, segment) : -1;
      long gapsBelowOffset = log.gapsBelowOffset();
      CompletableFuture<Part> cut;
      if (feed.isMetered()) { // The broker can't see how much of a mapping or a region is read.
        cut = parts.copy(session, segment, position, mostBytes);
      } else if (session.tenant().pins()) {
        var source = new WindowCache.Source(log, startOffset, segment, (int) floor);
        cut = parts.register(session, feed, source, position, first);
      } else {
        logins.onMapped(session.connection(), log, segment);
        cut = parts.map(session, feed, log, segment, floor, position);
      }
      return cut.thenApply(
          part ->
              new ControlReply.Window(
                  part.lease(),
                  generation,
                  segmentBaseOffset,
                  position,
                  part.start(),
                  part.lengthBytes(),
                  sealedEnd,
                  nextBaseOffset,
                  gapsBelowOffset,
                  part.grant()));
    } finally {
      segment.release();
    }
  }

  /** The position of the batch that holds the log's start. Nothing before it may be shown. */
  private static long floor(Log log, Segment segment, long startOffset) {
    if (startOffset <= segment.baseOffset()) {
      return 0;
    }
    try {
      LogPosition start = log.locate(startOffset);
      return start.segmentBaseOffset() == segment.baseOffset() ? start.position() : Long.MAX_VALUE;
    } catch (OffsetOutOfRangeException _) {
      return Long.MAX_VALUE; // The start has moved again, and the generation with it.
    }
  }

  /** Returns -1 where compaction has left a gap; the reader then asks by offset. */
  private static long nextBaseOffset(Log log, Segment sealed) {
    Segment next = log.retainSegment(sealed.nextOffset());
    if (next == null) {
      return -1;
    }
    next.release();
    return next.baseOffset() > sealed.baseOffset() ? next.baseOffset() : -1;
  }

  /** A follower serves consumers alone. A share group's worker names no epoch. */
  private static void requireServing(Partition partition, OpenFeed request) {
    if (request.replicaId() < 0 && request.leaderEpoch() != Partition.ANY_EPOCH) {
      partition.requireReadable(request.leaderEpoch());
    } else {
      partition.requireLeader(request.leaderEpoch());
    }
  }

  private void authorize(Connection connection, OpenFeed request, String topic) {
    if (!mayRead(connection, request, topic)) {
      throw new TopicAuthorizationException(Set.of(topic));
    }
  }

  private boolean mayRead(Connection connection, OpenFeed request, String topic) {
    return request.replicaId() >= 0
        ? authorizer.authorizeCluster(connection, AclOperation.CLUSTER_ACTION)
        : authorizer.authorizeTopic(connection, AclOperation.READ, topic);
  }

  /** A partition that a session reads: its status entry, and the right to ask for its windows. */
  private final class Feed implements Lease {
    private final Session session;
    private final OpenFeed request;
    private final String topic;
    private final Partition partition;
    private final StatusTables.OfTenant own;
    private final StatusTable.Entry entry;

    Feed(
        Session session,
        OpenFeed request,
        String topic,
        Partition partition,
        StatusTables.OfTenant own) {
      this.session = session;
      this.request = request;
      this.topic = topic;
      this.partition = partition;
      this.own = own;
      entry = own.follow(partition);
    }

    /** Every grant is checked anew, and is tied to the leader epoch that the feed began in. */
    Log log() {
      authorize(session.connection(), request, topic);
      requireServing(partition, request);
      return partition.log();
    }

    @Override
    public long pinnedBytes() {
      return 0;
    }

    @Override
    public Progress progress() {
      return entry.progress();
    }

    @Override
    public boolean isAuthorized() {
      return mayRead(session.connection(), request, topic);
    }

    @Override
    public boolean isMetered() {
      return request.replicaId() < 0 && session.metersReads();
    }

    @Override
    public void close() {
      own.unfollow(partition);
    }
  }
}
