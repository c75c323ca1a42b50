package io.penstock.rdma;

import io.penstock.rdma.linux.Platform;
import io.penstock.rdma.linux.Reactor;
import io.penstock.rdma.shm.ShmHost;
import io.penstock.rdma.verbs.VerbsHost;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.Optional;

/**
 * The exposing side of one transport. It and everything made from it belong to the thread that
 * calls its {@link Poller}, and never wait for a peer. Every {@code close} may be repeated, and
 * closes what was made from the object.
 */
public interface Host extends AutoCloseable {
  /** Hears what happens to a whole host. */
  @FunctionalInterface
  interface Listener {
    /**
     * The device was removed, or its context had to be reopened. Every domain, region and endpoint
     * of the host is closed, and each endpoint's listener has been told.
     */
    void onReset(TransportException cause);

    /** The host has a device again, and {@link #newDomain} works. */
    default void onAvailable() {}
  }

  /** Opens a host with the default settings. */
  static Host open(Fabric transport, InetAddress localAddress, Poller poller, Listener listener) {
    return open(transport, localAddress, RdmaSettings.DEFAULTS, poller, listener);
  }

  /**
   * Opens a host. An RDMA host whose address no device carries opens all the same, and watches for
   * one: see {@link #unavailableReason}.
   *
   * @param localAddress picks the RDMA device and GID, so not a wildcard; unused on shared memory
   * @throws TransportException if the transport can never work in this process
   */
  static Host open(
      Fabric transport,
      InetAddress localAddress,
      RdmaSettings settings,
      Poller poller,
      Listener listener) {
    Platform.require();
    Reactor loop = (Reactor) poller;
    return switch (transport) {
      case SHM -> new ShmHost(loop, null);
      case RDMA -> new VerbsHost(localAddress, settings, loop, listener);
    };
  }

  /**
   * Opens a host for shared memory that peers also reach through a socket in a folder, and so from
   * other network namespaces.
   *
   * @throws TransportException if no socket can be made there
   */
  static Host openShm(Path socketFolder, Poller poller) {
    Platform.require();
    return new ShmHost((Reactor) poller, socketFolder);
  }

  Fabric transport();

  /** Why {@link #newDomain} would fail now, or empty if the host works. */
  Optional<String> unavailableReason();

  /** The RDMA device in use, if any. */
  Optional<Device> device();

  /** Makes a domain. An endpoint can reach no region outside its own domain. */
  Domain newDomain();

  @Override
  void close();
}
