package io.penstock.operations.records;

import static java.util.Comparator.comparingLong;

import java.util.List;
import java.util.TreeSet;

/**
 * The records of a page, merged by time from partitions that are read in any order. A record that
 * is pushed out takes its partition's position back with it, so the next page starts there.
 */
final class Shortlist {
  private record Entry(long rank, Stretch stretch, StoredRecord record) {
    long placeInPartition() {
      return stretch.backwards ? -record.offset() : record.offset();
    }
  }

  private final int capacity;
  private final TreeSet<Entry> entries =
      new TreeSet<>(
          comparingLong(Entry::rank)
              .thenComparingInt(entry -> entry.stretch().partition)
              .thenComparingLong(Entry::placeInPartition));

  Shortlist(int capacity) {
    this.capacity = capacity;
  }

  /** Takes a partition's next record, which may close any stretch. */
  void offer(Stretch stretch, StoredRecord record) {
    stretch.rank = Math.max(stretch.rank, rank(stretch, record.timestampMs()));
    entries.add(new Entry(stretch.rank, stretch, record));
    if (entries.size() > capacity) {
      Entry last = entries.removeLast();
      last.stretch().closeAt(last.record().offset());
    }
  }

  /** Whether the page is full of records that come before this time. */
  boolean endsBefore(Stretch stretch, long timestampMs) {
    return entries.size() == capacity && rank(stretch, timestampMs) > entries.last().rank();
  }

  List<StoredRecord> records() {
    return entries.stream().map(Entry::record).toList();
  }

  private static long rank(Stretch stretch, long timestampMs) {
    return stretch.backwards ? ~timestampMs : timestampMs;
  }
}
