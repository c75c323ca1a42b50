package io.penstock.rdma.verbs;

import io.penstock.rdma.Access;
import io.penstock.rdma.Device;
import io.penstock.rdma.Endpoint;
import io.penstock.rdma.Fabric;
import io.penstock.rdma.RdmaPath;
import io.penstock.rdma.RdmaSettings;
import io.penstock.rdma.ReadBuffer;
import io.penstock.rdma.RemoteRegion;
import io.penstock.rdma.SharedMemory;
import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import java.net.InetAddress;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The {@link Endpoint} for RDMA. It has a device context of its own, so that no endpoint's trouble
 * is another's. Every use of the device is between {@link #enter} and {@link #exit}.
 */
public final class VerbsEndpoint implements Endpoint {
  private static final long PROBE_VALUE = 0x0102_0304_0506_0708L;
  private static final long DRAIN_PAUSE_NS = 50_000;

  private enum Atomics {
    UNSUPPORTED,
    NATIVE_REPLIES,
    SWAPPED_REPLIES
  }

  private final ReentrantLock lock = new ReentrantLock();
  private final AtomicReference<@Nullable TransportException> failure = new AtomicReference<>();
  private final LocalPort local;
  private final Inventory inventory;
  private final Inventory.Entry domain;
  private final SharedMemory staging;
  private final QueuePair queuePair;
  private final SendQueue queue;
  private final long drainTimeoutNs;
  private final Set<VerbsReadBuffer> buffers = new HashSet<>();
  private final LocalBlocks blocks;
  private RdmaPath path;
  private @Nullable VerbsAnswer answer;
  private Atomics atomics = Atomics.UNSUPPORTED;
  private long doorbellsRung;
  private long doorbellsHeard;
  private RunCredits credits = new RunCredits(0);
  private boolean closed;

  /** See {@link Endpoint#open}. */
  public static Endpoint open(InetAddress address, Duration timeout) {
    return open(NativeVerbs.load(), address, timeout, Watchdog::watch);
  }

  static VerbsEndpoint open(
      Verbs verbs, InetAddress address, Duration timeout, Consumer<VerbsEndpoint> watchdog) {
    LocalPort local = new PortSurvey(verbs, RdmaSettings.DEFAULTS).carrying(address);
    RdmaPath path = local.path("its address was given", Optional.empty(), local.ownMarks());
    return open(verbs, local, path, timeout, watchdog);
  }

  static VerbsEndpoint open(
      Verbs verbs,
      LocalPort local,
      RdmaPath path,
      Duration timeout,
      Consumer<VerbsEndpoint> watchdog) {
    Inventory inventory = new Inventory(verbs, local.port());
    SharedMemory staging = null;
    try {
      staging =
          SharedMemory.allocate("penstock-staging", SendQueue.STAGING_BYTES, Access.READ_WRITE);
      VerbsEndpoint endpoint = new VerbsEndpoint(local, path, inventory, staging, timeout);
      watchdog.accept(endpoint);
      return endpoint;
    } catch (TransportException e) {
      inventory.close();
      if (staging != null) {
        staging.close();
      }
      throw e;
    }
  }

  private VerbsEndpoint(
      LocalPort local, RdmaPath path, Inventory inventory, SharedMemory staging, Duration timeout) {
    this.local = local;
    this.path = path;
    this.inventory = inventory;
    this.staging = staging;
    drainTimeoutNs = Math.min(timeout.toNanos(), QueuePair.DRAIN_TIMEOUT_NS);
    domain = inventory.createDomain();
    blocks = new LocalBlocks(inventory, domain, lock);
    Inventory.Entry channel = inventory.createChannel();
    Pinned pinned = inventory.register(domain, staging, Ibv.ACCESS_LOCAL_WRITE);
    queuePair = new QueuePair(inventory, domain, channel, pinned, SendQueue.SLOTS, 1);
    queue =
        new SendQueue(queuePair, inventory, channel, pinned, staging.buffer(), timeout, failure);
  }

  @Override
  public Fabric transport() {
    return Fabric.RDMA;
  }

  @Override
  public Optional<Device> device() {
    return Optional.of(inventory.port().device());
  }

