package io.penstock.client.produce;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Kafka's mapping of keys to partitions: 32-bit MurmurHash2, with Kafka's seed. */
public final class Murmur2 {
  private static final int SEED = 0x9747b28c;
  private static final int MULTIPLIER = 0x5bd1e995;
  private static final VarHandle WORD =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

  private Murmur2() {}

  public static int partition(byte[] key, int partitionCount) {
    return (hash(key) & Integer.MAX_VALUE) % partitionCount;
  }

  private static int hash(byte[] key) {
    int hash = SEED ^ key.length;
    int tail = key.length & ~3;
    for (int at = 0; at < tail; at += 4) {
      int word = (int) WORD.get(key, at) * MULTIPLIER;
      hash = hash * MULTIPLIER ^ (word ^ word >>> 24) * MULTIPLIER;
    }
    if (tail < key.length) {
      hash = (hash ^ littleEndian(key, tail, key.length)) * MULTIPLIER;
    }
    hash = (hash ^ hash >>> 13) * MULTIPLIER;
    return hash ^ hash >>> 15;
  }

  private static int littleEndian(byte[] bytes, int from, int to) {
    int word = 0;
    for (int at = to - 1; at >= from; at--) {
      word = word << 8 | (bytes[at] & 0xff);
    }
    return word;
  }
}
