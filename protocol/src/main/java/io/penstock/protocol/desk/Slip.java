package io.penstock.protocol.desk;

import io.penstock.protocol.Words;
import java.nio.ByteBuffer;

/**
 * One entry of a desk's tray, and a reusable private copy of it.
 *
 * <pre>
 *  0  checksum of the slip's number in its tray and the words below, written last
 *  8  kind (8 bits) | label (24 bits) | amount (32 bits)
 * 16  first word
 * 24  second word
 * </pre>
 *
 * <p>As the checksum covers the number, a slip left from the previous lap is as invalid as a torn
 * one.
 */
public abstract sealed class Slip permits Order, Notice {
  public static final int BYTES = 32;

  private static final int LABEL_BITS = 24;
  private static final int LABEL_MASK = (1 << LABEL_BITS) - 1;

  private long header;
  private long first;
  private long second;

  Slip() {}

  /** Publishes this slip at {@code position}, as the one with that number. */
  public final void writeTo(ByteBuffer memory, int position, long number) {
    Words.put(memory, position + 8, header);
    Words.put(memory, position + 16, first);
    Words.put(memory, position + 24, second);
    Words.putRelease(memory, position, checksum(number));
  }

  /** Copies the slip at {@code position}, and says whether it is whole and has that number. */
  public final boolean readFrom(ByteBuffer memory, int position, long number) {
    long stated = Words.getAcquire(memory, position);
    header = Words.get(memory, position + 8);
    first = Words.get(memory, position + 16);
    second = Words.get(memory, position + 24);
    return stated == checksum(number);
  }

  /** One of the subclass's constants, unless the writer is at fault. */
  public final int kind() {
    return Words.high(header) >>> LABEL_BITS;
  }

  final void set(int kind, int label, int amount, long first, long second) {
    header = Words.pack(kind << LABEL_BITS | (label & LABEL_MASK), amount);
    this.first = first;
    this.second = second;
  }

  final int label() {
    return Words.high(header) & LABEL_MASK;
  }

  final int amount() {
    return Words.low(header);
  }

  final long first() {
    return first;
  }

  final long second() {
    return second;
  }

  private long checksum(long number) {
    long checksum = Words.mix(Words.mix(Words.SEED, number), header);
    return Words.mix(Words.mix(checksum, first), second);
  }
}
