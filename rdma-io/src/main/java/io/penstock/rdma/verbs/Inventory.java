package io.penstock.rdma.verbs;

import io.penstock.rdma.Ledger;
import io.penstock.rdma.Ledger.Item;
import io.penstock.rdma.LockedMemory;
import io.penstock.rdma.SharedMemory;
import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import io.penstock.rdma.linux.Errno;
import io.penstock.rdma.linux.Mapping;
import io.penstock.rdma.linux.MemoryFile;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An open device and every object made on it: the only class that creates or destroys one.
 *
 * <p>An owner releases an object, and it is destroyed as soon as nothing depends on it. If that
 * fails it is quarantined, which keeps its parents and its memory too, until a retry succeeds or
 * the context is given up.
 */
final class Inventory {
  /** After this many retries in a row that gain nothing, the context is to be closed. */
  static final int MAX_FRUITLESS_RETRIES = 5;

  private static final Logger LOG = LoggerFactory.getLogger(Inventory.class);

  private enum State {
    IN_USE,
    RELEASED,
    QUARANTINED,
    GONE
  }

  /** One verbs object. */
  static final class Entry {
    private final DeviceContext.Kind kind;
    private final long handle;
    private final List<Entry> parents;
    private final Set<Entry> children = new HashSet<>();
    private Runnable freeMemory = () -> {};
    private State state = State.IN_USE;

    private Entry(DeviceContext.Kind kind, long handle, List<Entry> parents) {
      this.kind = kind;
      this.handle = handle;
      this.parents = parents;
    }

    long handle() {
      if (state == State.GONE) {
        throw new IllegalStateException("the " + kind + " is destroyed");
      }
      return handle;
    }

    boolean isGone() {
      return state == State.GONE;
    }
  }

  private final Ledger ledger = Ledger.process();
  private final Port port;
  private final DeviceContext context;
  // In order of creation, so parents come before their children.
  private final LinkedHashSet<Entry> entries = new LinkedHashSet<>();
  private final Set<Entry> quarantine = new LinkedHashSet<>();
  private int fruitlessRetries;
  private boolean closed;

  Inventory(Verbs verbs, Port port) {
    this.port = port;
    this.context = verbs.open(port.device().name());
    ledger.add(Item.CONTEXTS, 1);
  }

  Port port() {
    return port;
  }

  DeviceContext context() {
    if (closed) {
      throw new IllegalStateException("the device context is closed");
    }
    return context;
  }

  Entry createDomain() {
    return add(DeviceContext.Kind.DOMAIN, context().createDomain());
  }

  Entry createChannel() {
    return add(DeviceContext.Kind.CHANNEL, context().createChannel());
  }

  Entry createCompletionQueue(Entry channel, int size) {
    long handle = pinning(() -> context().createCompletionQueue(channel.handle(), size));
    return add(DeviceContext.Kind.COMPLETION_QUEUE, handle, channel);
  }

  /** Makes a queue pair, which keeps {@code buffer} registered for as long as it exists. */
  Entry createQueuePair(Entry domain, Entry queue, Entry buffer, int sendSlots, int receiveSlots) {
    long handle =
        pinning(
            () ->
                context()
                    .createQueuePair(domain.handle(), queue.handle(), sendSlots, receiveSlots));
    return add(DeviceContext.Kind.QUEUE_PAIR, handle, buffer, queue, domain);
  }

  /** Registers shared memory, and keeps it mapped until it is deregistered. */
  Pinned register(Entry domain, SharedMemory memory, int accessFlags) {
    MemoryFile.Hold hold = ((MemoryFile) memory).hold();
    return register(domain, hold.mapping(), accessFlags, hold::close);
  }

  /** Registers a mapping. {@code free} runs once it is deregistered, or if this call fails. */
  Pinned register(Entry domain, Mapping mapping, int accessFlags, Runnable free) {
    return adopt(domain, pin(domain, mapping, accessFlags, free), mapping, free);
  }

  /**
   * The slow half of registering, for any thread while the domain is in use. Pass the handle to
   * {@link #adopt} before releasing the domain. {@code free} runs if this call fails.
   */
  long pin(Entry domain, Mapping mapping, int accessFlags, Runnable free) {
    try {
      return pinning(
          () ->
              context()
                  .register(domain.handle(), mapping.address(), mapping.length(), accessFlags));
    } catch (RuntimeException e) {
      free.run();
      throw e;
    }
  }

