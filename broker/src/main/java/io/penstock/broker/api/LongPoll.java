package io.penstock.broker.api;

import io.penstock.broker.network.Request;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.FetchableTopicResponse;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.requests.FetchRequest;
import org.jspecify.annotations.Nullable;

/**
 * A Fetch that waits for enough records. It reads only the due partitions of its session. All of it
 * runs on the connection's event loop.
 */
final class LongPoll {
  /**
   * A consumer's response takes in no further partition past this. Kafka's consumer allocates and
   * receives a response whole before it hands out a record, so at its limit of 50 MiB it stands
   * still meanwhile, and then parses what has left the processor's caches.
   */
  private static final int AMPLE_BYTES = 4 << 20;

  /** It also walks all its partitions for each request, so one with many gets up to 16 MiB. */
  private static final int AMPLE_BYTES_EACH = 16 << 10;

  private final Request<FetchRequestData> request;
  private final FetchSession session;
  private final PartitionAccess access;
  private final RackSelector selector;
  private final int minBytes;
  private final int maxBytes;
  private final int ampleBytes;
  private final CompletableFuture<FetchResponseData> result = new CompletableFuture<>();
  private @Nullable Future<?> timer;

  /** What the due partitions had at their last reads. */
  private long foundBytes;

  LongPoll(
      Request<FetchRequestData> request,
      FetchSession session,
      PartitionAccess access,
      RackSelector selector,
      int maxBytes) {
    this.request = request;
    this.session = session;
    this.access = access;
    this.selector = selector;
    this.maxBytes = maxBytes;
    minBytes = Math.min(request.body().minBytes(), maxBytes);
    boolean isFollower = FetchRequest.replicaId(request.body()) >= 0;
    int suitedBytes =
        Math.clamp((long) AMPLE_BYTES_EACH * session.size(), AMPLE_BYTES, 4 * AMPLE_BYTES);
    ampleBytes = isFollower ? maxBytes : Math.max(minBytes, suitedBytes);
  }

  CompletableFuture<FetchResponseData> start() {
    int maxWaitMs = request.body().maxWaitMs();
    session.takeChanged();
    if (readDue() || maxWaitMs <= 0) {
      answer();
      stopWaiting();
      return result;
    }
    timer =
        request.connection().eventLoop().schedule(this::expire, maxWaitMs, TimeUnit.MILLISECONDS);
    // Also runs when the connection closes and cancels the result.
    var _ = result.whenComplete((_, _) -> stopWaiting());
    releaseDue();
    session.sleep(this::onWake);
    return result;
  }

  private void onWake() {
    if (result.isDone()) {
      return;
    } else if (session.isClosed()) {
      expire();
      return;
    }
    boolean othersAreDue = !session.due().isEmpty();
    List<PartitionFetch> changed = session.takeChanged();
    // Reading the others again for every record would make a large fetch.min.bytes quadratic.
    if (!othersAreDue || mayBeEnough(changed)) {
      if (readDue()) {
        answer();
        return;
      }
      releaseDue();
    }
    session.sleep(this::onWake);
  }

  private void expire() {
    if (!result.isDone()) {
      session.takeChanged();
      readDue();
      answer();
    }
  }

  private boolean mayBeEnough(List<PartitionFetch> changed) {
    boolean urgent = false;
    for (PartitionFetch fetch : changed) {
      foundBytes -= fetch.foundBytes();
      fetch.read(request, access, selector, maxBytes, true, true);
      fetch.release();
      foundBytes += fetch.foundBytes();
      urgent |= fetch.isUrgent();
    }
    return urgent || foundBytes >= minBytes;
  }

  /** Reads the due partitions, and says whether that is reason to answer. */
  private boolean readDue() {
    foundBytes = 0;
    boolean urgent = false;
    int missing = 0;
    for (Iterator<PartitionFetch> due = session.due().iterator(); due.hasNext(); ) {
      PartitionFetch fetch = due.next();
      boolean watch = !session.isClosed() && (session.isKept() || foundBytes < minBytes);
      int roomBytes = foundBytes >= ampleBytes ? 0 : (int) Math.max(0, maxBytes - foundBytes);
      // The first batch goes out whatever its size, or the consumer would be stuck before it.
      fetch.read(request, access, selector, roomBytes, foundBytes == 0, watch);
      foundBytes += fetch.foundBytes();
      urgent |= fetch.isUrgent();
      missing += fetch.isFound() ? 0 : 1;
      if (fetch.isQuiet()) {
        fetch.takeNews();
        due.remove();
      }
    }
    return urgent || missing == session.size() || foundBytes >= minBytes;
  }

  /** A waiting Fetch must not keep deleted segments on disk. */
  private void releaseDue() {
    session.due().forEach(PartitionFetch::release);
  }

  /**
   * Answers with the last reads. They are all news to a full Fetch, which has been told nothing.
   */
  private void answer() {
    var response = new FetchResponseData().setSessionId(session.id());
    for (PartitionFetch fetch : List.copyOf(session.due())) {
      if (fetch.foundBytes() > 0 && session.isKept()) {
        session.sendToBack(fetch);
      }
      fetch.addLeaderHint(request, access, response);
      PartitionData news = fetch.takeNews();
      if (news != null) {
        topicIn(response, fetch.key()).partitions().add(news);
      }
    }
    result.complete(response);
  }

  private static FetchableTopicResponse topicIn(
      FetchResponseData response, PartitionFetch.Key key) {
    List<FetchableTopicResponse> topics = response.responses();
    if (topics.isEmpty()
        || !topics.getLast().topicId().equals(key.topicId())
        || !topics.getLast().topic().equals(key.topic())) {
      topics.add(new FetchableTopicResponse().setTopic(key.topic()).setTopicId(key.topicId()));
    }
    return topics.getLast();
  }

  private void stopWaiting() {
    if (timer != null) {
      timer.cancel(false);
    }
    session.stopSleeping();
    if (!session.isKept()) {
      session.close();
    }
  }
}
