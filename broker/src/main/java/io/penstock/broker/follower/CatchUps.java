package io.penstock.broker.follower;

import static io.penstock.broker.follower.ReplicationThrottles.UNLIMITED;

import io.penstock.broker.follower.ReplicationThrottles.Rates;
import io.penstock.broker.quota.Bucket;
import io.penstock.link.wire.FetchApi;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.SequencedSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Holds the throttled replicas of one leader to their rates. Where no throttle is set, each call
 * only compares two references. The copying thread only.
 */
final class CatchUps {
  /** A feed reads ahead of what is appended, and so of the throttle. Only so many may have one. */
  static final int SEATS = 8;

  /** A seat is passed on after this much, or replicas that never catch up would keep them all. */
  static final int TURN_BYTES = 32 << 20;

  /**
   * What a replica that has reached the watermark may copy without reaching it again. Under load it
   * takes a few tries to be level at the moment when the leader looks.
   */
  static final int GRACE_BYTES = 4 << 20;

  private final ReplicationThrottles throttles;
  private final Bucket fromLeader = new Bucket(0, System.nanoTime());
  private final Set<Pace> seated = new HashSet<>();
  private final SequencedSet<Pace> queue = new LinkedHashSet<>();
  private Map<FetchApi.Key, Rates> latest = Map.of();

  CatchUps(ReplicationThrottles throttles) {
    this.throttles = throttles;
  }

  /** {@code visit} asks for the partition to be polled. */
  Pace paceOf(FetchApi.Key key, Runnable visit) {
    return new Pace(key, visit);
  }

  /** Takes up a change of the throttles. */
  @SuppressWarnings("ReferenceEquality") // The map is replaced only when it changes.
  void refresh() {
    Map<FetchApi.Key, Rates> next = throttles.rates();
    if (next != latest) {
      latest = next;
      seated.forEach(pace -> pace.visit.run());
      queue.stream().filter(pace -> !next.containsKey(pace.key)).forEach(pace -> pace.visit.run());
    }
  }

  /** One replica's part in the throttle. */
  final class Pace {
    private final FetchApi.Key key;
    private final Runnable visit;
    private Map<FetchApi.Key, Rates> seen = Map.of();
    private @Nullable Rates rates;
    private long graceBytes;
    private long turnBytes;
    private boolean hasTickets;
    private double leaderTicket;
    private double ownTicket;

    private Pace(FetchApi.Key key, Runnable visit) {
      this.key = key;
      this.visit = visit;
    }

    /** Whether the replica may have a feed. If not, it is visited when it may. */
    @SuppressWarnings("ReferenceEquality") // As above.
    boolean isAdmitted() {
      if (seen != latest) {
        seen = latest;
        rates = latest.get(key);
        if (rates == null) {
          leave();
        }
      }
      if (rates == null || graceBytes > 0 || seated.contains(this)) {
        return true;
      } else if (seated.size() < SEATS) {
        seated.add(this);
        return true;
      }
      queue.add(this);
      return false;
    }

    /** How long until it may copy again. A newcomer waits for the debt of the others. */
    long waitNs(long nowNs) {
      Rates now = rates;
      if (now == null || graceBytes > 0) {
        return 0;
      } else if (!hasTickets) {
        spend(now, 0, nowNs);
      }
      return Math.max(
          waitNs(fromLeader, leaderTicket, now.fromLeader(), nowNs),
          waitNs(throttles.inAll(), ownTicket, now.inAll(), nowNs));
    }

    /**
     * Counts a round of copying.
     *
     * @param level whether the replica has reached the leader's watermark. The leader may then be
     *     waiting for it, though the metadata does not yet have it in sync.
     */
    void onCopied(int bytes, boolean level, long nowNs) {
      if (rates == null) {
        return;
      }
      if (bytes > 0) {
        spend(rates, bytes, nowNs);
      }
      graceBytes -= bytes;
      turnBytes += bytes;
      if (level) {
        leave();
        graceBytes = GRACE_BYTES;
      } else if (turnBytes >= TURN_BYTES && !queue.isEmpty()) {
        leave();
      }
    }

    /** Gives up its seat, or its place in the queue. */
    void leave() {
      graceBytes = 0;
      turnBytes = 0;
      hasTickets = false;
      queue.remove(this);
      if (seated.remove(this) && !queue.isEmpty()) {
        Pace next = queue.removeFirst();
        seated.add(next);
        next.visit.run();
      }
    }

    private void spend(Rates now, int bytes, long nowNs) {
      hasTickets = true;
      if (now.fromLeader() < UNLIMITED) {
        leaderTicket = fromLeader.spend(bytes, now.fromLeader(), nowNs);
      }
      if (now.inAll() < UNLIMITED) {
        ownTicket = throttles.inAll().spend(bytes, now.inAll(), nowNs);
      }
    }

    private static long waitNs(Bucket bucket, double ticket, double rate, long nowNs) {
      return rate < UNLIMITED ? bucket.waitNs(ticket, rate, nowNs) : 0;
    }
  }
}
