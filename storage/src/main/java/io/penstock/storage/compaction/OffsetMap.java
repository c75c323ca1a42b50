package io.penstock.storage.compaction;

import io.penstock.protocol.record.RecordCursor;
import java.nio.ByteBuffer;
import java.security.DigestException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.SecureRandom;

/**
 * The latest offset of each key, in fixed memory. A key is held as 128 bits of a salted SHA-256, so
 * nobody can make two keys collide and have one erase the other.
 */
public final class OffsetMap {
  static final long ABSENT = -1;

  /** 12 MiB of slots. */
  public static final int MAX_KEYS = 384 << 10;

  private static final int WORDS = 3;

  private final MessageDigest sha256;
  private final byte[] salt = new byte[16];
  private final byte[] digest = new byte[32];
  private final ByteBuffer digestWords = ByteBuffer.wrap(digest);

  /** Two words of digest, then the offset plus one, so that zero means free. */
  private final long[] slots;

  private int keysLeft;

  OffsetMap(int maxKeys) {
    keysLeft = maxKeys;
    slots = new long[(maxKeys + maxKeys / 3 + 1) * WORDS];
    new SecureRandom().nextBytes(salt);
    try {
      sha256 = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JDK has SHA-256", e);
    }
  }

  /** Notes the cursor's record, or returns false if its key is new and the map is full. */
  boolean put(RecordCursor record) {
    int slot = find(record);
    if (slots[slot + 2] == 0) {
      if (keysLeft == 0) {
        return false;
      }
      keysLeft--;
      slots[slot] = digestWords.getLong(0);
      slots[slot + 1] = digestWords.getLong(Long.BYTES);
    }
    slots[slot + 2] = record.offset() + 1;
    return true;
  }

  /** The latest offset of the cursor's key, or {@link #ABSENT}. */
  long get(RecordCursor record) {
    return slots[find(record) + 2] - 1;
  }

  private int find(RecordCursor record) {
    sha256.update(salt);
    sha256.update(record.buffer().slice(record.keyPosition(), record.keyLength()));
    try {
      sha256.digest(digest, 0, digest.length);
    } catch (DigestException e) {
      throw new IllegalStateException("A SHA-256 digest has 32 bytes", e);
    }
    long high = digestWords.getLong(0);
    long low = digestWords.getLong(Long.BYTES);
    int slot = Math.floorMod(high, slots.length / WORDS) * WORDS;
    while (slots[slot + 2] != 0 && (slots[slot] != high || slots[slot + 1] != low)) {
      slot = (slot + WORDS) % slots.length;
    }
    return slot;
  }
}
