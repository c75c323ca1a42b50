package io.penstock.bench.load;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;

/**
 * The records of a load: random bytes between two copies of a sequence number. A receiver checks
 * both numbers and the length of each, and its client has checked the CRC of what lies between.
 */
final class Records {
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
  private static final long PATIENCE_NS = TimeUnit.SECONDS.toNanos(120);

  private final byte[] value;
  private long sequence;

  Records(int sizeBytes) {
    value = new byte[sizeBytes];
    new SplittableRandom(sizeBytes).nextBytes(value);
  }

  /** The next record, in the same array as the last. */
  byte[] next() {
    LONG.set(value, 0, sequence);
    LONG.set(value, value.length - Long.BYTES, sequence++);
    return value;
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

    final void accept(byte[] value) {
      accept(
          (long) LONG.get(value, 0),
          (long) LONG.get(value, value.length - Long.BYTES),
          value.length);
    }

    void accept(long firstWord, long lastWord, int length) {
      if (firstWord != count || lastWord != count || length != sizeBytes) {
        throw new IllegalStateException(
            "Expected record %d of %d bytes, but got %d to %d of %d"
                .formatted(count, sizeBytes, firstWord, lastWord, length));
      }
      count++;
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
