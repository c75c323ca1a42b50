package io.penstock.link.tcp;

import io.penstock.link.Feed;
import io.penstock.link.FeedRequest;
import io.penstock.link.ReadLink;
import io.penstock.link.config.ClientSettings;
import io.penstock.link.network.Connection;
import io.penstock.link.wire.FetchApi;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one Fetch in flight for all the feeds that have room for its reply. That reply and the
 * unread rest of earlier ones share {@code fetch.max.bytes}.
 */
final class TcpReadLink extends TcpLink implements ReadLink {
  private final ClientSettings settings;
  private final List<TcpFeed> feeds = new ArrayList<>();
  private List<TcpFeed> asked = List.of();
  private @Nullable CompletableFuture<Map<FetchApi.Key, FetchApi.Result>> reply;
  private long partialWaitMs = 1;

  TcpReadLink(Connection connection, ClientSettings settings) {
    super(connection);
    this.settings = settings;
  }

  @Override
  public Feed open(FeedRequest request, Runnable onNews) {
    TcpFeed feed = new TcpFeed(request, settings.readCommitted(), onNews, feeds::remove);
    feeds.add(feed);
    return feed;
  }

  @Override
  public void poll() {
    if (reply != null) {
      if (!reply.isDone()) {
        return;
      }
      Map<FetchApi.Key, FetchApi.Result> results = resultOf(reply);
      reply = null;
      for (TcpFeed feed : asked) {
        FetchApi.Result result = results.get(feed.key());
        if (result != null) {
          feed.accept(result);
        }
      }
    }
    checkOpen();
    if (mayFetch()) {
      fetch();
    }
  }

  private boolean mayFetch() {
    return feeds.stream().anyMatch(TcpFeed::wantsFetch)
        && backlogBytes() <= settings.fetchMaxBytes() / 2;
  }

  private long backlogBytes() {
    return feeds.stream().mapToLong(TcpFeed::backlogBytes).sum();
  }

  private void fetch() {
    // Those served least recently go first, or fetch.max.bytes could starve the last for good.
    asked =
        feeds.stream()
            .filter(TcpFeed::wantsFetch)
            .sorted(Comparator.comparingLong(TcpFeed::lastServedNs))
            .toList();
    int partitionMaxBytes = settings.partitionFetchMaxBytes();
    FeedRequest.Follower follower = asked.getFirst().follower();
    int waitMs = nextWaitMs();
    var options =
        new FetchApi.Options(
            follower == null ? -1 : follower.replicaId(),
            follower == null ? -1 : follower.brokerEpoch(),
            waitMs,
            settings.fetchMinBytes(),
            (int) (settings.fetchMaxBytes() - backlogBytes()),
            settings.readCommitted());
    var call =
        FetchApi.call(options, asked.stream().map(feed -> feed.want(partitionMaxBytes)).toList());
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
    if (asked.size() == feeds.size()) {
      partialWaitMs = 1;
      return maxWaitMs;
    }
    partialWaitMs = Math.min(2 * partialWaitMs, maxWaitMs);
    return (int) partialWaitMs;
  }

  @Override
  boolean hasWork() {
    return (reply == null ? mayFetch() : reply.isDone())
        || feeds.stream().anyMatch(TcpFeed::hasNews);
  }
}
