package io.penstock.broker.audit;

import io.penstock.broker.network.Connection;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * Tells a tool that resets a group's offsets from a consumer that assigns its own partitions. Their
 * requests are the same, but the consumer keeps sending them. Safe for any thread.
 */
final class Resets {
  private static final int MAX_IN_A_ROW = 3;
  private static final long PAUSE_NS = TimeUnit.MINUTES.toNanos(1);

  /** A connection's latest commits, all to one group and with no pause between them. */
  private record Run(String groupId, int commits, long lastNs) {}

  private final Map<Long, Run> runs = new ConcurrentHashMap<>();

  /** Notes a commit from outside the group, and says whether it is worth a line. */
  boolean isReset(Connection connection, String groupId, long nowNs) {
    long id = connection.id();
    Run last = runs.get(id);
    boolean goesOn = last != null && last.groupId.equals(groupId) && nowNs - last.lastNs < PAUSE_NS;
    int commits = last != null && goesOn ? Math.min(last.commits, MAX_IN_A_ROW) + 1 : 1;
    runs.put(id, new Run(groupId, commits, nowNs));
    if (last == null) {
      connection.onClose(() -> runs.remove(id));
    }
    return commits <= MAX_IN_A_ROW;
  }
}
