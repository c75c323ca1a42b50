package io.penstock.broker.replication.simulation;

import io.penstock.protocol.record.Batch;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Remembers all that leaders have acknowledged and answered, and holds every log to it. */
final class Oracle {
  private record Acknowledged(ByteBuffer batch, int leaderEpoch) {}

  private final NavigableMap<Long, Acknowledged> byBaseOffset = new TreeMap<>();
  private final NavigableMap<Integer, Long> latestOffsetByEpoch = new TreeMap<>();
  private long deletedBelow;
  private int lostEverywhere;

  int acknowledgedBatches() {
    return byBaseOffset.size() + lostEverywhere;
  }

  /** Data has been destroyed. The promise is now for the records that some replica still has. */
  void onLoss(List<SimLog> logs) {
    while (!byBaseOffset.isEmpty()) {
      Map.Entry<Long, Acknowledged> last = byBaseOffset.lastEntry();
      if (logs.stream().anyMatch(log -> holds(log, last.getKey(), last.getValue()))) {
        return;
      }
      byBaseOffset.pollLastEntry();
      lostEverywhere++;
      latestOffsetByEpoch.replaceAll((_, offset) -> Math.min(offset, last.getKey()));
    }
  }

  /** Whether electing this log would lose nothing. */
  boolean isCoveredBy(SimLog log) {
    Map.Entry<Long, Acknowledged> last = byBaseOffset.lastEntry();
    return last == null || holds(log, last.getKey(), last.getValue());
  }

  void onDeleteRecords(long offset) {
    deletedBelow = Math.max(deletedBelow, offset);
  }

  /** A leader has acknowledged everything below its watermark. */
  void onLeaderWatermark(int brokerId, SimLog log, int leaderEpoch) {
    for (int at = log.positionOf(Math.max(log.checked, log.start));
        at < log.positionOf(log.watermark);
        at++) {
      ByteBuffer batch = log.batches.get(at);
      byBaseOffset.putIfAbsent(Batch.baseOffset(batch, 0), new Acknowledged(batch, leaderEpoch));
    }
    checkBelowWatermark(brokerId, log);
  }

  /** Replicas agree below their watermarks, and so no offset has two values. */
  void checkBelowWatermark(int brokerId, SimLog log) {
    for (int at = log.positionOf(Math.max(log.checked, log.start));
        at < log.positionOf(log.watermark);
        at++) {
      ByteBuffer batch = log.batches.get(at);
      Acknowledged known = byBaseOffset.get(Batch.baseOffset(batch, 0));
      require(
          known != null && known.batch.equals(batch),
          "Broker %d has another value at committed offset %d",
          brokerId,
          Batch.baseOffset(batch, 0));
    }
    log.checked = log.watermark;
  }

  /** A leader has everything that was acknowledged in earlier epochs and not deleted since. */
  void checkComplete(int brokerId, SimLog log, int leaderEpoch) {
    require(
        log.start <= deletedBelow,
        "Broker %d starts at %d, which was never deleted",
        brokerId,
        log.start);
    byBaseOffset.forEach(
        (offset, known) -> {
          if (known.leaderEpoch < leaderEpoch && Batch.nextOffset(known.batch, 0) > log.start) {
            require(
                holds(log, offset, known),
                "Broker %d leads without acknowledged offset %d",
                brokerId,
                offset);
          }
        });
  }

  /** The latest offset never goes backward from one leader to the next. */
  void onLatestOffset(int leaderEpoch, long offset) {
    for (Map.Entry<Integer, Long> earlier :
        latestOffsetByEpoch.headMap(leaderEpoch, true).entrySet()) {
      require(
          offset >= earlier.getValue(),
          "The latest offset fell from %d to %d",
          earlier.getValue(),
          offset);
    }
    latestOffsetByEpoch.put(leaderEpoch, offset);
  }

  private static boolean holds(SimLog log, long offset, Acknowledged known) {
    int at = log.positionOf(offset);
    return at < log.batches.size() && log.batches.get(at).equals(known.batch);
  }

  static void require(boolean holds, String format, long first, long second) {
    if (!holds) {
      throw new AssertionError(String.format(format, first, second));
    }
  }
}