  /** Takes charge of what {@link #pin} made. */
  Pinned adopt(Entry domain, long handle, Mapping mapping, Runnable free) {
    Entry entry = add(DeviceContext.Kind.REGION, handle, domain);
    ledger.add(Item.PINNED_BYTES, mapping.footprintBytes());
    entry.freeMemory =
        () -> {
          ledger.add(Item.PINNED_BYTES, -mapping.footprintBytes());
          free.run();
        };
    return new Pinned(entry, mapping, context.localKey(handle), context.remoteKey(handle));
  }

  /** Makes a call that may lock memory; a NIC's queues do too. A refusal names the limit. */
  private long pinning(LongSupplier create) {
    try {
      return create.getAsLong();
    } catch (TransportException e) {
      if (e.reason() != Reason.LIMIT) {
        throw e;
      }
      throw new TransportException(
          Reason.LIMIT,
          "%s, with %d KiB already pinned. %s"
              .formatted(
                  e.getMessage(),
                  ledger.count(Item.PINNED_BYTES) / 1024,
                  LockedMemory.current().advice()),
          e);
    }
  }

  private Entry add(DeviceContext.Kind kind, long handle, Entry... parents) {
    Entry entry = new Entry(kind, handle, List.of(parents));
    entry.parents.forEach(parent -> parent.children.add(entry));
    entries.add(entry);
    ledger.add(kind.item, 1);
    return entry;
  }

  /** Gives up an object. May be repeated. */
  void release(Entry entry) {
    if (entry.state == State.IN_USE) {
      entry.state = State.RELEASED;
      destroyIfUnused(entry);
    }
  }

  /** Gives up every object, children first. */
  void releaseAll() {
    List<Entry> newestFirst = new ArrayList<>(entries);
    Collections.reverse(newestFirst);
    newestFirst.forEach(this::release);
  }

  private void destroyIfUnused(Entry entry) {
    if (entry.state == State.RELEASED && entry.children.isEmpty()) {
      destroy(entry);
    }
  }

  private void destroy(Entry entry) {
    int errno = context.destroy(entry.kind, entry.handle);
    // EIO means that the device was removed, and the kernel has destroyed the object itself.
    if (errno == 0 || errno == Errno.EIO) {
      forget(entry);
      entry.freeMemory.run();
      entry.parents.forEach(parent -> parent.children.remove(entry));
      entry.parents.forEach(this::destroyIfUnused);
    } else if (quarantine.add(entry)) {
      entry.state = State.QUARANTINED;
      ledger.add(Item.QUARANTINED, 1);
      LOG.warn("Quarantined a {} of {}: {}", entry.kind, name(), Errno.describe(errno));
    }
  }

  private void forget(Entry entry) {
    entry.state = State.GONE;
    entries.remove(entry);
    ledger.add(entry.kind.item, -1);
    if (quarantine.remove(entry)) {
      ledger.add(Item.QUARANTINED, -1);
    }
  }

  /** Destroys quarantined objects, in passes for as long as a pass gains. */
  void retry() {
    int atStart = entries.size();
    int beforePass;
    do {
      beforePass = entries.size();
      List.copyOf(quarantine).forEach(this::destroy);
    } while (entries.size() < beforePass);
    fruitlessRetries = quarantine.isEmpty() || entries.size() < atStart ? 0 : fruitlessRetries + 1;
  }

  boolean isEmpty() {
    return entries.isEmpty();
  }

  boolean isStuck() {
    return fruitlessRetries >= MAX_FRUITLESS_RETRIES;
  }

  /** Destroys what it can and closes the context. What is left is counted as abandoned. */
  void close() {
    if (closed) {
      return;
    }
    releaseAll();
    retry();
    if (!entries.isEmpty()) {
      // Their memory stays mapped and counted, since nothing says that the device has let go of it.
      LOG.error(
          "Closing {} with {} objects that cannot be destroyed. The kernel may hold them until"
              + " this process ends: see 'rdma resource show'",
          name(),
          entries.size());
      ledger.add(Item.ABANDONED, entries.size());
      List.copyOf(entries).forEach(this::forget);
    }
    closed = true;
    context.close();
    ledger.add(Item.CONTEXTS, -1);
  }

  private String name() {
    return port.device().name();
  }
}
