package io.penstock.link.tcp;

import io.penstock.link.AbortFilter;
import io.penstock.link.Feed;
import io.penstock.link.FeedRequest;
import io.penstock.link.RedirectedException;
import io.penstock.link.wire.ErrorCodes;
import io.penstock.link.wire.FetchApi;
import io.penstock.protocol.record.Batch;
import java.nio.ByteBuffer;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** One partition's fetched bytes: the reply being read, and at most one more behind it. */
final class TcpFeed implements Feed {
  private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

  private final TcpReadLink link;
  private final FeedRequest request;
  private final FetchApi.Key key;
  private final boolean readCommitted;
  private final Runnable onNews;
  private final AbortFilter aborts = new AbortFilter();

  private ByteBuffer current = NOTHING;
  private int position;
  private int sizeBytes;
  private boolean aborted;
  private FetchApi.@Nullable Result queued;
  private @Nullable KafkaException failure;
  private boolean starved = true;
  private boolean paused;
  private boolean closed;
  private long fetchOffset;
  private long appendedOffset;
  private long highWatermark = -1;
  private long logStartOffset = -1;
  private long lastServedNs = System.nanoTime();

  // The feed's share of the link's sums.
  private int countedWanting;
  private int countedNews;
  private long countedBytes;

  TcpFeed(TcpReadLink link, FeedRequest request, boolean readCommitted, Runnable onNews) {
    this.link = link;
    this.request = request;
    this.key = new FetchApi.Key(request.topicId(), request.partition().partition());
    this.readCommitted = readCommitted;
    this.onNews = onNews;
    this.fetchOffset = request.offset();
    this.appendedOffset = request.offset();
  }

  FetchApi.Key key() {
    return key;
  }

  long lastServedNs() {
    return lastServedNs;
  }

  /** A follower's fetch tells the leader what it holds, so a follower never fetches ahead. */
  boolean wantsFetch() {
    return failure == null
        && queued == null
        && !paused
        && !closed
        && (request.follower() == null || appendedOffset >= fetchOffset);
  }

  /** Brings the link's sums up to date. It follows every change of state. */
  void account() {
    int wanting = wantsFetch() ? 1 : 0;
    long unreadBytes = fetchedBytes();
    int news = !closed && starved && (unreadBytes > 0 || failure != null) ? 1 : 0;
    // The bytes that the user will take before long. A follower has none: it never fetches ahead.
    long bytes = closed || paused || request.follower() != null ? 0 : unreadBytes;
    if (wanting != countedWanting) {
      link.onMoved(this);
    }
    link.add(wanting - countedWanting, news - countedNews, bytes - countedBytes);
    countedWanting = wanting;
    countedNews = news;
    countedBytes = bytes;
  }

  FetchApi.Want want(int maxBytes) {
    return new FetchApi.Want(key, request.leaderEpoch(), fetchOffset, maxBytes);
  }

  void takeMarksOf(TcpFeed former) {
    highWatermark = former.highWatermark;
    logStartOffset = former.logStartOffset;
    tell();
  }

  /** Takes its part of a reply, and says whether that had records for the user. */
  boolean accept(FetchApi.Result result) {
    long formerOffset = fetchOffset;
    if (result.errorCode() != ErrorCodes.NONE) {
      failure = ErrorCodes.forPartition(result.errorCode(), request.partition());
    } else {
      highWatermark = readCommitted ? result.lastStableOffset() : result.highWatermark();
      logStartOffset = result.logStartOffset();
      if (!closed) {
        queue(result);
      }
      if (result.preferredReplica() >= 0 && failure == null) {
        failure = new RedirectedException(result.preferredReplica());
      }
    }
    account();
    tell();
    return fetchOffset != formerOffset;
  }

  private void tell() {
    if (!closed) {
      onNews.run();
    }
  }

  private void queue(FetchApi.Result result) {
    ByteBuffer records = result.records();
    int end = 0;
    while (records.limit() - end >= Batch.HEADER_BYTES) {
      int size = Batch.sizeBytes(records, end);
      if (size < Batch.HEADER_BYTES) {
        failure =
            new KafkaException(
                request.partition() + " has a damaged batch at offset " + fetchOffset);
        break;
      } else if (size > records.limit() - end) {
        break;
      }
      fetchOffset = Math.max(fetchOffset, Batch.lastOffset(records, end) + 1);
      end += size;
    }
    if (end > 0) {
      records.limit(end);
      queued = result;
      lastServedNs = System.nanoTime();
      link.onMoved(this);
      if (current.limit() == 0) {
        takeQueued(); // Which leaves room for another reply, so the feed stays in the session.
      }
    }
  }

  @Override
  public boolean next() {
    position += sizeBytes;
    sizeBytes = 0;
    if (position == current.limit()) {
      takeQueued();
    }
    starved = position == current.limit();
    if (!starved) {
      sizeBytes = Batch.sizeBytes(current, position);
      aborted = aborts.isAborted(current, position);
    }
    account();
    if (starved && failure != null) {
      throw failure;
    }
    return !starved;
  }

  /** A slice keeps the whole reply alive, however small it is. */
  @Override
  public void release(int keptBytes) {
    if (position + sizeBytes == current.limit()) {
      current = NOTHING;
      position = 0;
      sizeBytes = 0;
    }
  }

  @Override
  public long fetchedBytes() {
    int unread = current.limit() - position - sizeBytes;
    return queued == null ? unread : (long) unread + queued.records().limit();
  }

  @Override
  public void pause(boolean pause) {
    paused = pause;
    account();
  }

  private void takeQueued() {
    position = 0;
    current = NOTHING;
    if (queued != null) {
      current = queued.records();
      aborts.clear();
      queued.aborted().forEach(each -> aborts.add(each.producerId(), each.firstOffset()));
      queued = null;
    }
  }

  @Override
  public ByteBuffer buffer() {
    return current;
  }

  @Override
  public int position() {
    return position;
  }

  @Override
  public int sizeBytes() {
    return sizeBytes;
  }

  @Override
  public boolean mayFollowGap() {
    return true;
  }

  @Override
  public long highWatermark() {
    return highWatermark;
  }

  @Override
  public long logStartOffset() {
    return logStartOffset;
  }

  @Override
  public int leaderEpoch() {
    return request.leaderEpoch();
  }

  @Override
  public void reportProgress(long logEndOffset) {
    appendedOffset = logEndOffset;
    link.onMoved(this); // A leader hears only of the partitions that a Fetch names.
    account();
  }

  @Override
  public boolean isAborted() {
    return aborted;
  }

  @Override
  public void close() {
    closed = true;
    // The session may remember the feed for a while, but not its bytes.
    queued = null;
    takeQueued();
    sizeBytes = 0;
    account();
    link.remove(this);
  }
}
