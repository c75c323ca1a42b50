package io.penstock.rdma.shm;

import io.penstock.rdma.Device;
import io.penstock.rdma.Endpoint;
import io.penstock.rdma.Fabric;
import io.penstock.rdma.Pager;
import io.penstock.rdma.ReadBuffer;
import io.penstock.rdma.RemoteRegion;
import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import io.penstock.rdma.linux.Descriptor;
import io.penstock.rdma.linux.Mapping;
import io.penstock.rdma.linux.UnixSocket;
import io.penstock.rdma.wire.Envelope;
import java.lang.invoke.VarHandle;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The {@link Endpoint} for shared memory. */
public final class ShmEndpoint implements Endpoint {
  private static final int ABORT_CHECK_MS = 50;

  private final Path socketFolder;
  private final Duration timeout;
  private final Map<Long, Descriptor> unattached = new HashMap<>();
  private final Set<ShmRemoteRegion> regions = new HashSet<>();
  private @Nullable UnixSocket socket;
  private @Nullable Descriptor doorbell;
  private @Nullable ShmPager pager;
  private long lastReceivedId = -1;
  private boolean closed;
  private volatile @Nullable TransportException failure;

  public ShmEndpoint(Path socketFolder, Duration timeout) {
    this.socketFolder = socketFolder;
    this.timeout = timeout;
  }

  @Override
  public Fabric transport() {
    return Fabric.SHM;
  }

  @Override
  public Optional<Device> device() {
    return Optional.empty();
  }

  @Override
  public byte[] offer() {
    return Envelope.SHM_OFFER.create(0).array();
  }

  @Override
  public void connect(byte[] answer) {
    checkUsable();
    if (socket != null) {
      throw new IllegalStateException("the endpoint is already connected");
    }
    ShmAnswer invitation = ShmAnswer.decode(answer);
    socket = reach(invitation);
    // A socket that has sent nothing is never full.
    socket.send(invitation.encode(), null);
    doorbell = take(ShmAnswer.DOORBELL_ID);
  }

  /** The file comes first: in another network namespace, anyone could take the abstract name. */
  private UnixSocket reach(ShmAnswer invitation) {
    String name = ShmAnswer.socketName(invitation.socketId());
    Optional<UnixSocket> inFolder = Optional.empty();
    String problem = "its socket is not in " + socketFolder;
    try {
      if (invitation.inFolder()) {
        inFolder = UnixSocket.connect(socketFolder.resolve(name));
      }
    } catch (TransportException e) {
      problem = "this process " + e.getMessage();
    }
    Optional<UnixSocket> reached = inFolder.or(() -> UnixSocket.connect(name));
    if (reached.isEmpty()) {
      throw outOfReach(invitation, problem);
    }
    return reached.get();
  }

  private TransportException outOfReach(ShmAnswer invitation, String folderProblem) {
    if (!invitation.kernelId().equals(ShmAnswer.THIS_KERNEL)) {
      return new TransportException(
          Reason.OTHER_HOST, "shared memory needs both sides on one host");
    }
    String rest =
        invitation.inFolder()
            ? folderProblem + "; mount the broker's shm.socket.dir at "
            : "it shares no folder; set shm.socket.dir on the broker, and mount that folder at ";
    return new TransportException(
        Reason.UNAVAILABLE,
        "the broker is on this host but in another network namespace, and "
            + rest
            + socketFolder
            + ", or name its path here in penstock.shm.socket.dir");
  }

  @Override
  public RemoteRegion attach(byte[] grant) {
    checkUsable();
    ShmGrant granted = ShmGrant.decode(grant);
    try (Descriptor file = take(granted.id())) {
      if (granted.position() > file.size() - granted.length()) {
        throw Envelope.SHM_GRANT.malformed("it reaches past the end of its file");
      }
      Mapping mapping = Mapping.of(file, granted.position(), granted.length(), granted.access());
      ShmRemoteRegion region = new ShmRemoteRegion(this, mapping, granted.access());
      regions.add(region);
      if (granted.hasDoorbell()) {
        region.setDoorbell(take(granted.id() + 1));
      }
      return region;
    }
  }

