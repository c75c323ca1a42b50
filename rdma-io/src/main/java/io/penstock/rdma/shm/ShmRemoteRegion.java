package io.penstock.rdma.shm;

import io.penstock.rdma.Access;
import io.penstock.rdma.Mirror;
import io.penstock.rdma.Outlet;
import io.penstock.rdma.ReadBuffer;
import io.penstock.rdma.RemoteRegion;
import io.penstock.rdma.linux.Descriptor;
import io.penstock.rdma.linux.Mapping;
import io.penstock.rdma.wire.Envelope;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A mapped grant. */
final class ShmRemoteRegion implements RemoteRegion {
  private static final VarHandle WORD =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

  private final ShmEndpoint endpoint;
  private final Mapping mapping;
  private final Access access;
  private final ByteBuffer bytes;
  // Apart from bytes, because its user may move its limit.
  private final ByteBuffer view;

  private @Nullable Descriptor doorbell;
  private boolean closed;

  ShmRemoteRegion(ShmEndpoint endpoint, Mapping mapping, Access access) {
    this.endpoint = endpoint;
    this.mapping = mapping;
    this.access = access;
    this.bytes = access == Access.READ_WRITE ? mapping.view() : mapping.view().asReadOnlyBuffer();
    this.view = bytes.asReadOnlyBuffer();
  }

  @Override
  public long length() {
    return bytes.capacity();
  }

  @Override
  public Access access() {
    return access;
  }

  @Override
  public long readLong(long position) {
    check(position, Long.BYTES);
    return (long) WORD.getVolatile(bytes, word(position));
  }

  @Override
  public int read(long position, int length, ReadBuffer buffer, int bufferPosition) {
    check(position, length);
    ((ShmReadBuffer) buffer).show(view);
    return (int) position;
  }

  @Override
  public void copyTo(long position, int length, ByteBuffer target, int targetPosition) {
    check(position, length);
    // Without the fences, data could be read before the status that announces it, or the status
    // that confirms data before the data.
    VarHandle.acquireFence();
    target.put(targetPosition, bytes, (int) position, length);
    VarHandle.acquireFence();
  }

  @Override
  public void write(long position, ByteBuffer source, int sourcePosition, int length) {
    checkWritable(position, length);
    bytes.put((int) position, source, sourcePosition, length);
  }

  @Override
  public void writeLong(long position, long value) {
    checkWritable(position, Long.BYTES);
    // Volatile rather than release: a writer that next reads a sleeping flag must not see it from
    // before this store, or both sides would wait for each other.
    WORD.setVolatile(bytes, word(position), value);
  }

  @Override
  public long compareAndSwap(long position, long expected, long value) {
    checkWritable(position, Long.BYTES);
    return (long) WORD.compareAndExchange(bytes, word(position), expected, value);
  }

  @Override
  public void postCompareAndSwap(long position, long expected, long value) {
    compareAndSwap(position, expected, value);
  }

  @Override
  public long fetchAndAdd(long position, long delta) {
    checkWritable(position, Long.BYTES);
    return (long) WORD.getAndAdd(bytes, word(position), delta);
  }

  /** Takes over the descriptor. */
  void setDoorbell(Descriptor descriptor) {
    doorbell = descriptor;
  }

  @Override
  public Outlet openOutlet(int dataPosition) {
    checkWritable(0, dataPosition);
    if (doorbell == null || Long.bitCount(length() - dataPosition) != 1) {
      throw Envelope.SHM_GRANT.malformed("it is not of an intake");
    }
    return new ShmOutlet(this, doorbell, dataPosition);
  }

  @Override
  public Mirror openMirror(int position, int length) {
    check(position, length);
    return new InPlace(bytes.slice(position, length).asReadOnlyBuffer());
  }

  private record InPlace(ByteBuffer view) implements Mirror {
    @Override
    public byte[] address() {
      return new byte[0];
    }

    @Override
    public void close() {}
  }

  private void check(long position, int length) {
    endpoint.checkUsable();
    if (closed) {
      throw new IllegalStateException("the region is closed");
    }
    Objects.checkFromIndexSize(position, length, bytes.capacity());
  }

  private int word(long position) {
    if ((mapping.address() + position) % Long.BYTES != 0) {
      throw new IllegalArgumentException("the word at " + position + " is not aligned");
    }
    return (int) position;
  }

  private void checkWritable(long position, int length) {
    check(position, length);
    if (access != Access.READ_WRITE) {
      throw new UnsupportedOperationException("the region is read-only");
    }
  }

  @Override
  public void close() {
    if (!closed) {
      mapping.close();
      closed = true;
      if (doorbell != null) {
        doorbell.close();
      }
      endpoint.forget(this);
    }
  }
}
