package io.penstock.protocol.ring;

import io.penstock.protocol.Words;
import org.apache.kafka.common.Uuid;

/**
 * A ring: a stream of {@link Frame}s to the broker, and {@link Ack}s back. Version 3:
 *
 * <pre>
 *    0  the transport's own, to say how many bytes are published
 *  256  the ring's agent | how many the broker has
 *  384  head: bytes consumed                                \
 *  392  not 0 once the broker wants a borrowed ring back     | feedback
 *  448  128 acknowledgements, indexed by batch number       /
 * 8192  data: a power of two of bytes, wrapping anywhere
 * </pre>
 *
 * <p>The client writes only the data. On rdma the broker writes every change of the feedback into
 * the client's mirror of it.
 *
 * <p>The head is a <em>counter</em>: the low 32 bits of the count, under their own checksum. The
 * client can write every byte, so the broker trusts nothing that it wrote here.
 */
public final class RingLayout {
  /** The layout's version, which a grant of a ring states. */
  public static final int VERSION = 3;

  /** The most batches that may await acknowledgement. */
  public static final int MAX_IN_FLIGHT = 128;

  /** The most data agents that a broker may have. */
  public static final int MAX_AGENTS = 256;

  /** The capacity that a writer on rdma keeps, and so pins, while it is idle. */
  public static final int SMALL_BYTES = 64 * 1024;

  public static final int AGENT = 256;
  public static final int HEAD = 384;
  public static final int RECALLED = 392;
  private static final int ACKS = 448;

  /** Where the part that a client mirrors begins. */
  public static final int FEEDBACK = HEAD;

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
