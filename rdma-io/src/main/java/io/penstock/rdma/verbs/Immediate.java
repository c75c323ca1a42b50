package io.penstock.rdma.verbs;

/**
 * The 32 bits that come with a write: an intake's number, above how many more bytes its outlet has
 * published. The number 0 is the endpoint's own doorbell.
 */
final class Immediate {
  static final int DOORBELL = 0;
  static final int MAX_INTAKE = 255;

  private static final int COUNT_BITS = 24;

  private Immediate() {}

  static int of(int intake, int publishedBytes) {
    return intake << COUNT_BITS | publishedBytes;
  }

  static int intake(int immediate) {
    return immediate >>> COUNT_BITS;
  }

  static int publishedBytes(int immediate) {
    return immediate & ((1 << COUNT_BITS) - 1);
  }
}
