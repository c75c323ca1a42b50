package io.penstock.bench.load;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;

/**
 * The records of a load: bytes between two copies of a sequence number. A receiver checks both
 * numbers and the length of each, and its client has checked the CRC of what lies between.
 */
final class Records {
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
  private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;
  private static final long PATIENCE_NS = TimeUnit.SECONDS.toNanos(120);

  private final byte[][] values;
  private final int step;
  private long sequence;

  /** Random bytes, all of one size. */
  Records(int sizeBytes) {
    this(new byte[][] {new byte[sizeBytes]}, 0, 1);
    new SplittableRandom(sizeBytes).nextBytes(values[0]);
  }

  Records(byte[][] values, int firstSequence, int step) {
    this.values = values;
    this.step = step;
    sequence = firstSequence;
  }

  /** The next record's value, in an array that a later one uses again. */
  byte[] next() {
    byte[] value = values[values.length == 1 ? 0 : pick(sequence, values.length)];
    LONG.set(value, 0, sequence);
    LONG.set(value, value.length - Long.BYTES, sequence);
    sequence += step;
    return value;
  }

  /** The number of a value of that size, for a receiver that can expect no order. */
  static long sequenceOf(byte[] value, int sizeBytes) {
    long sequence = (long) LONG.get(value, 0);
    if (value.length != sizeBytes || sequence != (long) LONG.get(value, sizeBytes - Long.BYTES)) {
      throw new IllegalStateException("Record " + sequence + " is damaged");
    }
    return sequence;
  }

  /** Which value a record has. Hashed, because a processor would learn a cycle of sizes. */
  static int pick(long sequence, int values) {
    long hash = sequence * GOLDEN_RATIO;
    long fraction = ((hash ^ (hash >>> 32)) * GOLDEN_RATIO) >>> 32;
    return (int) ((fraction * values) >>> 32);
  }

  /** Fails unless it is shown every record of a load, once and in order. */
  static class Check {
    private final int sizeBytes;
    private long count;

    Check(int sizeBytes) {
      this.sizeBytes = sizeBytes;
    }

    final long count() {
      return count;
    }

    final void accept(int partition, byte[] value) {
      accept(
          partition,
          (long) LONG.get(value, 0),
          (long) LONG.get(value, value.length - Long.BYTES),
          value.length);
    }

    final void accept(int partition, long firstWord, long lastWord, int length) {
      verify(partition, firstWord, lastWord, length);
      count++;
    }

    void verify(int partition, long firstWord, long lastWord, int length) {
      if (firstWord != count || lastWord != count || length != sizeBytes) {
        throw new IllegalStateException(
            "Expected record %d of %d bytes, but got %d to %d of %d"
                .formatted(count, sizeBytes, firstWord, lastWord, length));
      }
    }

    /** Polls until that many records have come in all. */
    final void receiveUpTo(long total, Driver.Receiver receiver) {
      for (long stalledSinceNs = 0; count < total; ) {
        long before = count;
        receiver.poll(this);
        if (count > before) {
          stalledSinceNs = 0;
        } else if (stalledSinceNs == 0) {
          stalledSinceNs = System.nanoTime();
        } else if (System.nanoTime() - stalledSinceNs > PATIENCE_NS) {
          throw new IllegalStateException("Record " + count + " never came");
        }
      }
    }
  }
}