  @Override
  public Optional<RdmaPath> path() {
    return Optional.of(path);
  }

  @Override
  public byte[] offer() {
    return new VerbsOffer(queuePair.address(path), path.peer()).encode();
  }

  @Override
  public void connect(byte[] message) {
    if (answer != null) {
      throw new IllegalStateException("the endpoint is already connected");
    }
    VerbsAnswer from = VerbsAnswer.decode(message);
    enter();
    try {
      path = local.agree(path, from.host());
      queuePair.initialise(path, Ibv.ACCESS_REMOTE_WRITE); // Only mirrors are registered for it.
      queuePair.connect(path, from.host());
      new PathProbe(queuePair, queue, path).run(from);
      atomics = tryAtomics(from);
      credits = new RunCredits(from.credits());
      answer = from;
    } catch (TransportException e) {
      failure.compareAndSet(null, e);
      throw e;
    } finally {
      exit();
    }
  }

  /** Finds out by trial in which byte order the devices do atomics. */
  private Atomics tryAtomics(VerbsAnswer from) {
    long word = from.mailboxAddress() + VerbsAnswer.PROBE;
    queue.writeLong(word, from.mailboxKey(), PROBE_VALUE);
    long reply = 0;
    if (from.host().atomics() && local.port().device().atomics()) {
      reply = queue.atomic(Ibv.WR_ATOMIC_FETCH_AND_ADD, word, from.mailboxKey(), 1, 0);
    }
    if (queue.readLong(word, from.mailboxKey()) != PROBE_VALUE + 1) {
      return Atomics.UNSUPPORTED;
    }
    if (reply == PROBE_VALUE) {
      return Atomics.NATIVE_REPLIES;
    }
    return reply == Long.reverseBytes(PROBE_VALUE) ? Atomics.SWAPPED_REPLIES : Atomics.UNSUPPORTED;
  }

  @Override
  public RemoteRegion attach(byte[] grant) {
    checkUsable();
    connection();
    return new VerbsRemoteRegion(this, VerbsGrant.decode(grant));
  }

  @Override
  public ReadBuffer allocateReadBuffer(int capacity) {
    SharedMemory memory = SharedMemory.allocate("penstock-reads", capacity, Access.READ_WRITE);
    try {
      enter();
      try {
        // Relaxed is safe: nobody looks at a read's bytes before its completion.
        int flags = Ibv.ACCESS_LOCAL_WRITE | Ibv.ACCESS_RELAXED_ORDERING;
        Pinned pinned = inventory.register(domain, memory, flags);
        VerbsReadBuffer buffer = new VerbsReadBuffer(this, memory, pinned);
        buffers.add(buffer);
        return buffer;
      } finally {
        exit();
      }
    } catch (RuntimeException e) {
      memory.close();
      throw e;
    }
  }

  /** Checks that a buffer is open and was made by this endpoint. */
  VerbsReadBuffer own(ReadBuffer buffer) {
    if (buffer instanceof VerbsReadBuffer own && buffers.contains(own)) {
      return own;
    }
    throw new IllegalArgumentException("the buffer is closed, or belongs to another endpoint");
  }

  void release(VerbsReadBuffer buffer) {
    buffers.remove(buffer);
    lock.lock();
    try {
      inventory.release(buffer.pinned().entry());
    } finally {
      lock.unlock();
    }
  }

  LocalBlocks.Block allocate(String name, int bytes, int accessFlags) {
    enter();
    try {
      return blocks.allocate(name, bytes, accessFlags);
    } finally {
      exit();
    }
  }

  /** See {@link LocalBlocks#retire}. */
  void retire(LocalBlocks.Block block, BooleanSupplier isUnreached) {
    lock.lock();
    try {
      blocks.retire(block, isUnreached);
    } finally {
      exit();
    }
  }

  /** Whether the first so many requests are done with, as far as can be told without waiting. */
  boolean hasCompleted(long requests) {
    try {
      if (failure.get() == null) {
        queue.reap();
      }
    } catch (TransportException e) {
      // The queue has kept it, for the endpoint's next use.
    }
    return queue.completed() >= requests;
  }

  RunCredits credits() {
    return credits;
  }

