package io.penstock.rdma.verbs;

import io.penstock.rdma.Device;
import io.penstock.rdma.linux.Descriptor;
import io.penstock.rdma.linux.Errno;
import io.penstock.rdma.linux.NativeFunction;
import io.penstock.rdma.linux.NativeMemory;
import io.penstock.rdma.linux.Struct;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A real {@code struct ibv_context}. */
final class NativeContext implements DeviceContext {
  private static final int RXE_VENDOR_ID = 0xFFFFFF;
  // More than any release has needed: struct ibv_port_attr grows now and then.
  private static final int PORT_ATTR_BYTES = 256;

  /** For each thread, since doorbells are heard on several. */
  private static final ThreadLocal<Struct> EVENT =
      ThreadLocal.withInitial(() -> Struct.allocate(Ibv.AsyncEvent.BYTES));

  private final NativeVerbs library;
  private final String name;
  private final long context;
  // The library does not export these four: its header calls them through the context's table.
  private final NativeFunction pollCq;
  private final NativeFunction reqNotifyCq;
  private final NativeFunction postSend;
  private final NativeFunction postRecv;

  /** Where a refused post names its request. Nothing reads it, so threads may share it. */
  private final Struct refused = Struct.allocate(Long.BYTES);

  NativeContext(NativeVerbs library, String name, long context) {
    this.library = library;
    this.name = name;
    this.context = context;
    pollCq = operation(Ibv.Context.OPS__POLL_CQ);
    reqNotifyCq = operation(Ibv.Context.OPS__REQ_NOTIFY_CQ);
    postSend = operation(Ibv.Context.OPS__POST_SEND);
    postRecv = operation(Ibv.Context.OPS__POST_RECV);
    Descriptor.makeNonBlocking(asyncDescriptor());
  }

  private NativeFunction operation(int offset) {
    return new NativeFunction(NativeMemory.longAt(context + offset));
  }

  @Override
  public List<Port> ports() {
    try (Struct device = Struct.allocate(Ibv.DeviceAttr.BYTES)) {
      checkQuery((int) library.queryDevice.call(context, device.address()));
      List<Struct> ports = new ArrayList<>();
      int capacity = 1;
      while (ports.size() < Byte.toUnsignedInt(device.getByte(Ibv.DeviceAttr.PHYS_PORT_CNT))) {
        Struct port = Struct.allocate(PORT_ATTR_BYTES);
        checkQuery((int) library.queryPort.call(context, ports.size() + 1L, port.address()));
        ports.add(port);
        capacity += port.getInt(Ibv.PortAttr.GID_TBL_LEN);
      }
      Struct table = Struct.allocate(capacity * Ibv.GidEntry.BYTES);
      long count =
          library.queryGidTable.call(context, table.address(), capacity, 0, Ibv.GidEntry.BYTES, 0);
      checkQuery((int) Math.max(0, -count));
      List<Port> usable = new ArrayList<>();
      for (int i = 0; i < count; i++) {
        ByteBuffer entry = table.from(i * Ibv.GidEntry.BYTES).order(ByteOrder.nativeOrder());
        Struct port = ports.get(entry.getInt(Ibv.GidEntry.PORT_NUM) - 1);
        describe(device, port, entry).ifPresent(usable::add);
      }
      return usable;
    }
  }

  private Optional<Port> describe(Struct device, Struct port, ByteBuffer entry) {
    boolean ethernet = port.getByte(Ibv.PortAttr.LINK_LAYER) == Ibv.LINK_LAYER_ETHERNET;
    int wantedType = ethernet ? Ibv.GID_TYPE_ROCE_V2 : Ibv.GID_TYPE_IB;
    if (port.getInt(Ibv.PortAttr.STATE) != Ibv.PORT_ACTIVE
        || entry.getInt(Ibv.GidEntry.GID_TYPE) != wantedType) {
      return Optional.empty();
    }
    return Optional.of(
        new Port(
            new Device(
                name,
                entry.getInt(Ibv.GidEntry.PORT_NUM),
                entry.getInt(Ibv.GidEntry.GID_INDEX),
                128 << port.getInt(Ibv.PortAttr.ACTIVE_MTU),
                device.getInt(Ibv.DeviceAttr.VENDOR_ID) == RXE_VENDOR_ID,
                device.getInt(Ibv.DeviceAttr.ATOMIC_CAP) != Ibv.ATOMIC_NONE),
            Gid.read(entry.slice(Ibv.GidEntry.GID, 2 * Long.BYTES)),
            ethernet ? Port.NO_LID : Short.toUnsignedInt(port.getShort(Ibv.PortAttr.LID)),
            Math.min(
                device.getInt(Ibv.DeviceAttr.MAX_QP_RD_ATOM),
                device.getInt(Ibv.DeviceAttr.MAX_QP_INIT_RD_ATOM))));
  }

  @Override
  public int transportType() {
    long device = NativeMemory.longAt(context + Ibv.Context.DEVICE);
    return NativeMemory.intAt(device + Ibv.Device.TRANSPORT_TYPE);
  }

  @Override
  public int partitionKey(int port, int index) {
    try (Struct key = Struct.allocate(Short.BYTES)) {
      boolean found = (int) library.queryPkey.call(context, port, index, key.address()) == 0;
      return found ? Short.toUnsignedInt(key.from(0).getShort()) : -1;
    }
  }

  private void checkQuery(int errno) {
    if (errno != 0) {
      throw Errno.failure("query " + name, errno);
    }
  }

