package io.penstock.broker.onesided;

import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.network.Connection;
import io.penstock.broker.onesided.WindowCache.Window;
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
import io.penstock.rdma.Domain;
import io.penstock.rdma.Region;
import io.penstock.storage.AbortListing;
import io.penstock.storage.LogPosition;
import io.penstock.storage.log.Log;
import io.penstock.storage.segment.Segment;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;
import org.apache.kafka.common.errors.OffsetOutOfRangeException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicIdException;
import org.jspecify.annotations.Nullable;

/** Grants what a reader needs, after the checks that Fetch would make. */
final class ReadGrants {
  private static final int MIN_COPY_BYTES = 8 << 10;
  private static final int MAX_COPY_BYTES = 256 << 10;

  /** Shared among a session's feeds, so that a reader of many partitions needs no more heap. */
  private static final int SESSION_COPY_BYTES = 8 << 20;

  private final MetadataView metadata;
  private final Partitions partitions;
  private final Authorizer authorizer;
  private final StatusTables tables;
  private final WindowCache windows;

  ReadGrants(
      MetadataView metadata,
      Partitions partitions,
      Authorizer authorizer,
      StatusTables tables,
      WindowCache windows) {
    this.metadata = metadata;
    this.partitions = partitions;
    this.authorizer = authorizer;
    this.tables = tables;
    this.windows = windows;
  }

  FeedOpened openFeed(Session session, OpenFeed request) {
    TopicInfo topic = metadata.image().topic(request.topicId());
    if (topic == null) {
      throw new UnknownTopicIdException("The broker knows no topic with id " + request.topicId());
    }
    authorize(session.connection(), request, topic.name());
    Partition partition = partitions.get(topic.id(), request.partition());
    partition.requireLeader(request.leaderEpoch());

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

  ControlReply.Window locate(Session session, Locate request) {
    session.release(request.releases());
    Feed feed = session.lease(request.feed(), Feed.class);
    Log log = feed.log();
    long generation = log.generation();
    LogPosition found = log.locate(request.offset());
    ControlReply.Window window =
        grant(feed, log, generation, found.segmentBaseOffset(), found.position());
    if (window == null) {
      throw replaced();
    }
    return window;
  }

  ControlReply.Window grantWindow(Session session, GrantWindow request) {
    session.release(request.releases());
    Feed feed = session.lease(request.feed(), Feed.class);
    Log log = feed.log();
    ControlReply.Window window =
        grant(feed, log, request.generation(), request.segmentBaseOffset(), request.position());
    // The status entry will tell the reader that its positions are void.
    return window != null
        ? window
        : new ControlReply.Window(0, log.generation(), -1, -1, 0, 0, -1, -1, 0, Opaque.EMPTY);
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

  /** Returns null if the position was of another generation, and so means nothing now. */
  private ControlReply.@Nullable Window grant(
      Feed feed, Log log, long generation, long segmentBaseOffset, long position) {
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
      Part part =
          session.tenant().pins()
              ? register(
                  feed, new WindowCache.Source(log, startOffset, segment, (int) floor), position)
              : map(feed, log, segment, floor, position);
      return new ControlReply.Window(
          part.lease(),
          generation,
          segmentBaseOffset,
          position,
          part.start(),
          part.lengthBytes(),
          sealed ? segment.endPosition() : -1,
          sealed ? nextBaseOffset(log, segment) : -1,
          log.gapsBelowOffset(),
          part.grant());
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

  private Part register(Feed feed, WindowCache.Source source, long position) {
    Tenant tenant = feed.session.tenant();
    int windowBytes = windows.windowBytes(tenant, feed.own.partitionCount());
    if (windowBytes == 0) {
      return copy(feed.session, source.segment(), position);
    }
    Window window = windows.lease(tenant, source, position, windowBytes);
    if (window == null) {
      return Part.NOTHING;
    }
    int lease = feed.session.hold(new WindowLease(window, feed));
    Region region = window.region();
    return new Part(
        lease, window.start(), (int) region.length(), feed.session.grant(lease, region));
  }

  /** On shm a window is a whole segment. Its descriptor is passed on, and neither side keeps it. */
  private static Part map(Feed feed, Log log, Segment segment, long floor, long position) {
    boolean sealed = segment.isSealed();
    if (floor > 0) { // A descriptor reaches its whole file, so the rest of this one goes by copy.
      if (!sealed) {
        log.rollBeforeNextAppend(); // New records can then be mapped again.
      }
      return copy(feed.session, segment, position);
    }
    int lengthBytes = sealed ? segment.endPosition() : segment.capacityBytes();
    if (segment.endPosition() == 0 || position >= lengthBytes) {
      return Part.NOTHING;
    }
    Domain domain = feed.session.tenant().domain();
    try (Region region = domain.exposeFile(segment.path(), 0, lengthBytes)) {
      if (!segment.retain()) {
        throw replaced();
      }
      int lease = feed.session.hold(new WindowLease(new Mapped(segment), feed));
      return new Part(lease, 0, lengthBytes, feed.session.grant(lease, region));
    } catch (RuntimeException e) {
      throw segment.isDeleted() ? replaced() : e;
    }
  }

  private static Part copy(Session session, Segment segment, long position) {
    int share =
        session.connection().isBackedUp() ? 0 : SESSION_COPY_BYTES / session.leases().size();
    int lengthBytes =
        Math.clamp(
            segment.endPosition() - position, 0, Math.clamp(share, MIN_COPY_BYTES, MAX_COPY_BYTES));
    return lengthBytes == 0
        ? Part.NOTHING
        : new Part(0, position, lengthBytes, new Opaque(segment.copy((int) position, lengthBytes)));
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

  /** The bytes of a segment that a reply gives access to. */
  private record Part(int lease, long start, int lengthBytes, Opaque grant) {
    static final Part NOTHING = new Part(0, 0, 0, Opaque.EMPTY);
  }

  /** A retained segment that the client has mapped. */
  private record Mapped(Segment retained) implements Lease {
    @Override
    public Optional<Segment> segment() {
      return Optional.of(retained);
    }

    @Override
    public long pinnedBytes() {
      return 0;
    }

    @Override
    public boolean isRecalled() {
      return retained.isDeleted();
    }

    @Override
    public void close() {
      retained.release();
    }
  }

  /** A window may outlive its feed, but not the right to read that the feed stood for. */
  private record WindowLease(Lease window, Feed feed) implements Lease {
    @Override
    public Optional<Segment> segment() {
      return window.segment();
    }

    @Override
    public long pinnedBytes() {
      return window.pinnedBytes();
    }

    @Override
    public boolean isRecalled() {
      return window.isRecalled();
    }

    @Override
    public boolean isAuthorized() {
      return feed.isAuthorized();
    }

    @Override
    public void close() {
      window.close();
    }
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
      partition.requireLeader(request.leaderEpoch());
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
    public void close() {
      own.unfollow(partition);
    }
  }
}