  @Override
  public Pager attachPager(byte[] grant) {
    checkUsable();
    if (pager != null) {
      throw new IllegalStateException("the endpoint has a pager already");
    }
    pager = new ShmPager(take(Envelope.SHM_PAGER.open(grant, Long.BYTES).getLong()));
    return pager;
  }

  private Descriptor take(long id) {
    if (socket == null) {
      throw new IllegalStateException("the endpoint is not connected");
    }
    try {
      receiveUpTo(socket, id);
    } catch (TransportException e) {
      failure = e;
      throw e;
    }
    Descriptor descriptor = unattached.remove(id);
    if (descriptor == null) {
      throw new IllegalStateException("the grant has been attached before");
    }
    return descriptor;
  }

  private void receiveUpTo(UnixSocket from, long id) {
    long startNs = System.nanoTime();
    while (lastReceivedId < id) {
      UnixSocket.Message message = from.receive(true);
      if (message != null) {
        keep(message);
      } else if (System.nanoTime() - startNs < timeout.toNanos()) {
        from.awaitReadable(ABORT_CHECK_MS);
        checkUsable();
      } else {
        throw new TransportException(
            Reason.FAILED, "the peer sent no descriptor within " + timeout.toMillis() + " ms");
      }
    }
  }

  private void keep(UnixSocket.Message message) {
    Descriptor descriptor = message.descriptor();
    if (descriptor == null) {
      if (message.bytes().remaining() == Long.BYTES
          && message.bytes().getLong() == ShmAnswer.REFUSED_ID) {
        throw new TransportException(
            Reason.UNAVAILABLE,
            "this process is in another container, as root or with the broker's user id, so shared"
                + " memory would let it write past the ACLs; run it as another user, or use tcp");
      }
      throw Envelope.SHM_GRANT.malformed("it came without a descriptor");
    }
    // Kept before it is checked, so that closing the endpoint closes it.
    unattached.put(++lastReceivedId, descriptor);
    if (message.bytes().remaining() < Long.BYTES || message.bytes().getLong() != lastReceivedId) {
      throw Envelope.SHM_GRANT.malformed("its descriptor is out of sequence");
    }
    if (unattached.size() > ShmGrant.MAX_UNATTACHED) {
      throw new TransportException(
          Reason.FAILED, "over " + ShmGrant.MAX_UNATTACHED + " grants were never attached");
    }
  }

  @Override
  public ReadBuffer allocateReadBuffer(int capacity) {
    checkUsable();
    return new ShmReadBuffer(capacity);
  }

  @Override
  public void ringDoorbell() {
    checkUsable();
    if (doorbell == null) {
      throw new IllegalStateException("the endpoint is not connected");
    }
    doorbell.signal();
  }

  @Override
  public void flush() {
    checkUsable();
    VarHandle.fullFence();
  }

  @Override
  public boolean supportsAtomics() {
    return true;
  }

  @Override
  public OptionalInt queuePairNumber() {
    return OptionalInt.empty();
  }

  @Override
  public long workRequests() {
    return 0;
  }

  @Override
  public void abort(String why) {
    failure = new TransportException(Reason.FAILED, why);
  }

  void checkUsable() {
    if (closed) {
      throw new IllegalStateException("the endpoint is closed");
    }
    TransportException cause = failure;
    if (cause != null) {
      throw new TransportException(Reason.FAILED, String.valueOf(cause.getMessage()), cause);
    }
  }

  void forget(ShmRemoteRegion region) {
    regions.remove(region);
  }

  @Override
  public void close() {
    closed = true;
    unattached.values().forEach(Descriptor::close);
    unattached.clear();
    if (doorbell != null) {
      doorbell.close();
    }
    if (pager != null) {
      pager.close();
      pager = null;
    }
    if (socket != null) {
      socket.close();
    }
    List.copyOf(regions).forEach(RemoteRegion::close);
  }
}
