package io.penstock.storage.segment;

import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.Marker;
import io.penstock.storage.AbortedRange;
import io.penstock.storage.disk.CheckedFile;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import org.agrona.collections.Long2LongHashMap;

/**
 * How the transactions in one segment ended. It follows from that segment's bytes alone, so
 * whatever rewrites a segment gets it right by indexing the new one. A range therefore begins no
 * earlier than its segment, and one that is open at the end is decided by a later segment. Any
 * thread.
 *
 * <pre>
 * three lists of int64, each after its length as an int32:
 *   aborts, by marker: producer id, first offset, marker's offset, oldest offset then undecided
 *   open at the end, oldest first: producer id, first offset
 *   each producer's first marker: producer id, its offset or -1 for a commit
 * </pre>
 */
public final class SegmentTransactions {
  /** What {@link #firstMarker} says of a commit. */
  public static final long COMMITTED = -1;

  public static final long NO_MARKER = -2;

  private static final int PRODUCER = 0;
  private static final int FIRST = 1;
  private static final int MARKER = 2;
  private static final int UNDECIDED = 3;
  private static final int WORDS = 4;

  private final SequencedMap<Long, Long> open = new LinkedHashMap<>();
  private final Long2LongHashMap firstMarkers = new Long2LongHashMap(NO_MARKER);
  private long[] aborts = new long[0];
  private int words;

  SegmentTransactions() {}

  /** The aborts with a marker in this segment, of records from one offset to below another. */
  public synchronized List<AbortedRange> aborted(long fromOffset, long toOffset) {
    List<AbortedRange> found = new ArrayList<>();
    for (int at = search(fromOffset); at < words; at += WORDS) {
      if (aborts[at + FIRST] < toOffset) {
        found.add(new AbortedRange(aborts[at + PRODUCER], aborts[at + FIRST], aborts[at + MARKER]));
      }
      if (aborts[at + UNDECIDED] >= toOffset) {
        break;
      }
    }
    return found;
  }

  /** The offset after so many aborts from an offset on, or {@code Long.MAX_VALUE} if none is. */
  public synchronized long offsetAfterAborts(long fromOffset, int count) {
    int at = search(fromOffset) + (count - 1) * WORDS;
    return at < words ? aborts[at + MARKER] + 1 : Long.MAX_VALUE;
  }

  /** By producer, where the transactions begin that have no marker here, if below an offset. */
  public synchronized Map<Long, Long> undecidedBelow(long offset) {
    Map<Long, Long> found = new HashMap<>();
    for (Map.Entry<Long, Long> transaction : open.entrySet()) {
      if (transaction.getValue() >= offset) {
        break;
      }
      found.put(transaction.getKey(), transaction.getValue());
    }
    return found;
  }

  /**
   * The offset of a producer's first marker if it aborts, {@link #COMMITTED} or {@link #NO_MARKER}.
   */
  public synchronized long firstMarker(long producerId) {
    return firstMarkers.get(producerId);
  }

  /** Takes a transactional batch: all of a marker, and at least the header of any other. */
  synchronized void add(ByteBuffer buffer, int at) {
    long producerId = Batch.producerId(buffer, at);
    long offset = Batch.baseOffset(buffer, at);
    Marker marker = Marker.read(buffer, at);
    if (marker == null) {
      if (!Batch.isControl(buffer, at) && Batch.recordCount(buffer, at) > 0) {
        open.putIfAbsent(producerId, offset);
      }
      return;
    }
    if (!firstMarkers.containsKey(producerId)) {
      firstMarkers.put(producerId, marker.commit() ? COMMITTED : offset);
    }
    Long firstOffset = open.remove(producerId);
    if (firstOffset != null && !marker.commit()) {
      if (words == aborts.length) {
        aborts = Arrays.copyOf(aborts, words + WORDS * (8 + words / WORDS / 2));
      }
      aborts[words + PRODUCER] = producerId;
      aborts[words + FIRST] = firstOffset;
      aborts[words + MARKER] = offset;
      aborts[words + UNDECIDED] = open.isEmpty() ? offset + 1 : open.firstEntry().getValue();
      words += WORDS;
    }
  }

  /** A copy that is only read. Aborts never change, so their array can be shared. */
  synchronized SegmentTransactions copy() {
    var copy = new SegmentTransactions();
    copy.aborts = aborts;
    copy.words = words;
    copy.open.putAll(open);
    copy.firstMarkers.putAll(firstMarkers);
    return copy;
  }

  static SegmentTransactions decode(ByteBuffer in) {
    var decoded = new SegmentTransactions();
    decoded.words = in.getInt();
    CheckedFile.require(
        decoded.words >= 0 && decoded.words % WORDS == 0 && decoded.words <= in.remaining());
    decoded.aborts = new long[decoded.words];
    Arrays.setAll(decoded.aborts, _ -> in.getLong());
    for (Map<Long, Long> map : List.of(decoded.open, decoded.firstMarkers)) {
      for (int left = in.getInt(); left > 0; left -= 2) {
        long producerId = in.getLong();
        long offset = in.getLong();
        CheckedFile.require(offset >= COMMITTED);
        map.put(producerId, offset);
      }
    }
    return decoded;
  }

  synchronized int encodedBytes() {
    return 3 * Integer.BYTES + (words + 2 * (open.size() + firstMarkers.size())) * Long.BYTES;
  }

  synchronized void encode(ByteBuffer out) {
    out.putInt(words);
    Arrays.stream(aborts, 0, words).forEach(out::putLong);
    for (Map<Long, Long> map : List.of(open, firstMarkers)) {
      out.putInt(2 * map.size());
      map.forEach((producerId, offset) -> out.putLong(producerId).putLong(offset));
    }
  }

  /** Where the first abort is whose marker is at or after an offset. */
  private int search(long offset) {
    int low = 0;
    int high = words / WORDS;
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (aborts[middle * WORDS + MARKER] < offset) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low * WORDS;
  }
}
