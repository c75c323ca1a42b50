package io.penstock.rdma;

import java.nio.ByteBuffer;

/**
 * A part of a peer's region that can be polled without a round trip, because its {@link
 * MirrorSource} writes every change into this side's memory. On shared memory it is the region
 * itself. Changes arrive in no promised order and may be seen torn, so they need checksums.
 */
public interface Mirror extends AutoCloseable {
  /** Read-only, with the part's first byte at index 0. On RDMA, zero until the host has sent it. */
  ByteBuffer view();

  /** The bytes for {@link MirrorSource#connect}. Empty on shared memory, which needs none. */
  byte[] address();

  /**
   * Gives the mirror up. Writes may be on their way, so its memory stays locked until the source
   * has closed too, or the endpoint has.
   */
  @Override
  void close();
}
