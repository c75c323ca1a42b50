package io.penstock.rdma.verbs;

import io.penstock.rdma.RdmaCore;
import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import io.penstock.rdma.linux.Errno;
import io.penstock.rdma.linux.IpNetwork;
import io.penstock.rdma.linux.KernelNetwork;
import io.penstock.rdma.linux.NativeFunction;
import io.penstock.rdma.linux.NativeMemory;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** {@code libibverbs.so.1}, loaded once and kept for the life of the process. */
final class NativeVerbs implements Verbs {
  private static @Nullable NativeVerbs loaded;

  final NativeFunction ackAsyncEvent;
  final NativeFunction ackCqEvents;
  final NativeFunction allocPd;
  final NativeFunction closeDevice;
  final NativeFunction createCompChannel;
  final NativeFunction createCq;
  final NativeFunction createQp;
  final NativeFunction deallocPd;
  final NativeFunction deregMr;
  final NativeFunction destroyCompChannel;
  final NativeFunction destroyCq;
  final NativeFunction destroyQp;
  final NativeFunction getAsyncEvent;
  final NativeFunction getCqEvent;
  final NativeFunction modifyQp;
  final NativeFunction queryDevice;
  final NativeFunction queryGidTable;
  final NativeFunction queryPkey;
  final NativeFunction queryPort;
  final NativeFunction regMr;
  private final NativeFunction freeDeviceList;
  private final NativeFunction getDeviceList;
  private final NativeFunction getDeviceName;
  private final NativeFunction openDevice;

  private NativeVerbs(Function<String, Optional<NativeFunction>> library) {
    ackAsyncEvent = find(library, "ibv_ack_async_event");
    ackCqEvents = find(library, "ibv_ack_cq_events");
    allocPd = find(library, "ibv_alloc_pd");
    closeDevice = find(library, "ibv_close_device");
    createCompChannel = find(library, "ibv_create_comp_channel");
    createCq = find(library, "ibv_create_cq");
    createQp = find(library, "ibv_create_qp");
    deallocPd = find(library, "ibv_dealloc_pd");
    deregMr = find(library, "ibv_dereg_mr");
    destroyCompChannel = find(library, "ibv_destroy_comp_channel");
    destroyCq = find(library, "ibv_destroy_cq");
    destroyQp = find(library, "ibv_destroy_qp");
    freeDeviceList = find(library, "ibv_free_device_list");
    getAsyncEvent = find(library, "ibv_get_async_event");
    getCqEvent = find(library, "ibv_get_cq_event");
    getDeviceList = find(library, "ibv_get_device_list");
    getDeviceName = find(library, "ibv_get_device_name");
    modifyQp = find(library, "ibv_modify_qp");
    openDevice = find(library, "ibv_open_device");
    queryDevice = find(library, "ibv_query_device");
    queryGidTable = find(library, "_ibv_query_gid_table");
    queryPkey = find(library, "ibv_query_pkey");
    queryPort = find(library, "ibv_query_port");
    regMr = find(library, "ibv_reg_mr_iova2");
    if ((int) find(library, "ibv_is_fork_initialized").call(0) == Ibv.FORK_DISABLED) {
      find(library, "ibv_fork_init").call(0);
    }
  }

  static synchronized NativeVerbs load() {
    if (loaded == null) {
      var library = NativeFunction.library("libibverbs.so.1");
      if (library.isEmpty()) {
        throw new TransportException(
            Reason.UNAVAILABLE,
            "cannot load libibverbs.so.1; install rdma-core (on Debian: ibverbs-providers)");
      }
      loaded = new NativeVerbs(library.get());
    }
    return loaded;
  }

  private static NativeFunction find(
      Function<String, Optional<NativeFunction>> library, String name) {
    return library
        .apply(name)
        .orElseThrow(
            () ->
                new TransportException(
                    Reason.UNAVAILABLE,
                    "libibverbs.so.1 lacks %s; install rdma-core %d or newer"
                        .formatted(name, RdmaCore.OLDEST_RELEASE)));
  }

  @Override
  public List<String> deviceNames() {
    return withDevices(devices -> List.copyOf(devices.keySet()));
  }

  @Override
  public DeviceContext open(String deviceName) {
    return withDevices(
        devices -> {
          Long device = devices.get(deviceName);
          if (device == null) {
            throw new TransportException(Reason.UNAVAILABLE, deviceName + " was removed");
          }
          long context = openDevice.call(device);
          if (context == 0) {
            int errno = NativeFunction.errno();
            throw Errno.failure("open " + deviceName + " through /dev/infiniband", errno);
          }
          return new NativeContext(this, deviceName, context);
        });
  }

  @Override
  public IpNetwork network() {
    return new KernelNetwork();
  }

  private <T> T withDevices(Function<Map<String, Long>, T> action) {
    long list = getDeviceList.call(0);
    if (list == 0) {
      int errno = NativeFunction.errno();
      if (errno != Errno.ENOSYS) {
        throw Errno.failure("list RDMA devices", errno);
      }
      // The kernel has loaded no RDMA driver.
      return action.apply(Map.of());
    }
    try {
      Map<String, Long> devices = new LinkedHashMap<>();
      for (long at = list; NativeMemory.longAt(at) != 0; at += Long.BYTES) {
        long device = NativeMemory.longAt(at);
        devices.put(NativeMemory.stringAt(getDeviceName.call(device)), device);
      }
      return action.apply(devices);
    } finally {
      freeDeviceList.call(list);
    }
  }
}
