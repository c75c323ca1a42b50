package io.penstock.rdma.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.rdma.Addresses;
import io.penstock.rdma.Device;
import io.penstock.rdma.linux.Errno;
import io.penstock.rdma.linux.IpNetwork;
import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.ToIntFunction;

/**
 * Verbs that are as strict as a NIC, and fail on request. A broken rule throws {@link
 * AssertionError}. One thread runs both ends; work is done as late as a NIC may do it.
 */
final class FakeVerbs implements Verbs {
  static final InetAddress ADDRESS = Addresses.of("192.0.2.7");
  static final InetAddress CLIENT_ADDRESS = Addresses.of("192.0.2.8");
  static final int READ_DEPTH = 4;

  /** The calls that can be made to fail. */
  enum Call {
    OPEN,
    CREATE,
    MODIFY,
    POST,
    DESTROY
  }

  /** Decides whether a call fails; {@code kind} is null for {@code OPEN}. */
  @FunctionalInterface
  interface Faults {
    Faults NONE = (call, kind) -> false;

    boolean fails(Call call, DeviceContext.Kind kind);
  }

  /** A device. Each port has the same table of partition keys. */
  record Card(int transportType, List<Port> ports, List<Integer> partitionKeys) {
    Card(int transportType, List<Port> ports) {
      this(transportType, ports, List.of(0xFFFF));
    }

    boolean atomics() {
      return ports.get(0).device().atomics();
    }
  }

  /** Any verbs object. */
  static class Handle {
    final DeviceContext.Kind kind;
    final List<Handle> parents;
    long number;

    Handle(DeviceContext.Kind kind, Handle... parents) {
      this.kind = kind;
      this.parents = List.of(parents);
    }
  }

  static final class Channel extends Handle {
    final Deque<CompletionQueue> events = new ArrayDeque<>();

    Channel() {
      super(DeviceContext.Kind.CHANNEL);
    }
  }

  /** {@code onPoll} delivers the result: a NIC may carry a small one in the completion itself. */
  record Completion(long id, int status, int immediate, Runnable onPoll) {
    Completion(long id, int status, Runnable onPoll) {
      this(id, status, 0, onPoll);
    }
  }

  static final class CompletionQueue extends Handle {
    final List<Completion> completions = new ArrayList<>();
    final Channel channel;
    final int capacity;
    boolean armed;

    CompletionQueue(Channel channel, int capacity) {
      super(DeviceContext.Kind.COMPLETION_QUEUE, channel);
      this.channel = channel;
      this.capacity = capacity;
    }

    void add(Completion completion) {
      assertThat(completions).as("completion queue overrun").hasSizeLessThan(capacity);
      completions.add(completion);
    }
  }

  static final class MemoryRegion extends Handle {
    final long address;
    final long length;
    final int access;

    MemoryRegion(Handle domain, long address, long length, int access) {
      super(DeviceContext.Kind.REGION, domain);
      this.address = address;
      this.length = length;
      this.access = access;
    }
  }

  final Map<String, Card> devices = new LinkedHashMap<>();
  final FakeNetwork network = new FakeNetwork();
  final FakeResolver resolver = new FakeResolver();
  final Map<Long, Handle> live = new LinkedHashMap<>();
  final Deque<Integer> asyncEvents = new ArrayDeque<>();
  Faults faults = Faults.NONE;
  int destroyErrno = Errno.EBUSY;
  boolean withholdsCompletions;
  boolean swapsAtomicReplies;

  /**
   * Whether a registration on the {@link #resolver} stays inside the device, as a resolution does.
   */
  boolean registersSlowly;

  /** Shuffles each poll's completions, if set. */
  Random reorders;

  /** Decides in which order packets reach memory. */
  Random landings = new Random(0);

  /** Plays the target's processor: runs after each packet of a write has reached memory. */
  Runnable onLanding = () -> {};

  /** The largest payload that reaches a GID, which is less than the ports take. More is lost. */
  ToIntFunction<Gid> wireMtuBytes = gid -> 1024;

  /** How a request ends whose packets are lost. */
  int lossStatus = Ibv.WC_RETRY_EXC_ERR;

  int maxCompletionsPerPoll = Integer.MAX_VALUE;
  int openContexts;
  int postCalls;

  private long nextNumber = 1;

  FakeVerbs() {
    network.addLink("eth0", "192.0.2.7/24", "192.0.2.8/24");
    addDevice("nic0", 4096, false, true);
  }

  void addDevice(String name, int mtuBytes, boolean software, boolean atomics) {
    List<Port> ports = new ArrayList<>();
    for (InetAddress address : List.of(ADDRESS, CLIENT_ADDRESS)) {
      Device device = new Device(name, 1, 3 + ports.size(), mtuBytes, software, atomics);
      ports.add(new Port(device, Gid.of(address), Port.NO_LID, READ_DEPTH));
    }
    devices.put(name, new Card(Ibv.TRANSPORT_IB, ports));
  }

  @Override
  public List<String> deviceNames() {
    return List.copyOf(devices.keySet());
  }

  @Override
  public DeviceContext open(String deviceName) {
    if (faults.fails(Call.OPEN, null)) {
      throw Errno.failure("open " + deviceName, Errno.EINVAL);
    }
    openContexts++;
    return new FakeContext(this, deviceName);
  }

  @Override
  public IpNetwork network() {
    return network;
  }

  long create(Handle handle) {
    if (faults.fails(Call.CREATE, handle.kind)) {
      throw Errno.failure("create a " + handle.kind, Errno.ENOMEM);
    }
    handle.number = nextNumber++;
    live.put(handle.number, handle);
    return handle.number;
  }

  <T extends Handle> T get(long number, Class<T> type) {
    assertThat(live.get(number)).as("use of a destroyed handle").isInstanceOf(type);
    return type.cast(live.get(number));
  }

  <T extends Handle> List<T> all(Class<T> type) {
    return live.values().stream().filter(type::isInstance).map(type::cast).toList();
  }

  List<DeviceContext.Kind> liveKinds() {
    return live.values().stream().map(handle -> handle.kind).toList();
  }

  /** Lets the device catch up with everything that was posted. */
  void work() {
    all(FakeQueuePair.class).forEach(FakeQueuePair::work);
    for (CompletionQueue queue : all(CompletionQueue.class)) {
      if (queue.armed && !queue.completions.isEmpty() && !withholdsCompletions) {
        queue.armed = false;
        queue.channel.events.add(queue);
      }
    }
  }
}
