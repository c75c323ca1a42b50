package io.penstock.broker.controller;

import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.LogEnd;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.errors.EligibleLeadersNotAvailableException;

/**
 * Finds a leader by comparing logs, when no replica is sure to have every committed record. It
 * waits for whoever may have more, for ever unless an operator ends the wait.
 */
final class Recovery {
  private static final Comparator<LogEnd> BY_COMPLETENESS =
      Comparator.comparingInt(LogEnd::lastEpoch).thenComparingLong(LogEnd::endOffset);

  private final Liveness sessions;

  Recovery(Liveness sessions) {
    this.sessions = sessions;
  }

  /** Elects the most complete log, if that is known to lose nothing that a replica still has. */
  void attempt(ClusterImage image, PartitionChange change) {
    List<Integer> candidates = change.candidates();
    if (candidates.isEmpty() || !candidates.stream().allMatch(image::isActive)) {
      return;
    }
    if (candidates.size() == 1
        && candidates.equals(change.isr)
        && (change.replicas.size() == 1 || change.intact.containsAll(candidates))) {
      change.restartWith(candidates);
      return;
    }
    Map<Integer, LogEnd> ends = logEnds(image, change);
    List<Integer> withLogs =
        candidates.stream().filter(id -> ends.containsKey(id) && !ends.get(id).isLost()).toList();
    // If each candidate may have lost its tail, a replica that left long ago may now have the most.
    List<Integer> awaited =
        withLogs.stream().anyMatch(change.intact::contains)
            ? candidates
            : change.replicas.stream().filter(id -> !isGivenUp(image, id)).toList();
    if (withLogs.isEmpty() || !ends.keySet().containsAll(awaited)) {
      return;
    }
    ends.keySet().retainAll(awaited);
    dropThoseBehindAnEmptiedLog(ends);
    if (newestCoversAll(ends, candidates, change.before.leaderEpoch() - 1)) {
      change.restartWith(mostComplete(ends));
    }
  }

  /** On an operator's word, elects the most complete log that is running and forgets the rest. */
  void force(ClusterImage image, PartitionChange change) {
    Map<Integer, LogEnd> ends = logEnds(image, change);
    if (ends.isEmpty() || ends.size() < change.replicas.stream().filter(image::isActive).count()) {
      throw new EligibleLeadersNotAvailableException(
          "No replica is running, or one has yet to say where its log ends");
    }
    dropThoseBehindAnEmptiedLog(ends);
    change.candidates().forEach(change::forget);
    change.restartWith(mostComplete(ends));
  }

  private static boolean isGivenUp(ClusterImage image, int brokerId) {
    BrokerInfo broker = image.broker(brokerId);
    return broker != null && broker.isGivenUp();
  }

  /**
   * A log whose records have all been deleted may name no epoch. But only committed records are
   * deleted, so a log that ends sooner is behind it.
   */
  private static void dropThoseBehindAnEmptiedLog(Map<Integer, LogEnd> ends) {
    long committed =
        ends.values().stream()
            .filter(end -> end.lastEpoch() < 0)
            .mapToLong(LogEnd::endOffset)
            .max()
            .orElse(0);
    ends.values().removeIf(end -> end.endOffset() < committed);
  }

  /**
   * Whether the log with the newest epoch has every committed record of the others. It may not if
   * its tail is a dead end: a later leader can commit older records without writing any of its own.
   * No candidate has missed a commit, so an epoch in which a candidate's log ends is no dead end.
   */
  private static boolean newestCoversAll(
      Map<Integer, LogEnd> ends, List<Integer> candidates, int lastLedEpoch) {
    int newest = Collections.max(ends.values(), BY_COMPLETENESS).lastEpoch();
    return newest == lastLedEpoch
        || ends.entrySet().stream()
            .anyMatch(e -> candidates.contains(e.getKey()) && e.getValue().lastEpoch() == newest)
        || ends.values().stream().allMatch(end -> end.lastEpoch() < 0 || end.lastEpoch() == newest);
  }

  /** Logs that end at the same epoch and offset are the same log, so all of those are in sync. */
  private static List<Integer> mostComplete(Map<Integer, LogEnd> ends) {
    LogEnd best = Collections.max(ends.values(), BY_COMPLETENESS);
    return ends.entrySet().stream()
        .filter(entry -> BY_COMPLETENESS.compare(entry.getValue(), best) == 0)
        .map(Map.Entry::getKey)
        .toList();
  }

  /** What the active replicas have reported, in order of preference. */
  private Map<Integer, LogEnd> logEnds(ClusterImage image, PartitionChange change) {
    Map<Integer, LogEnd> ends = new LinkedHashMap<>();
    for (int replica : change.replicas) {
      LogEnd end =
          image.isActive(replica) ? sessions.logEnd(replica, change.topicId, change.before) : null;
      if (end != null) {
        ends.put(replica, end);
      }
    }
    return ends;
  }
}
