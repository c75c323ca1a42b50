package io.penstock.broker.api;

import static org.apache.kafka.common.requests.FetchMetadata.FINAL_EPOCH;
import static org.apache.kafka.common.requests.FetchMetadata.INITIAL_EPOCH;

import io.penstock.broker.network.Connection;
import io.penstock.broker.network.Request;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * The fetch sessions that the broker keeps (KIP-227), bounded in number and in memory.
 *
 * <p>A connection has at most one, which ends with it and which no other connection can name. A
 * client that reconnects is told that its session is gone, as it would be after an eviction.
 */
final class FetchSessions {
  /** Kafka's figure. A session this idle may be evicted, and one this old by a larger one. */
  static final long EVICTION_NS = TimeUnit.MINUTES.toNanos(2);

  /** A client without a session asks with every Fetch, and a search visits every slot. */
  private static final long SEARCH_PAUSE_NS = TimeUnit.SECONDS.toNanos(1);

  /** A connection's place in the cache. */
  private static final class Slot {
    /** Null until a session is kept, and once it has ended. Written under the cache's lock. */
    volatile @Nullable FetchSession session;

    volatile long usedNs;
    long createdNs;
    long chargedBytes;
    boolean ofFollower;
  }

  private final int maxSessions;
  private final long budgetBytes;
  private final Map<Long, Slot> byConnection = new ConcurrentHashMap<>();
  private final Set<Slot> taken = new HashSet<>();
  private long usedBytes;
  private @Nullable Long vainSearchNs;

  FetchSessions(int maxSessions, long budgetBytes) {
    this.maxSessions = maxSessions;
    this.budgetBytes = budgetBytes;
  }

  /**
   * The session that a request continues or begins, brought up to date with it. One that the broker
   * does not keep lasts for this request alone. Runs on the connection's event loop.
   *
   * @throws org.apache.kafka.common.errors.ApiException if the session cannot be continued
   */
  FetchSession sessionFor(Request<FetchRequestData> request, boolean follower, long nowNs) {
    int epoch = request.body().sessionEpoch();
    Slot slot = slotOf(request.connection());
    FetchSession kept = slot.session;
    boolean named = kept != null && kept.id() == request.body().sessionId();
    if (epoch == INITIAL_EPOCH || epoch == FINAL_EPOCH) {
      if (named || epoch == INITIAL_EPOCH) {
        end(slot);
      }
      var session = new FetchSession(request);
      if (epoch == INITIAL_EPOCH) {
        admit(slot, session, follower, nowNs);
      }
      return session;
    }
    if (kept == null || !named) {
      throw Errors.FETCH_SESSION_ID_NOT_FOUND.exception();
    }
    long formerBytes = kept.heapBytes();
    kept.continueWith(request);
    slot.usedNs = nowNs;
    if (kept.size() == 0) {
      end(slot);
      return new FetchSession(request);
    }
    if (kept.heapBytes() != formerBytes && !resize(slot, kept, nowNs)) {
      throw Errors.FETCH_SESSION_ID_NOT_FOUND.exception();
    }
    return kept;
  }

  private Slot slotOf(Connection connection) {
    Slot known = byConnection.get(connection.id());
    if (known != null) {
      return known;
    }
    Slot slot = new Slot();
    byConnection.put(connection.id(), slot);
    connection.onClose(
        () -> {
          byConnection.remove(connection.id());
          end(slot);
        });
    return slot;
  }

  private synchronized void admit(Slot slot, FetchSession session, boolean follower, long nowNs) {
    slot.createdNs = nowNs;
    slot.usedNs = nowNs;
    slot.ofFollower = follower;
    if (session.connection().isOpen() && occupy(slot, session, nowNs)) {
      session.keepAs(ThreadLocalRandom.current().nextInt(1, Integer.MAX_VALUE));
    }
  }

  /** Charges for a session's new size, or else ends it. */
  private synchronized boolean resize(Slot slot, FetchSession session, long nowNs) {
    if (vacate(slot) != null && occupy(slot, session, nowNs)) {
      return true;
    }
    session.close();
    return false;
  }

  private boolean occupy(Slot slot, FetchSession session, long nowNs) {
    long bytes = session.heapBytes();
    if (bytes > budgetBytes) {
      return false;
    }
    while (taken.size() >= maxSessions || usedBytes + bytes > budgetBytes) {
      if (!evictFor(slot.ofFollower, bytes, nowNs)) {
        return false;
      }
    }
    taken.add(slot);
    usedBytes += bytes;
    slot.chargedBytes = bytes;
    slot.session = session;
    return true;
  }

  /** Evicts an idle session, or else the least of those that rank below the newcomer. */
  private boolean evictFor(boolean follower, long bytes, long nowNs) {
    if (!follower && vainSearchNs != null && nowNs - vainSearchNs < SEARCH_PAUSE_NS) {
      return false;
    }
    Predicate<Slot> idle = slot -> nowNs - slot.usedNs > EVICTION_NS;
    Predicate<Slot> outranked =
        slot ->
            slot.ofFollower == follower
                ? slot.chargedBytes < bytes && nowNs - slot.createdNs > EVICTION_NS
                : follower;
    Slot victim =
        taken.stream()
            .filter(idle.or(outranked))
            .min(
                Comparator.comparing((Slot slot) -> !idle.test(slot))
                    .thenComparing(slot -> slot.ofFollower)
                    .thenComparingLong(slot -> slot.chargedBytes))
            .orElse(null);
    FetchSession evicted = victim == null ? null : vacate(victim);
    if (evicted == null) {
      vainSearchNs = nowNs;
      return false;
    }
    evicted.connection().eventLoop().execute(evicted::close);
    return true;
  }

  private void end(Slot slot) {
    FetchSession ended = slot.session == null ? null : vacate(slot);
    if (ended != null) {
      ended.close();
    }
  }

  private synchronized @Nullable FetchSession vacate(Slot slot) {
    FetchSession session = slot.session;
    if (taken.remove(slot)) {
      usedBytes -= slot.chargedBytes;
      slot.session = null;
    }
    return session;
  }
}
