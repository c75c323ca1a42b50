package io.penstock.protocol.slot;

import io.penstock.protocol.Words;
import java.nio.ByteBuffer;

/**
 * What became of the commits in a member's slots, and a reusable private copy of it.
 *
 * <pre>
 *  0  checksum of the words below, written last
 *  8  sequence: how many results have been published
 * 16  Kafka error code. Once it is not 0 the slots have ended, and all else asked of them failed.
 * 24  reserved
 * 32  for each partition, the last request word that is stored
 * </pre>
 */
public final class SlotResult {
  private static final int SEQUENCE = SlotLayout.RESULT + 8;
  private static final int ERROR = SlotLayout.RESULT + 16;

  private long[] stored;
  private long[] unchecked;
  private long sequence;
  private short errorCode;

  public SlotResult(int partitions) {
    stored = new long[partitions];
    unchecked = new long[partitions];
  }

  /** Records that a request word is stored. */
  public void setStored(int index, long word) {
    stored[index] = word;
  }

  /** Publishes this copy, under the next sequence number, in slots that start at position 0. */
  public void publishTo(ByteBuffer slots, short errorCode) {
    this.errorCode = errorCode;
    Words.put(slots, SEQUENCE, ++sequence);
    Words.put(slots, ERROR, errorCode);
    for (int i = 0; i < stored.length; i++) {
      Words.put(slots, SlotLayout.ANSWERED + i * Long.BYTES, stored[i]);
    }
    Words.putRelease(slots, SlotLayout.RESULT, checksum(sequence, errorCode, stored));
  }

  /** Copies the result of slots that start at {@code start}, unless it is unchanged or torn. */
  public boolean readFrom(ByteBuffer memory, int start) {
    long stated = Words.getAcquire(memory, start + SlotLayout.RESULT);
    long newSequence = Words.get(memory, start + SEQUENCE);
    if (newSequence == sequence) {
      return false;
    }
    long newError = Words.get(memory, start + ERROR);
    for (int i = 0; i < unchecked.length; i++) {
      unchecked[i] = Words.get(memory, start + SlotLayout.ANSWERED + i * Long.BYTES);
    }
    if (stated != checksum(newSequence, newError, unchecked)) {
      return false;
    }
    long[] previous = stored;
    stored = unchecked;
    unchecked = previous;
    sequence = newSequence;
    errorCode = (short) newError;
    return true;
  }

  public long sequence() {
    return sequence;
  }

  public short errorCode() {
    return errorCode;
  }

  /** The last request word of a partition that is stored, or 0. */
  public long stored(int index) {
    return stored[index];
  }

  private static long checksum(long sequence, long errorCode, long[] words) {
    long checksum = Words.mix(Words.mix(Words.SEED, sequence), errorCode);
    for (long word : words) {
      checksum = Words.mix(checksum, word);
    }
    return checksum;
  }
}