  @Override
  public void ringDoorbell() {
    VerbsAnswer host = connection();
    enter();
    try {
      if (doorbellsRung - doorbellsHeard >= host.credits()) {
        doorbellsHeard =
            queue.readLong(host.mailboxAddress() + VerbsAnswer.DOORBELLS_HEARD, host.mailboxKey());
      }
      // With no credit left, the host has doorbells yet to hear, and one more would add nothing.
      if (doorbellsRung - doorbellsHeard < host.credits()) {
        queue.ringDoorbell(host.mailboxAddress(), host.mailboxKey());
        doorbellsRung++;
      }
    } finally {
      exit();
    }
  }

  @Override
  public void flush() {
    enter();
    try {
      queue.awaitAll();
    } finally {
      exit();
    }
  }

  @Override
  public void flush(long workRequests) {
    enter();
    try {
      queue.await(Math.min(workRequests, queue.posted()));
    } finally {
      exit();
    }
  }

  @Override
  public boolean supportsAtomics() {
    return atomics != Atomics.UNSUPPORTED;
  }

  /** The value that an atomic's reply stands for. */
  long decodeReply(long reply) {
    return atomics == Atomics.SWAPPED_REPLIES ? Long.reverseBytes(reply) : reply;
  }

  @Override
  public OptionalInt queuePairNumber() {
    return OptionalInt.of(queuePair.number());
  }

  @Override
  public long workRequests() {
    return queue.posted();
  }

  private VerbsAnswer connection() {
    if (answer == null) {
      throw new IllegalStateException("the endpoint is not connected");
    }
    return answer;
  }

  void checkUsable() {
    if (closed) {
      throw new IllegalStateException("the endpoint is closed");
    }
    TransportException cause = failure.get();
    if (cause != null) {
      throw new TransportException(Reason.FAILED, String.valueOf(cause.getMessage()), cause);
    }
  }

  /** Takes the lock, unless the endpoint has failed. */
  @SuppressWarnings("LockNotBeforeTry") // The caller's finally block unlocks, through exit.
  SendQueue enter() {
    lock.lock();
    try {
      checkUsable();
      return queue;
    } catch (RuntimeException e) {
      lock.unlock();
      throw e;
    }
  }

  /** Gives the lock back, first letting go of the device if the endpoint has failed. */
  void exit() {
    try {
      if (failure.get() != null) {
        tearDown();
      }
    } finally {
      lock.unlock();
    }
  }

  @Override
  public void abort(String why) {
    // Set before taking the lock, to end the wait of whoever holds it.
    failure.compareAndSet(null, new TransportException(Reason.FAILED, why));
    lock.lock();
    try {
      tearDown();
    } finally {
      lock.unlock();
    }
  }

  /** The one way out. Each step may be repeated. */
  private void tearDown() {
    queuePair.stop();
    blocks.awaitPins();
    long startNs = System.nanoTime();
    while (!queuePair.isDrained() && System.nanoTime() - startNs < drainTimeoutNs) {
      queuePair.poll();
      if (!queuePair.isDrained()) {
        LockSupport.parkNanos(DRAIN_PAUSE_NS);
      }
    }
    queuePair.release();
    inventory.releaseAll();
    staging.close();
    if (inventory.isEmpty()) {
      inventory.close();
    }
  }

  /**
   * Does the upkeep that cannot wait for the endpoint's user, who may be idle or done with it.
   *
   * @return whether the endpoint still holds its device
   */
  boolean tend(List<String> deviceNames) {
    String name = inventory.port().device().name();
    if (!deviceNames.contains(name)) {
      abort(name + " was removed");
    }
    if (!lock.tryLock()) {
      return true;
    }
    try {
      blocks.sweep();
      inventory.retry();
      if (inventory.isStuck()) {
        abort(name + " has objects that cannot be destroyed");
      }
      if (inventory.isEmpty() || inventory.isStuck()) {
        inventory.close();
      }
      return !inventory.isEmpty();
    } finally {
      lock.unlock();
    }
  }

  @Override
  public void close() {
    closed = true;
    abort("the endpoint is closed");
    List.copyOf(buffers).forEach(ReadBuffer::close);
    lock.lock();
    try {
      blocks.freeAll();
    } finally {
      lock.unlock();
    }
  }
}
