package io.penstock.rdma.verbs;

import io.penstock.rdma.Access;
import io.penstock.rdma.Mirror;
import io.penstock.rdma.Outlet;
import io.penstock.rdma.ReadBuffer;
import io.penstock.rdma.RemoteRegion;
import io.penstock.rdma.wire.Envelope;
import java.nio.ByteBuffer;
import java.util.Objects;

/** A grant. Every call is checked here first, since one that the peer refuses ends the endpoint. */
final class VerbsRemoteRegion implements RemoteRegion {
  private final VerbsEndpoint endpoint;
  private final VerbsGrant grant;
  private boolean closed;

  VerbsRemoteRegion(VerbsEndpoint endpoint, VerbsGrant grant) {
    this.endpoint = endpoint;
    this.grant = grant;
  }

  @Override
  public long length() {
    return grant.length();
  }

  @Override
  public Access access() {
    return grant.access();
  }

  @Override
  public long readLong(long position) {
    long address = wordAddress(position);
    SendQueue queue = endpoint.enter();
    try {
      return queue.readLong(address, grant.key());
    } finally {
      endpoint.exit();
    }
  }

  @Override
  public int read(long position, int length, ReadBuffer buffer, int bufferPosition) {
    postRead(position, length, buffer, bufferPosition);
    endpoint.flush();
    return bufferPosition;
  }

  @Override
  public int postRead(long position, int length, ReadBuffer buffer, int bufferPosition) {
    long address = address(position, length);
    Objects.checkFromIndexSize(bufferPosition, length, buffer.capacity());
    SendQueue queue = endpoint.enter();
    try {
      queue.postRead(address, grant.key(), length, endpoint.own(buffer).pinned(), bufferPosition);
      return bufferPosition;
    } finally {
      endpoint.exit();
    }
  }

  @Override
  public void copyTo(long position, int length, ByteBuffer target, int targetPosition) {
    long address = address(position, length);
    Objects.checkFromIndexSize(targetPosition, length, target.limit());
    SendQueue queue = endpoint.enter();
    try {
      queue.copyTo(address, grant.key(), length, target, targetPosition);
    } finally {
      endpoint.exit();
    }
  }

  @Override
  public void write(long position, ByteBuffer source, int sourcePosition, int length) {
    long address = address(position, length);
    Objects.checkFromIndexSize(sourcePosition, length, source.limit());
    checkWritable();
    SendQueue queue = endpoint.enter();
    try {
      queue.write(address, grant.key(), source, sourcePosition, length);
    } finally {
      endpoint.exit();
    }
  }

  @Override
  public void writeLong(long position, long value) {
    long address = wordAddress(position);
    checkWritable();
    SendQueue queue = endpoint.enter();
    try {
      queue.writeLong(address, grant.key(), value);
    } finally {
      endpoint.exit();
    }
  }

  @Override
  public long compareAndSwap(long position, long expected, long value) {
    return atomic(Ibv.WR_ATOMIC_CMP_AND_SWP, position, expected, value);
  }

  @Override
  public void postCompareAndSwap(long position, long expected, long value) {
    long address = atomicAddress(position);
    SendQueue queue = endpoint.enter();
    try {
      queue.postAtomic(Ibv.WR_ATOMIC_CMP_AND_SWP, address, grant.key(), expected, value);
    } finally {
      endpoint.exit();
    }
  }

  @Override
  public long fetchAndAdd(long position, long delta) {
    return atomic(Ibv.WR_ATOMIC_FETCH_AND_ADD, position, delta, 0);
  }

  private long atomic(int opcode, long position, long compareOrAdd, long swap) {
    long address = atomicAddress(position);
    SendQueue queue = endpoint.enter();
    try {
      return endpoint.decodeReply(queue.atomic(opcode, address, grant.key(), compareOrAdd, swap));
    } finally {
      endpoint.exit();
    }
  }

  private long address(long position, int length) {
    if (closed) {
      throw new IllegalStateException("the region is closed");
    }
    return grant.address() + Objects.checkFromIndexSize(position, length, length());
  }

  private long wordAddress(long position) {
    long address = address(position, Long.BYTES);
    if (address % Long.BYTES != 0) {
      throw new IllegalArgumentException("the word at " + position + " is not aligned");
    }
    return address;
  }

  private long atomicAddress(long position) {
    checkWritable();
    if (!endpoint.supportsAtomics()) {
      throw new UnsupportedOperationException("these RDMA devices have no atomics");
    }
    return wordAddress(position);
  }

  private void checkWritable() {
    if (grant.access() != Access.READ_WRITE) {
      throw new UnsupportedOperationException("the region is read-only");
    }
  }

  @Override
  public Outlet openOutlet(int dataPosition) {
    address(0, dataPosition);
    if (grant.intake() == 0 || Long.bitCount(length() - dataPosition) != 1) {
      throw Envelope.VERBS_GRANT.malformed("it is not of an intake");
    }
    return new VerbsOutlet(endpoint, grant, dataPosition);
  }

  @Override
  public Mirror openMirror(int position, int length) {
    address(position, length);
    return new VerbsMirror(endpoint, length);
  }

  @Override
  public void close() {
    closed = true;
  }
}
