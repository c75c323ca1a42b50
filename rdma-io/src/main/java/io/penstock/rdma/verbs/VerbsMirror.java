package io.penstock.rdma.verbs;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.penstock.rdma.Access;
import io.penstock.rdma.Mirror;
import java.lang.foreign.MemorySegment;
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
    view = block.memory().segment().asSlice(0, length).asByteBuffer().asReadOnlyBuffer();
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
    MemorySegment memory = block.memory().segment();
    endpoint.retire(block, () -> memory.get(JAVA_LONG, length) != 0);
  }
}
