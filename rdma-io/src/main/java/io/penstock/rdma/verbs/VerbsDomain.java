package io.penstock.rdma.verbs;

import io.penstock.rdma.Access;
import io.penstock.rdma.Domain;
import io.penstock.rdma.HostEndpoint;
import io.penstock.rdma.Ordering;
import io.penstock.rdma.Region;
import io.penstock.rdma.SharedMemory;
import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import io.penstock.rdma.linux.Descriptor;
import io.penstock.rdma.linux.Mapping;
import io.penstock.rdma.linux.MemoryFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A protection domain. The device itself keeps its endpoints out of other domains' regions. */
final class VerbsDomain implements Domain {
  private static final Logger LOG = LoggerFactory.getLogger(VerbsDomain.class);

  private final HostDevice device;
  private final SlowCalls slowCalls;
  private final Inventory inventory;
  private final Inventory.Entry entry;
  private final Set<VerbsRegion> regions = new LinkedHashSet<>();
  private final Set<VerbsHostEndpoint> endpoints = new LinkedHashSet<>();
  private final List<Inventory.Entry> unrevoked = new ArrayList<>();
  private boolean closed;

  private final class VerbsRegion implements Region {
    private final Pinned pinned;
    private final Access access;

    VerbsRegion(Pinned pinned, Access access) {
      this.pinned = pinned;
      this.access = access;
    }

    @Override
    public long length() {
      return pinned.mapping().length();
    }

    @Override
    public long pinnedBytes() {
      return pinned.mapping().footprintBytes();
    }

    @Override
    public void close() {
      if (regions.remove(this)) {
        revoke(pinned.entry());
      }
    }
  }

  VerbsDomain(HostDevice device, Inventory.Entry entry) {
    this.device = device;
    this.inventory = device.inventory();
    this.entry = entry;
    slowCalls = new SlowCalls(device.loop());
  }

  @Override
  public Region expose(SharedMemory memory) {
    return expose(memory, Ordering.STRICT);
  }

  @Override
  public Region expose(SharedMemory memory, Ordering ordering) {
    checkOpen();
    Pinned pinned = inventory.register(entry, memory, flags(memory, ordering));
    return add(new VerbsRegion(pinned, memory.access()));
  }

  @Override
  public CompletableFuture<Region> expose(
      SharedMemory memory, Ordering ordering, Executor executor) {
    checkOpen();
    int flags = flags(memory, ordering);
    var nascent = new NascentRegion(memory.access());
    return slowCalls.start(
        executor, () -> nascent.pin(memory, flags), nascent::adopt, nascent::discard);
  }

  private int flags(SharedMemory memory, Ordering ordering) {
    int flags =
        memory.access() == Access.READ_WRITE ? device.remoteWriteFlags() : Ibv.ACCESS_REMOTE_READ;
    return ordering == Ordering.RELAXED ? flags | Ibv.ACCESS_RELAXED_ORDERING : flags;
  }

  @Override
  public Region exposeFile(Path path, long position, int length) {
    checkOpen();
    var window = new NascentRegion(Access.READ_ONLY);
    window.pin(path, position, length);
    return window.adopt();
  }

  @Override
  public CompletableFuture<Region> exposeFile(
      Path path, long position, int length, Executor executor) {
    checkOpen();
    var window = new NascentRegion(Access.READ_ONLY);
    return slowCalls.start(
        executor, () -> window.pin(path, position, length), window::adopt, window::discard);
  }

  /** Memory or part of a file, on its way to becoming a region. */
  private final class NascentRegion {
    private final Access access;
    private @Nullable Supplier<Pinned> adoption;

    NascentRegion(Access access) {
      this.access = access;
    }

    /** Any thread. */
    void pin(SharedMemory memory, int flags) {
      MemoryFile.Hold hold = ((MemoryFile) memory).hold();
      pin(hold.mapping(), flags, hold::close);
    }

