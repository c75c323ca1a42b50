package io.penstock.broker.onesided;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.broker.network.Connection;
import io.penstock.storage.log.Log;
import io.penstock.storage.segment.Segment;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;

/**
 * Ends access when a login expires. Ending the session is enough on rdma. A mapping cannot be taken
 * back, and outlives its session, so a log moves on to a new segment when the login of anyone who
 * mapped the present one expires. A client that renews its login causes neither.
 */
final class LoginEnds {
  /** A check walks every session, so logins that expire close together share one. */
  private static final long MIN_GAP_NS = MILLISECONDS.toNanos(5);

  /** Who has mapped a segment that still grows. */
  private record Mappers(Log log, Set<Connection> connections) {}

  private final Sessions sessions;
  private final Map<Segment, Mappers> growing = new HashMap<>();
  private long dueNs = System.nanoTime();

  LoginEnds(Sessions sessions) {
    this.sessions = sessions;
  }

  void onMapped(Connection connection, Log log, Segment segment) {
    if (connection.loginEndNs().isPresent() && !segment.isSealed()) {
      growing
          .computeIfAbsent(segment, _ -> new Mappers(log, new HashSet<>()))
          .connections()
          .add(connection);
    }
  }

  /**
   * Ends what has expired, if it is time to look, and returns how long it is until that time. It
   * looks at every tick, and between them when a login that it has seen is due.
   */
  long check(long nowNs, long nextTickNs) {
    if (nowNs - dueNs >= 0) {
      dueNs = nextTickNs;
      // The logs first, so that nothing is appended to a mapping once its session is seen to end.
      growing.entrySet().removeIf(entry -> settle(entry.getKey(), entry.getValue(), nowNs));
      for (Session session : sessions.all()) {
        if (hasExpired(session.connection(), nowNs)) {
          sessions.cutOff(session, Setback.LOGIN_EXPIRED, "its login has expired");
        }
      }
    }
    return dueNs - nowNs;
  }

  /** Returns whether the segment will get no more records. */
  private boolean settle(Segment segment, Mappers mappers, long nowNs) {
    if (segment.isSealed() || segment.isDeleted()) {
      return true;
    }
    Set<Connection> connections = mappers.connections();
    if (connections.stream().anyMatch(connection -> hasExpired(connection, nowNs))) {
      mappers.log().rollBeforeNextAppend();
      return true;
    }
    // Of those that have left, and so cannot renew, only the first to expire matters.
    List<Connection> needless =
        connections.stream()
            .filter(connection -> !connection.isOpen())
            .sorted(Comparator.comparingLong(connection -> leftNs(connection, nowNs)))
            .skip(1)
            .toList();
    needless.forEach(connections::remove);
    return false;
  }

  /** Also has the next check made in time for a login that has not. */
  private boolean hasExpired(Connection connection, long nowNs) {
    long leftNs = leftNs(connection, nowNs);
    if (leftNs > 0 && leftNs < dueNs - nowNs) {
      dueNs = nowNs + Math.max(leftNs, MIN_GAP_NS);
    }
    return leftNs <= 0;
  }

  private static long leftNs(Connection connection, long nowNs) {
    OptionalLong endNs = connection.loginEndNs();
    return endNs.isPresent() ? endNs.getAsLong() - nowNs : Long.MAX_VALUE;
  }
}
