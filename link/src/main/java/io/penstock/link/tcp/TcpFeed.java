package io.penstock.link.tcp;

import io.penstock.link.Feed;
import io.penstock.link.FeedRequest;
import io.penstock.link.wire.ErrorCodes;
import io.penstock.link.wire.FetchApi;
import io.penstock.protocol.record.Batch;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** One partition's fetched bytes: the reply being read, and at most one more behind it. */
final class TcpFeed implements Feed {
  private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

  private final FeedRequest request;
  private final FetchApi.Key key;
  private final boolean readCommitted;
  private final Runnable onNews;
  private final Consumer<TcpFeed> onClose;
  private final List<AbortedTransaction> aborted = new ArrayList<>();

  private ByteBuffer current = NOTHING;
  private int position;
  private int sizeBytes;
  private FetchApi.@Nullable Result queued;
  private @Nullable KafkaException failure;
  private boolean starved = true;
  private boolean paused;
  private long fetchOffset;
  private long appendedOffset;
  private long highWatermark = -1;
  private long logStartOffset = -1;
  private long lastServedNs = System.nanoTime();

  TcpFeed(FeedRequest request, boolean readCommitted, Runnable onNews, Consumer<TcpFeed> onClose) {
    this.request = request;
    this.key = new FetchApi.Key(request.topicId(), request.partition().partition());
    this.readCommitted = readCommitted;
    this.onNews = onNews;
    this.onClose = onClose;
    this.fetchOffset = request.offset();
    this.appendedOffset = request.offset();
  }

  FetchApi.Key key() {
    return key;
  }

  FeedRequest.@Nullable Follower follower() {
    return request.follower();
  }

  long lastServedNs() {
    return lastServedNs;
  }

  /** A follower's fetch tells the leader what it holds, so a follower never fetches ahead. */
  boolean wantsFetch() {
    return failure == null
        && queued == null
        && !paused
        && (request.follower() == null || appendedOffset >= fetchOffset);
  }

  /** The bytes that the user will take before long. A follower has none: it never fetches ahead. */
  long backlogBytes() {
    return paused || request.follower() != null ? 0 : fetchedBytes();
  }

  boolean hasNews() {
    return starved && (queued != null || failure != null);
  }

  FetchApi.Want want(int maxBytes) {
    return new FetchApi.Want(key, request.leaderEpoch(), fetchOffset, maxBytes);
  }

  void accept(FetchApi.Result result) {
    onNews.run();
    if (result.errorCode() != ErrorCodes.NONE) {
      failure = ErrorCodes.forPartition(result.errorCode(), request.partition());
      return;
    }
    highWatermark = readCommitted ? result.lastStableOffset() : result.highWatermark();
    logStartOffset = result.logStartOffset();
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
    } else if (failure != null) {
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
  }

  private void takeQueued() {
    position = 0;
    current = NOTHING;
    if (queued != null) {
      current = queued.records();
      queued.aborted().stream()
          .sorted(Comparator.comparingLong(FetchApi.Aborted::firstOffset))
          .forEach(
              each -> aborted.add(new AbortedTransaction(each.producerId(), each.firstOffset())));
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
  }

  @Override
  public List<AbortedTransaction> takeAbortedTransactions() {
    if (aborted.isEmpty()) {
      return List.of();
    }
    List<AbortedTransaction> taken = List.copyOf(aborted);
    aborted.clear();
    return taken;
  }

  @Override
  public void close() {
    onClose.accept(this);
  }
}
