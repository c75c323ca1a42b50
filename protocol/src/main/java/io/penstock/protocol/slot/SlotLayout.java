package io.penstock.protocol.slot;

/**
 * The offset slots of one group member for one generation. Version 1, for n partitions:
 *
 * <pre>
 *        0  sleeping: not 0 when the broker wants a doorbell       \
 *      128  the latest {@link SlotResult}                           | feedback, written by the broker
 *      160  the request word that it answers, for each partition   /
 * requests  a request word for each partition, from the next multiple of 128
 * </pre>
 *
 * <p>A request word is 0 until the first commit, then (leader epoch + 1) in 16 bits above (offset +
 * 1) in 48. Only the member's compare-and-swap changes it: a card's atomics need not be atomic
 * against the broker's processor, so the broker never writes there.
 */
public final class SlotLayout {
  /** The layout's version, which a grant of slots states. */
  public static final int VERSION = 1;

  /** The most partitions in one grant. */
  public static final int MAX_PARTITIONS = 16_384;

  public static final int SLEEPING = 0;
  static final int RESULT = 128;
  static final int ANSWERED = 160;

  private static final int OFFSET_BITS = 48;
  private static final long OFFSET_MASK = (1L << OFFSET_BITS) - 1;
  private static final int MAX_LEADER_EPOCH = 0xfffe;

  private SlotLayout() {}

  /** The length of the part that the broker writes, which begins at 0. */
  public static int feedbackBytes(int partitions) {
    return (ANSWERED + partitions * Long.BYTES + 127) / 128 * 128;
  }

  /** The length of the whole. */
  public static int lengthBytes(int partitions) {
    return requestPosition(partitions, partitions);
  }

  /** Where a partition's request word is. */
  public static int requestPosition(int partitions, int index) {
    return feedbackBytes(partitions) + index * Long.BYTES;
  }

  /** Whether a commit fits a word. One that does not is sent as OffsetCommit. */
  public static boolean fits(long offset, int leaderEpoch) {
    return offset >= 0
        && offset < OFFSET_MASK
        && leaderEpoch >= -1
        && leaderEpoch <= MAX_LEADER_EPOCH;
  }

  /** The request word for a commit that {@link #fits}. */
  public static long word(long offset, int leaderEpoch) {
    return (leaderEpoch + 1L) << OFFSET_BITS | (offset + 1);
  }

  /** The offset in a word, or -1 if nothing has been committed. */
  public static long offset(long word) {
    return (word & OFFSET_MASK) - 1;
  }

  /** The leader epoch in a word, or -1 if it is unknown. */
  public static int leaderEpoch(long word) {
    return (int) (word >>> OFFSET_BITS) - 1;
  }
}