  @Override
  public long createDomain() {
    return created(library.allocPd.call(context), "create a protection domain");
  }

  @Override
  public long createChannel() {
    long channel = created(library.createCompChannel.call(context), "create a completion channel");
    Descriptor.makeNonBlocking(channelDescriptor(channel));
    return channel;
  }

  @Override
  public long createCompletionQueue(long channel, int entries) {
    return created(
        library.createCq.call(context, entries, 0, channel, 0, 0), "create a completion queue");
  }

  @Override
  public long createQueuePair(long domain, long completionQueue, int sendSlots, int receiveSlots) {
    try (Struct init = Struct.allocate(Ibv.QpInitAttr.BYTES)) {
      init.putLong(Ibv.QpInitAttr.SEND_CQ, completionQueue);
      init.putLong(Ibv.QpInitAttr.RECV_CQ, completionQueue);
      init.putInt(Ibv.QpInitAttr.CAP__MAX_SEND_WR, sendSlots);
      init.putInt(Ibv.QpInitAttr.CAP__MAX_RECV_WR, receiveSlots);
      init.putInt(Ibv.QpInitAttr.CAP__MAX_SEND_SGE, 1);
      init.putInt(Ibv.QpInitAttr.CAP__MAX_RECV_SGE, 1);
      init.putInt(Ibv.QpInitAttr.QP_TYPE, Ibv.QPT_RC);
      init.putInt(Ibv.QpInitAttr.SQ_SIG_ALL, 1);
      return created(library.createQp.call(domain, init.address()), "create a queue pair");
    }
  }

  @Override
  public long register(long domain, long address, long length, int accessFlags) {
    // Unlike an older library's ibv_reg_mr, this call drops the optional flags, such as relaxed
    // ordering, where the kernel is too old to know them. A driver ignores those that it lacks.
    return created(
        library.regMr.call(domain, address, length, address, accessFlags, 0), "register memory");
  }

  private long created(long handle, String action) {
    if (handle != 0) {
      return handle;
    }
    int errno = NativeFunction.errno();
    // The kernel says EPERM instead of ENOMEM when the limit on locked memory is zero.
    throw Errno.failure(action + " on " + name, errno == Errno.EPERM ? Errno.ENOMEM : errno);
  }

  @Override
  public int destroy(Kind kind, long handle) {
    NativeFunction destroy =
        switch (kind) {
          case DOMAIN -> library.deallocPd;
          case CHANNEL -> library.destroyCompChannel;
          case COMPLETION_QUEUE -> library.destroyCq;
          case REGION -> library.deregMr;
          case QUEUE_PAIR -> library.destroyQp;
        };
    return (int) destroy.call(handle);
  }

  @Override
  public int queuePairNumber(long queuePair) {
    return NativeMemory.intAt(queuePair + Ibv.Qp.QP_NUM);
  }

  @Override
  public int localKey(long region) {
    return NativeMemory.intAt(region + Ibv.Mr.LKEY);
  }

  @Override
  public int remoteKey(long region) {
    return NativeMemory.intAt(region + Ibv.Mr.RKEY);
  }

  @Override
  public int modifyQueuePair(long queuePair, Struct attributes, int mask) {
    return (int) library.modifyQp.call(queuePair, attributes.address(), mask);
  }

  @Override
  public int postSend(long queuePair, Struct requests) {
    return (int) postSend.callWithoutErrno(queuePair, requests.address(), refused.address());
  }

  @Override
  public int postReceive(long queuePair, Struct request) {
    return (int) postRecv.callWithoutErrno(queuePair, request.address(), refused.address());
  }

  @Override
  public int poll(long completionQueue, Struct completions) {
    return (int)
        pollCq.callWithoutErrno(
            completionQueue, completions.lengthBytes() / Ibv.Wc.BYTES, completions.address());
  }

  @Override
  public int arm(long completionQueue) {
    return (int) reqNotifyCq.callWithoutErrno(completionQueue, 0, 0);
  }

  @Override
  public int channelDescriptor(long channel) {
    return NativeMemory.intAt(channel + Ibv.CompChannel.FD);
  }

  @Override
  public void awaitEvent(long channel, int timeoutMs) {
    Descriptor.awaitReadable(channelDescriptor(channel), timeoutMs);
  }

  // Events are acknowledged in the call that takes them: destroying a queue waits, forever, for
  // every event that was taken and not acknowledged.
  @Override
  public long takeEvent(long channel) {
    Struct results = EVENT.get();
    long out = results.address();
    if ((int) library.getCqEvent.callWithoutErrno(channel, out, out + Long.BYTES) != 0) {
      return 0;
    }
    long completionQueue = results.getLong(0);
    library.ackCqEvents.callWithoutErrno(completionQueue, 1, 0);
    return completionQueue;
  }

  @Override
  public int asyncDescriptor() {
    return NativeMemory.intAt(context + Ibv.Context.ASYNC_FD);
  }

  @Override
  public int takeAsyncEvent() {
    Struct results = EVENT.get();
    if ((int) library.getAsyncEvent.call(context, results.address()) != 0) {
      return NativeFunction.errno() == Errno.EIO ? Ibv.EVENT_DEVICE_FATAL : -1;
    }
    library.ackAsyncEvent.call(results.address());
    return results.getInt(Ibv.AsyncEvent.EVENT_TYPE);
  }

  @Override
  public void close() {
    library.closeDevice.call(context);
  }
}