    /** Any thread. */
    void pin(Path path, long position, int length) {
      // Linux 6.1 cannot register a read-only mapping, and 6.12 cannot register a file for writing.
      try (Descriptor file = Descriptor.openRange(path, Access.READ_WRITE, position, length)) {
        Mapping mapping = Mapping.of(file, position, length, Access.READ_WRITE);
        // Relaxed, since a peer reads only bytes that it knows to be there, and that never change.
        pin(mapping, Ibv.ACCESS_REMOTE_READ | Ibv.ACCESS_RELAXED_ORDERING, mapping::close);
      }
    }

    private void pin(Mapping mapping, int flags, Runnable free) {
      long handle = inventory.pin(entry, mapping, flags, free);
      adoption = () -> inventory.adopt(entry, handle, mapping, free);
    }

    Region adopt() {
      return add(new VerbsRegion(Objects.requireNonNull(adoption).get(), access));
    }

    void discard() {
      if (adoption != null) {
        adopt().close();
      }
    }
  }

  private Region add(VerbsRegion region) {
    regions.add(region);
    return region;
  }

  /** The caller will reuse the memory, so if its key still works, no endpoint may be left. */
  private void revoke(Inventory.Entry region) {
    inventory.release(region);
    if (!region.isGone()) {
      unrevoked.add(region);
      List.copyOf(endpoints).forEach(endpoint -> endpoint.failSoon(revocationFailed()));
    }
  }

  private static TransportException revocationFailed() {
    return new TransportException(
        Reason.FAILED, "a region of this domain could not be deregistered yet");
  }

  @Override
  public HostEndpoint accept(byte[] offer, HostEndpoint.Listener listener) {
    PeerAddress peer = VerbsOffer.decode(offer).from();
    VerbsHostEndpoint endpoint = newEndpoint(listener);
    try {
      endpoint.connect(peer);
      return admit(endpoint);
    } catch (TransportException e) {
      discard(endpoint);
      throw e;
    }
  }

  @Override
  public CompletableFuture<HostEndpoint> accept(
      byte[] offer, HostEndpoint.Listener listener, Executor executor) {
    PeerAddress peer = VerbsOffer.decode(offer).from();
    VerbsHostEndpoint endpoint = newEndpoint(listener);
    return slowCalls.start(
        executor, () -> endpoint.connect(peer), () -> admit(endpoint), () -> discard(endpoint));
  }

  private VerbsHostEndpoint newEndpoint(HostEndpoint.Listener listener) {
    checkOpen();
    checkRevoked();
    return new VerbsHostEndpoint(device, this, entry, listener);
  }

  private HostEndpoint admit(VerbsHostEndpoint endpoint) {
    checkRevoked(); // Again, since a revocation may have failed while the endpoint was connecting.
    endpoint.start();
    endpoints.add(endpoint);
    return endpoint;
  }

  private static void discard(VerbsHostEndpoint endpoint) {
    try {
      endpoint.start();
    } catch (TransportException e) {
      LOG.debug("A drain that nobody hears will end at its deadline", e);
    }
    endpoint.close();
  }

  private void checkRevoked() {
    unrevoked.removeIf(Inventory.Entry::isGone);
    if (!unrevoked.isEmpty()) {
      throw revocationFailed();
    }
  }

  VerbsGrant grant(Region region) {
    if (region instanceof VerbsRegion own && regions.contains(own)) {
      return new VerbsGrant(
          own.pinned.address(), own.pinned.remoteKey(), (int) own.length(), own.access);
    }
    throw new IllegalArgumentException("the region is closed, or belongs to another domain");
  }

  void failEndpoints(TransportException cause) {
    List.copyOf(endpoints).forEach(endpoint -> endpoint.fail(cause));
  }

  void forget(VerbsHostEndpoint endpoint) {
    endpoints.remove(endpoint);
  }

  private void checkOpen() {
    if (closed) {
      throw new IllegalStateException("the domain is closed");
    }
    if (device.isClosing()) {
      throw new TransportException(Reason.UNAVAILABLE, "the RDMA device is being closed");
    }
  }

  @Override
  public void close() {
    closed = true;
    slowCalls.cancelAll();
    List.copyOf(endpoints).forEach(HostEndpoint::close);
    List.copyOf(regions).forEach(Region::close);
    inventory.release(entry);
    device.forget(this);
  }
}
