package io.penstock.stress;

import java.util.List;

/**
 * A parser under the {@link Fuzzer}. It is in the parser's package, and its name ends in "Fuzz". It
 * repairs the checksums of its input, or hardly any mutation would get past them.
 */
public interface FuzzTarget {
  /** What the real writers make. Each must be accepted. */
  List<byte[]> seeds() throws Exception;

  /**
   * Catches only the refusals that the parser documents, and checks whatever it accepts.
   *
   * @return whether the parser accepted the input
   */
  boolean accepts(byte[] input) throws Exception;

  /** The most that one run may allocate on the heap, its own checks included. */
  default long allowedBytes(byte[] input) {
    return (1 << 20) + 1024L * input.length;
  }
}
