package io.penstock.link.tcp;

import io.penstock.link.Feed;
import io.penstock.link.FeedRequest;
import io.penstock.link.ReadLink;
import io.penstock.link.config.ClientSettings;
import io.penstock.link.network.BrokerConnection;
import io.penstock.link.wire.FetchApi;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one Fetch in flight for all the feeds that have room for its reply. That reply and the
 * unread rest of earlier ones share {@code fetch.max.bytes}. Feeds keep the link's sums up to date,
 * so nothing here visits a quiet one.
 */
final class TcpReadLink extends TcpLink implements ReadLink {
  private final ClientSettings settings;
  private final String rack;
  private final Map<FetchApi.Key, TcpFeed> feeds = new LinkedHashMap<>();
  private final SessionMirror session;

  /** The feeds that must not be redirected. A rack holds for a whole Fetch, so they withhold it. */
  private final Set<TcpFeed> staying = new HashSet<>();

  private FeedRequest.@Nullable Follower follower;
  private @Nullable CompletableFuture<FetchApi.Reply> reply;
  private long partialWaitMs = 1;
  private int feedsWanting;
  private int feedsWithNews;
  private long backlogBytes;

  TcpReadLink(BrokerConnection connection, ClientSettings settings) {
    super(connection);
    this.settings = settings;
    rack = settings.rack();
    session = new SessionMirror(settings.partitionFetchMaxBytes());
  }

  @Override
  public Feed open(FeedRequest request, Runnable onNews) {
    TcpFeed feed = new TcpFeed(this, request, settings.readCommitted(), onNews);
    follower = request.follower();
    feeds.put(feed.key(), feed);
    if (request.staysHere()) {
      staying.add(feed);
    }
    feed.account();
    return feed;
  }

  @Override
  public void poll() {
    boolean gotRecords = false;
    if (reply != null) {
      if (!reply.isDone()) {
        return;
      }
      FetchApi.Reply done = resultOf(reply);
      reply = null;
      gotRecords = session.accept(done);
    }
    checkOpen();
    // The user has a round with new records first: a follower's next Fetch can then report them.
    if (!gotRecords && mayFetch()) {
      fetch();
    }
  }

  @Override
  boolean hasWork() {
    return (reply == null ? mayFetch() : reply.isDone()) || feedsWithNews > 0;
  }

  /** Takes the changes in one feed's share of the sums. */
  void add(int wanting, int withNews, long bytes) {
    feedsWanting += wanting;
    feedsWithNews += withNews;
    backlogBytes += bytes;
  }

  void onMoved(TcpFeed feed) {
    session.onMoved(feed.key());
  }

  void remove(TcpFeed feed) {
    feeds.remove(feed.key(), feed);
    staying.remove(feed);
  }

  private boolean mayFetch() {
    return feedsWanting > 0 && backlogBytes <= settings.fetchMaxBytes() / 2;
  }

  private void fetch() {
    int waitMs = nextWaitMs();
    var options =
        new FetchApi.Options(
            follower == null ? -1 : follower.replicaId(),
            follower == null ? -1 : follower.brokerEpoch(),
            waitMs,
            settings.fetchMinBytes(),
            (int) (settings.fetchMaxBytes() - backlogBytes),
            settings.readCommitted(),
            staying.isEmpty() ? rack : "");
    var call = session.nextFetch(options, feeds);
    long timeoutMs = (long) waitMs + settings.requestTimeoutMs();
    reply =
        connection
            .send(call.apiKey(), call.version(), call.body(), timeoutMs)
            .thenApply(call::parse);
    wakeAfter(reply);
  }

  /**
   * A feed that is left out cannot be fetched until this request returns. So such a request waits
   * only briefly at first, and longer for as long as nobody drains that feed.
   */
  private int nextWaitMs() {
    int maxWaitMs = settings.fetchMaxWaitMs();
    if (feedsWanting == feeds.size()) {
      partialWaitMs = 1;
      return maxWaitMs;
    }
    partialWaitMs = Math.min(2 * partialWaitMs, maxWaitMs);
    return (int) partialWaitMs;
  }
}
