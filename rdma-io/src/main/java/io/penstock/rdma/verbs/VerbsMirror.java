package io.penstock.rdma.verbs;

import io.penstock.rdma.Access;
import io.penstock.rdma.Mirror;
import java.nio.ByteBuffer;

/**
 * Memory that the host writes: the mirrored words, and then one that it sets after its last write.
 * Its ordering is strict, or an older value of a word could land on top of a newer one.
 */
final class VerbsMirror implements Mirror {
  private final VerbsEndpoint endpoint;
  private final LocalBlocks.Block block;
  private final ByteBuffer view;
  private final int length;

  VerbsMirror(VerbsEndpoint endpoint, int length) {
    this.endpoint = endpoint;
    this.length = length;
    int flags = Ibv.ACCESS_LOCAL_WRITE | Ibv.ACCESS_REMOTE_WRITE;
    block = endpoint.allocate("penstock-mirror", length + Long.BYTES, flags);
    view = block.memory().buffer().slice(0, length).asReadOnlyBuffer();
  }

  @Override
  public ByteBuffer view() {
    return view;
  }

  @Override
  public byte[] address() {
    Pinned pinned = block.pinned();
    return new VerbsGrant(pinned.address(), pinned.remoteKey(), length, Access.READ_WRITE).encode();
  }

  @Override
  public void close() {
    ByteBuffer memory = block.memory().buffer();
    endpoint.retire(block, () -> memory.getLong(length) != 0);
  }
}
