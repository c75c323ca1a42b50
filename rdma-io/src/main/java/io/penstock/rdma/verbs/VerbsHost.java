package io.penstock.rdma.verbs;

import static java.util.Objects.requireNonNull;

import io.penstock.rdma.Device;
import io.penstock.rdma.Domain;
import io.penstock.rdma.Fabric;
import io.penstock.rdma.Host;
import io.penstock.rdma.RdmaSettings;
import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import io.penstock.rdma.linux.Reactor;
import io.penstock.rdma.linux.Reactor.Registration;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The {@link Host} for RDMA. It outlives its device: it lets go of one, and waits for the next. */
public final class VerbsHost implements Host {
  /** Soft-RoCE raises no event when it is removed, and removal waits for this host to let go. */
  static final long CHECK_PERIOD_NS = TimeUnit.SECONDS.toNanos(1);

  private static final int CHECKS_PER_SLOW_SEARCH = 30;
  private static final Logger LOG = LoggerFactory.getLogger(VerbsHost.class);

  private final Verbs verbs;
  private final InetAddress address;
  private final RdmaSettings settings;
  private final Reactor loop;
  private final Listener listener;
  private @Nullable HostDevice device;
  private String whyNoDevice = "";
  private Registration nextCheck;
  private List<String> lastDeviceNames = List.of();
  private long fruitlessChecks;
  private boolean closed;

  public VerbsHost(InetAddress address, RdmaSettings settings, Reactor loop, Listener listener) {
    this(NativeVerbs.load(), address, settings, loop, listener);
  }

  VerbsHost(
      Verbs verbs, InetAddress address, RdmaSettings settings, Reactor loop, Listener listener) {
    this.verbs = verbs;
    this.address = address;
    this.settings = settings;
    this.loop = loop;
    this.listener = listener;
    openDevice();
    nextCheck = loop.schedule(CHECK_PERIOD_NS, this::check);
  }

  private boolean openDevice() {
    try {
      LocalPort local = new PortSurvey(verbs, settings).carrying(address);
      device = HostDevice.open(new Inventory(verbs, local.port()), local, loop, this::reset);
      return true;
    } catch (TransportException e) {
      whyNoDevice = String.valueOf(e.getMessage());
      return false;
    }
  }

  private void check() {
    nextCheck = loop.schedule(CHECK_PERIOD_NS, this::check);
    if (device != null) {
      check(device.inventory());
    } else if (searchIsDue() && openDevice()) {
      listener.onAvailable();
    }
  }

  /**
   * Searching queries every port, which some kernels log. So it slows down once the list of devices
   * has been the same for a while.
   */
  private boolean searchIsDue() {
    List<String> names = deviceNames().orElse(lastDeviceNames);
    fruitlessChecks = names.equals(lastDeviceNames) ? fruitlessChecks + 1 : 0;
    lastDeviceNames = names;
    return fruitlessChecks < CHECKS_PER_SLOW_SEARCH
        || fruitlessChecks % CHECKS_PER_SLOW_SEARCH == 0;
  }

  private void check(Inventory inventory) {
    String name = inventory.port().device().name();
    inventory.retry();
    if (deviceNames().filter(names -> !names.contains(name)).isPresent()) {
      reset(name + " was removed");
    } else if (inventory.isStuck()) {
      reset(name + " is being reopened, because some of its objects cannot be destroyed");
    }
  }

  private Optional<List<String>> deviceNames() {
    try {
      return Optional.of(verbs.deviceNames());
    } catch (TransportException e) {
      LOG.debug("Cannot check the RDMA devices: {}", e.getMessage());
      return Optional.empty();
    }
  }

  private void reset(String why) {
    HostDevice lost = requireNonNull(device);
    device = null;
    whyNoDevice = why;
    fruitlessChecks = 0;
    TransportException cause = new TransportException(Reason.FAILED, why);
    lost.fail(cause);
    if (!closed) {
      listener.onReset(cause);
    }
  }

  @Override
  public Fabric transport() {
    return Fabric.RDMA;
  }

  @Override
  public Optional<String> unavailableReason() {
    return device == null ? Optional.of(whyNoDevice) : Optional.empty();
  }

  @Override
  public Optional<Device> device() {
    return Optional.ofNullable(device).map(open -> open.inventory().port().device());
  }

  @Override
  public Domain newDomain() {
    if (closed) {
      throw new IllegalStateException("the host is closed");
    }
    if (device == null) {
      throw new TransportException(Reason.UNAVAILABLE, whyNoDevice);
    }
    return device.newDomain();
  }

  @Override
  public void close() {
    closed = true;
    nextCheck.cancel();
    if (device != null) {
      device.close();
      device = null;
    }
    whyNoDevice = "the host is closed";
  }
}
