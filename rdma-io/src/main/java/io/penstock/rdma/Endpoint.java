package io.penstock.rdma;

import io.penstock.rdma.linux.Platform;
import io.penstock.rdma.shm.ShmEndpoint;
import io.penstock.rdma.verbs.VerbsEndpoint;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * The accessing side of a connection: send {@link #offer} to the host, {@link #connect} with its
 * answer, then {@link #attach} grants. One thread at a time uses it and what is made from it.
 *
 * <p>On RDMA alone, a second thread may attach a grant and open its outlet and mirror, and then
 * hand them over. The first does not wait while their memory is locked.
 *
 * <p>Writes take effect in the order of the calls, and before any later read, atomic or doorbell. A
 * call that does not wait reports its failure through a later one.
 */
public interface Endpoint extends AutoCloseable {
  /** Where an endpoint looks for a host's socket, unless it is told of another folder. */
  String DEFAULT_SOCKET_FOLDER = "/run/penstock";

  /** Opens an endpoint whose waits end after 10 seconds. */
  static Endpoint open(Fabric transport, InetAddress localAddress) {
    return open(transport, localAddress, Duration.ofSeconds(10));
  }

  /**
   * Opens an endpoint. On RDMA it has the default settings, and is for a host on the address that
   * the control connection reaches: {@link RdmaPorts} chooses among all.
   *
   * @param localAddress this side of the control connection; picks the RDMA device and GID
   * @param timeout how long any one call may wait before the endpoint fails
   * @throws TransportException if the transport does not work here
   */
  static Endpoint open(Fabric transport, InetAddress localAddress, Duration timeout) {
    Platform.require();
    return switch (transport) {
      case SHM -> new ShmEndpoint(Path.of(DEFAULT_SOCKET_FOLDER), timeout);
      case RDMA -> VerbsEndpoint.open(localAddress, timeout);
    };
  }

  /**
   * Opens an endpoint on shared memory that has the folder of {@link Host#openShm} at this path.
   */
  static Endpoint openShm(Path socketFolder) {
    Platform.require();
    return new ShmEndpoint(socketFolder, Duration.ofSeconds(10));
  }

  Fabric transport();

  /** The RDMA device in use; empty on shared memory. */
  Optional<Device> device();

  /** What was chosen, and why; empty on shared memory. Connecting may lower its MTU. */
  default Optional<RdmaPath> path() {
    return Optional.empty();
  }

  /** The bytes for {@link Domain#accept}. */
  byte[] offer();

  /** Connects, and proves that packets of every size pass. The host's poller must be running. */
  void connect(byte[] answer);

  /**
   * Opens a granted region. Attach each grant once, in any order, and close what you do not need:
   * on shared memory a grant that is never attached holds its file until the endpoint closes.
   */
  RemoteRegion attach(byte[] grant);

  /** Opens the pager that a {@link Pager.Line} grants. Only shared memory has them. */
  default Pager attachPager(byte[] grant) {
    throw new UnsupportedOperationException(transport() + " has no pagers");
  }

  /** Makes a buffer for reads. On RDMA it is locked memory; on shared memory it takes none. */
  ReadBuffer allocateReadBuffer(int capacity);

  /** Wakes the host's listener, without waiting for it. */
  void ringDoorbell();

  /** Waits until every earlier operation has taken effect. */
  void flush();

  /**
   * Waits only for the operations that had been posted when {@link #workRequests} gave this number.
   */
  default void flush(long workRequests) {
    flush();
  }

  /** Whether both ends can do atomics. Known once connected. */
  boolean supportsAtomics();

  /** The number that {@code rdma resource show qp} lists; empty on shared memory. */
  OptionalInt queuePairNumber();

  /** The work requests posted so far; always 0 on shared memory. */
  long workRequests();

  /**
   * Fails the endpoint, from any thread: a wait in progress and all later operations throw, and the
   * RDMA device is let go at once. Views stay readable until the owner calls {@link #close}.
   */
  void abort(String why);

  /**
   * Releases the endpoint, its regions and its buffers, without flushing. Their views then throw
   * {@link IllegalStateException}. May be repeated.
   */
  @Override
  void close();
}
