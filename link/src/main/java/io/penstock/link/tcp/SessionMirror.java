package io.penstock.link.tcp;

import io.penstock.link.wire.Call;
import io.penstock.link.wire.FetchApi;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The client's side of a fetch session (KIP-227). It knows what the broker holds, so that a Fetch
 * names only the feeds that have moved. While the broker keeps no session, each Fetch names all.
 */
final class SessionMirror {
  private final int partitionMaxBytes;

  /** The feed that the broker last heard of for each partition, which may have closed since. */
  private final Map<FetchApi.Key, TcpFeed> members = new HashMap<>();

  /** The partitions of which the broker's idea may be out of date. */
  private Set<FetchApi.Key> moved = new LinkedHashSet<>();

  /** For feeds that the Fetch in flight puts in the place of others. */
  private final List<Runnable> handOvers = new ArrayList<>();

  private int id;
  private int epoch = FetchApi.OPENING_EPOCH;

  SessionMirror(int partitionMaxBytes) {
    this.partitionMaxBytes = partitionMaxBytes;
  }

  /** Has the next Fetch name this partition, or else take it out of the session. */
  void onMoved(FetchApi.Key key) {
    moved.add(key);
  }

  /** The next Fetch. Its reply must be passed to {@link #accept} before another is made. */
  Call<FetchApi.Reply> nextFetch(FetchApi.Options options, Map<FetchApi.Key, TcpFeed> feeds) {
    Collection<FetchApi.Key> keys = moved;
    moved = new LinkedHashSet<>(); // Clearing would cost as much as the set has ever held.
    if (epoch == FetchApi.OPENING_EPOCH) {
      members.clear();
      // Those served least recently go first, or fetch.max.bytes could starve the last for good.
      keys =
          feeds.values().stream()
              .sorted(Comparator.comparingLong(TcpFeed::lastServedNs))
              .map(TcpFeed::key)
              .toList();
    }
    List<FetchApi.Want> wants = new ArrayList<>();
    List<FetchApi.Key> forgotten = new ArrayList<>();
    for (FetchApi.Key key : keys) {
      TcpFeed feed = feeds.get(key);
      if (feed != null && feed.wantsFetch()) {
        wants.add(feed.want(partitionMaxBytes));
        TcpFeed former = members.put(key, feed);
        if (former != null && !former.equals(feed)) {
          // The broker repeats nothing that it has told the former feed.
          handOvers.add(() -> feed.takeMarksOf(former));
        }
      } else if (members.remove(key) != null) {
        forgotten.add(key);
      }
    }
    return FetchApi.call(options, new FetchApi.Session(id, epoch, forgotten), wants);
  }

  /** Gives each feed its part of a reply, and says whether any got records. */
  boolean accept(FetchApi.Reply reply) {
    id = reply.sessionId();
    epoch = id == FetchApi.NO_SESSION ? FetchApi.OPENING_EPOCH : Math.max(1, epoch + 1);
    if (!reply.sessionLost()) {
      handOvers.forEach(Runnable::run);
    }
    handOvers.clear();
    boolean anyRecords = false;
    for (Map.Entry<FetchApi.Key, FetchApi.Result> result : reply.results().entrySet()) {
      TcpFeed feed = members.get(result.getKey());
      anyRecords |= feed != null && feed.accept(result.getValue());
    }
    return anyRecords;
  }
}
