package io.penstock.protocol.ring;

import io.penstock.protocol.Words;
import org.apache.kafka.common.Uuid;

/**
 * A ring: a stream of {@link Frame}s to the broker, and {@link Ack}s back. Version 2:
 *
 * <pre>
 *    0  tail: bytes published           written by the client
 *  128  sleeping: not 0 when the broker wants a doorbell    \
 *  136  the ring's agent | how many the broker has           | feedback, written by the broker
 *  256  head: bytes consumed                                 |
 *  384  128 acknowledgements, indexed by batch number       /
 * 8192  data: a power of two of bytes, wrapping anywhere
 * </pre>
 *
 * <p>Each ring has a doorbell of its own, which its agent hears.
 *
 * <p>Tail and head are <em>counters</em>: the low 32 bits of the count, under their own checksum.
 * The client can write every byte, so the broker never reads back what it wrote here.
 */
public final class RingLayout {
  /** The layout's version, which a grant of a ring states. */
  public static final int VERSION = 2;

  /** The most batches that may await acknowledgement. */
  public static final int MAX_IN_FLIGHT = 128;

  /** The most data agents that a broker may have. */
  public static final int MAX_AGENTS = 256;

  public static final int TAIL = 0;
  public static final int SLEEPING = 128;
  public static final int AGENT = 136;
  public static final int HEAD = 256;
  private static final int ACKS = 384;

  /** Where the part that the broker writes begins; one read covers it. */
  public static final int FEEDBACK = SLEEPING;

  public static final int FEEDBACK_BYTES = ACKS + MAX_IN_FLIGHT * Ack.BYTES - FEEDBACK;
  public static final int DATA = 8192;

  /** What {@link #count} returns for a word that is torn or garbage. */
  public static final long INVALID = -1;

  private RingLayout() {}

  /** The word that publishes a count. */
  public static long counter(long count) {
    return Words.pack(Words.high(Words.mix(Words.SEED, count & 0xffff_ffffL)), (int) count);
  }

  /** The count in a word, which is {@code atLeast} or up to 4 GiB more, or {@link #INVALID}. */
  public static long count(long word, long atLeast) {
    long count = atLeast + Integer.toUnsignedLong(Words.low(word) - (int) atLeast);
    return counter(count) == word ? count : INVALID;
  }

  /** Which of a broker's data agents owns a partition. A topic's partitions take turns. */
  public static int agentOf(Uuid topicId, int partition, int agents) {
    return Math.floorMod((topicId.getLeastSignificantBits() & 0xffff) + partition, agents);
  }

  /** Where the acknowledgement of a batch goes, batches being numbered from 0. */
  public static int ackPosition(long batchNumber) {
    return ACKS + (int) (batchNumber % MAX_IN_FLIGHT) * Ack.BYTES;
  }
}
