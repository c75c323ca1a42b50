package io.penstock.storage.compaction;

import io.penstock.protocol.record.Batch;
import io.penstock.storage.AbortedRange;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Tells which batches of a segment belong to aborted transactions. */
final class AbortedBatches {
  /** For each producer, the offsets of its abort markers by where their transactions begin. */
  private final Map<Long, NavigableMap<Long, Long>> markers = new HashMap<>();

  AbortedBatches(List<AbortedRange> ranges) {
    for (AbortedRange range : ranges) {
      markers
          .computeIfAbsent(range.producerId(), _ -> new TreeMap<>())
          .put(range.firstOffset(), range.markerOffset());
    }
  }

  boolean contains(ByteBuffer batch) {
    NavigableMap<Long, Long> own =
        Batch.isTransactional(batch, 0) ? markers.get(Batch.producerId(batch, 0)) : null;
    long offset = Batch.baseOffset(batch, 0);
    Map.Entry<Long, Long> range = own == null ? null : own.floorEntry(offset);
    return range != null && offset < range.getValue();
  }
}
