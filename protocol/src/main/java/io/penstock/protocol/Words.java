package io.penstock.protocol;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The 64-bit words that shared layouts are made of: aligned, little-endian whatever the buffer's
 * own order, and checksummed, because a remote read or write can be torn even inside one word.
 */
public final class Words {
  /** The checksum of no words. It is not zero, so that zeroed memory never looks valid. */
  public static final long SEED = 0x50454e53544f434bL;

  private static final VarHandle WORD =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private Words() {}

  /** Reads a word with no ordering. */
  public static long get(ByteBuffer memory, int position) {
    return (long) WORD.get(memory, position);
  }

  /** Reads a word before anything that follows it in program order. */
  public static long getAcquire(ByteBuffer memory, int position) {
    long word = get(memory, position);
    VarHandle.acquireFence();
    return word;
  }

  /** Writes a word with no ordering. */
  public static void put(ByteBuffer memory, int position, long word) {
    WORD.set(memory, position, word);
  }

  /** Writes a word after everything that precedes it in program order. */
  public static void putRelease(ByteBuffer memory, int position, long word) {
    VarHandle.releaseFence();
    put(memory, position, word);
  }

  /** Folds one more word into a checksum. It finds accidents, and is no defence against forgery. */
  public static long mix(long checksum, long word) {
    long mixed = (checksum ^ word) * 0x9e3779b97f4a7c15L;
    return mixed ^ (mixed >>> 29);
  }

  /** Joins two ints into a word. */
  public static long pack(int high, int low) {
    return (long) high << 32 | Integer.toUnsignedLong(low);
  }

  /** The first half of {@link #pack}. */
  public static int high(long word) {
    return (int) (word >>> 32);
  }

  /** The second half of {@link #pack}. */
  public static int low(long word) {
    return (int) word;
  }
}
