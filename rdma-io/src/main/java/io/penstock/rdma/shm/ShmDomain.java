package io.penstock.rdma.shm;

import io.penstock.rdma.Access;
import io.penstock.rdma.Domain;
import io.penstock.rdma.HostEndpoint;
import io.penstock.rdma.Region;
import io.penstock.rdma.SharedMemory;
import io.penstock.rdma.linux.Descriptor;
import io.penstock.rdma.linux.MemoryFile;
import io.penstock.rdma.linux.Reactor;
import io.penstock.rdma.wire.Envelope;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** A domain is bookkeeping alone here: an endpoint reaches just the descriptors it was sent. */
final class ShmDomain implements Domain {
  private final Reactor loop;
  private final Gate gate;
  private final Consumer<ShmDomain> onClose;
  private final Set<ShmRegion> regions = new HashSet<>();
  private final Set<ShmHostEndpoint> endpoints = new HashSet<>();
  private boolean closed;

  /** A descriptor that can be granted. */
  final class ShmRegion implements Region {
    private final Descriptor descriptor;
    private final long position;
    private final int length;
    private final Access access;
    private final Runnable release;

    /** The host's own view, unless the region is of a file. */
    private ByteBuffer view = ByteBuffer.allocate(0);

    private ShmRegion(
        Descriptor descriptor, long position, int length, Access access, Runnable release) {
      this.descriptor = descriptor;
      this.position = position;
      this.length = length;
      this.access = access;
      this.release = release;
    }

    Descriptor descriptor() {
      return descriptor;
    }

    ByteBuffer view() {
      return view;
    }

    ShmGrant grant(long id) {
      return new ShmGrant(id, position, length, access);
    }

    @Override
    public long length() {
      return length;
    }

    @Override
    public long pinnedBytes() {
      return 0;
    }

    @Override
    public void close() {
      if (regions.remove(this)) {
        release.run();
      }
    }
  }

  ShmDomain(Reactor loop, Gate gate, Consumer<ShmDomain> onClose) {
    this.loop = loop;
    this.gate = gate;
    this.onClose = onClose;
  }

  @Override
  public Region expose(SharedMemory memory) {
    checkOpen();
    MemoryFile.Hold hold = ((MemoryFile) memory).hold();
    int length = (int) hold.mapping().length();
    var region = new ShmRegion(hold.descriptor(), 0, length, memory.access(), hold::close);
    region.view = memory.buffer();
    return add(region);
  }

  @Override
  public Region exposeFile(Path path, long position, int length) {
    checkOpen();
    Descriptor file = Descriptor.openRange(path, Access.READ_ONLY, position, length);
    return add(new ShmRegion(file, position, length, Access.READ_ONLY, file::close));
  }

  private Region add(ShmRegion region) {
    regions.add(region);
    return region;
  }

  @Override
  public HostEndpoint accept(byte[] offer, HostEndpoint.Listener listener) {
    checkOpen();
    Envelope.SHM_OFFER.open(offer, 0);
    ShmHostEndpoint endpoint = new ShmHostEndpoint(this, loop, gate, listener);
    endpoints.add(endpoint);
    return endpoint;
  }

  ShmRegion own(Region region) {
    if (region instanceof ShmRegion own && regions.contains(own)) {
      return own;
    }
    throw new IllegalArgumentException("the region is closed, or belongs to another domain");
  }

  void forget(ShmHostEndpoint endpoint) {
    endpoints.remove(endpoint);
  }

  private void checkOpen() {
    if (closed) {
      throw new IllegalStateException("the domain is closed");
    }
  }

  @Override
  public void close() {
    closed = true;
    List.copyOf(endpoints).forEach(HostEndpoint::close);
    List.copyOf(regions).forEach(Region::close);
    onClose.accept(this);
  }
}
