package io.penstock.protocol.record;

/** Kafka's zigzag variable-length integers. An int is encoded as the long of the same value. */
final class Varints {
  static final int MAX_INT_BYTES = 5;

  /** A length of -1, as it is encoded. */
  static final int NULL = 1;

  private Varints() {}

  /** Whether a value is not negative, and takes two bytes at most. */
  static boolean isShort(long value) {
    return value >>> 13 == 0;
  }

  static int sizeOfShort(int value) {
    return value < 64 ? 1 : 2;
  }

  /** The bytes of a short value, the first of them lowest. */
  static long encodeShort(int value) {
    return value < 64 ? value << 1 : (value << 1 & 0x7f) | 0x80 | (value >> 6) << Byte.SIZE;
  }

  static int sizeOf(long value) {
    // Branches, since the processor can run ahead of a predicted size but must wait for a sum.
    if (zigzag(value) >>> 7 == 0) {
      return 1;
    } else if (zigzag(value) >>> 14 == 0) {
      return 2;
    }
    int bits = Long.SIZE - Long.numberOfLeadingZeros(zigzag(value));
    // Equals ceil(bits / 7) for up to 64 bits, without the division.
    return (bits * 9 + 64) >>> 6;
  }

  /** Returns the position after the value. */
  static int write(byte[] bytes, int position, long value) {
    long bits = zigzag(value);
    if (bits >>> 7 == 0) {
      bytes[position] = (byte) bits;
      return position + 1;
    }
    if (bits >>> 14 == 0) {
      bytes[position] = (byte) (bits | 0x80);
      bytes[position + 1] = (byte) (bits >>> 7);
      return position + 2;
    }
    int at = position;
    for (; bits >>> 7 != 0; bits >>>= 7) {
      bytes[at++] = (byte) (bits | 0x80);
    }
    bytes[at] = (byte) bits;
    return at + 1;
  }

  static long unzigzag(long bits) {
    return (bits >>> 1) ^ -(bits & 1);
  }

  private static long zigzag(long value) {
    return (value << 1) ^ (value >> 63);
  }
}
