package io.penstock.operations.records;

/**
 * A scan's way through one partition, and how much to fetch next.
 *
 * <p>A log is read forwards only. To go backwards, a fetch starts a stride before the position, and
 * counts if it reaches the position. The stride follows the size of the records.
 */
final class Stretch {
  private static final int MAX_FETCH_BYTES = 1 << 20;
  private static final int MAX_STRIDE_GROWTH = 8;

  final int partition;
  final boolean backwards;

  /** The offsets that the scan may cover, of which the second is past the last. */
  long low;

  long high;
  long origin = OffsetVector.UNKNOWN;

  /** The line between the offsets that are dealt with and the rest. */
  long position = OffsetVector.UNKNOWN;

  /** The latest rank of a record here. It never falls, so a page keeps the partition's order. */
  long rank = Long.MIN_VALUE;

  /** Whatever lies beyond the position belongs on a later page. */
  boolean closed;

  boolean silent = true;
  int fetchBytes;
  private long stride;

  Stretch(int partition, boolean backwards, int fetchBytes, long stride) {
    this.partition = partition;
    this.backwards = backwards;
    this.fetchBytes = Math.min(fetchBytes, MAX_FETCH_BYTES);
    this.stride = stride;
  }

  long offsetsLeft() {
    return Math.max(0, backwards ? position - low : high - position);
  }

  long offsetsBehind() {
    return Math.max(0, backwards ? high - origin : origin - low);
  }

  boolean hasWork() {
    return !closed && !silent && offsetsLeft() > 0;
  }

  long fetchOffset() {
    return backwards ? Math.max(low, position - stride) : position;
  }

  boolean isAhead(long offset) {
    return backwards ? offset >= low && offset < position : offset >= position && offset < high;
  }

  /** Moves on to an offset, or as near as the log goes. */
  void passTo(long offset) {
    position = backwards ? Math.clamp(offset, low, position) : Math.clamp(offset, position, high);
  }

  /** Ends this page's part of the partition just short of a record. */
  void closeAt(long offset) {
    position = backwards ? offset + 1 : offset;
    closed = true;
  }

  /** Leaves what is new here to the next beat of following, unless some of it has been read. */
  void postpone() {
    if (origin != OffsetVector.UNKNOWN && position == origin) {
      origin = low;
      position = low;
      high = low;
    }
  }

  void fetchAtLeast(int bytes) {
    fetchBytes = Math.clamp(bytes, fetchBytes, MAX_FETCH_BYTES);
  }

  /** Aims the next fetch at half of its allowance, since offsets took this many bytes. */
  void learn(long offsets, long bytes) {
    long fitting = (long) ((double) offsets * fetchBytes / 2 / Math.max(1, bytes));
    stride = Math.clamp(fitting, 1, MAX_STRIDE_GROWTH * Math.min(offsets, Integer.MAX_VALUE));
  }

  /** The fetch got only this many offsets, short of the position. */
  void shorten(long offsets) {
    stride = Math.max(1, Math.min(offsets, (position - fetchOffset()) / 2));
  }
}
