package io.penstock.protocol.desk;

import io.penstock.protocol.ring.RingLayout;

/**
 * A desk: a stream of {@link Order}s to one of the broker's agents, and of {@link Notice}s back.
 * Version 1:
 *
 * <pre>
 *    0  the transport's own: how much the worker has published
 *  256  how many agents the broker has
 *  384  orders taken, a counter        \
 *  392  notices posted, a counter       | feedback, written by the broker
 *  512  240 notices, indexed by number /
 * 8192  256 orders, indexed by number
 * </pre>
 *
 * <p>Counters are those of {@link RingLayout#counter}. A worker has a desk for each agent whose
 * partitions it serves. It can write every byte, so the broker never reads back what it wrote here.
 */
public final class DeskLayout {
  /** The layout's version, which a grant of a desk states. */
  public static final int VERSION = 1;

  /** The most partitions that one desk serves. */
  public static final int MAX_PLACES = 16_384;

  public static final int NOTICE_CAPACITY = 240;
  public static final int ORDER_CAPACITY = 256;

  public static final int AGENTS = 256;
  public static final int FEEDBACK = 384;
  public static final int ORDERS = 8192;
  public static final int FEEDBACK_BYTES = ORDERS - FEEDBACK;
  public static final int BYTES = ORDERS + ORDER_CAPACITY * Slip.BYTES;

  // These count from the start of the feedback.
  public static final int ORDERS_TAKEN = 0;
  public static final int NOTICES_POSTED = 8;
  private static final int NOTICES = 128;

  private DeskLayout() {}

  /** Where in the desk an order goes, orders being numbered from 0. */
  public static int orderPosition(long number) {
    return ORDERS + (int) (number % ORDER_CAPACITY) * Slip.BYTES;
  }

  /** Where in the feedback a notice goes, notices being numbered from 0. */
  public static int noticePosition(long number) {
    return NOTICES + (int) (number % NOTICE_CAPACITY) * Slip.BYTES;
  }
}
