package io.penstock.protocol.desk;

import io.penstock.protocol.Words;

/**
 * What the broker tells a worker.
 *
 * <pre>
 * kind         label           amount             first word    second word
 * 1 RANGE      delivery count  last - first       first offset  position | bytes
 * 2 DEAL       place           lock time in ms    generation    segment's base offset
 * 3 ASK_ENDED                                     ask's number
 * 4 CONFIRMED                  Kafka error code   ticket
 * 5 REFUSED    place           Kafka error code
 * </pre>
 */
public final class Notice extends Slip {
  /** A part of the next {@link #DEAL}: offsets, and where the whole batches with them lie. */
  public static final int RANGE = 1;

  /** The ranges since the last of these are locked for the worker. */
  public static final int DEAL = 2;

  /** Nothing more is dealt for this ask, or for an earlier one. */
  public static final int ASK_ENDED = 3;

  /** An answer's outcome. Without an error it is replicated. */
  public static final int CONFIRMED = 4;

  /** The place has ended with its locks, or could not begin. */
  public static final int REFUSED = 5;

  public static Notice range(
      long firstOffset, long lastOffset, int deliveryCount, int position, int sizeBytes) {
    int span = Math.toIntExact(lastOffset - firstOffset);
    return of(RANGE, deliveryCount, span, firstOffset, Words.pack(position, sizeBytes));
  }

  public static Notice deal(int place, int lockMs, long generation, long segmentBaseOffset) {
    return of(DEAL, place, lockMs, generation, segmentBaseOffset);
  }

  public static Notice askEnded(long number) {
    return of(ASK_ENDED, 0, 0, number, 0);
  }

  public static Notice confirmed(long ticket, short errorCode) {
    return of(CONFIRMED, 0, errorCode, ticket, 0);
  }

  public static Notice refused(int place, short errorCode) {
    return of(REFUSED, place, errorCode, 0, 0);
  }

  public long firstOffset() {
    return first();
  }

  public long lastOffset() {
    return first() + amount();
  }

  public short deliveryCount() {
    return (short) label();
  }

  public int position() {
    return Words.high(second());
  }

  public int sizeBytes() {
    return Words.low(second());
  }

  public int place() {
    return label();
  }

  public int lockMs() {
    return amount();
  }

  public long generation() {
    return first();
  }

  public long segmentBaseOffset() {
    return second();
  }

  public long askNumber() {
    return first();
  }

  public long ticket() {
    return first();
  }

  public short errorCode() {
    return (short) amount();
  }

  private static Notice of(int kind, int label, int amount, long first, long second) {
    Notice notice = new Notice();
    notice.set(kind, label, amount, first, second);
    return notice;
  }
}
