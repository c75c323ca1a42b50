package io.penstock.link.onesided;

import io.penstock.link.Connector;
import io.penstock.link.ReadLink;
import io.penstock.link.ShareLink;
import io.penstock.link.Transport;
import io.penstock.link.TransportUnavailableException;
import io.penstock.link.TransportUnavailableException.Reason;
import io.penstock.link.WriteLink;
import io.penstock.link.network.BrokerConnection;
import io.penstock.link.network.Daemons;
import io.penstock.link.network.Dialer;
import io.penstock.link.network.Failures;
import io.penstock.protocol.control.ControlReply.Connected;
import io.penstock.protocol.control.ControlReply.Ports;
import io.penstock.protocol.control.ControlRequest.Connect;
import io.penstock.protocol.control.Opaque;
import io.penstock.rdma.Endpoint;
import io.penstock.rdma.RdmaPorts;
import io.penstock.rdma.RdmaSettings;
import io.penstock.rdma.TransportException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Opens sessions on {@code shm} or {@code rdma}. */
public final class OneSidedConnector implements Connector {
  private static final Logger LOG = LoggerFactory.getLogger(OneSidedConnector.class);

  private static final String THREAD_NAME = "penstock-session";

  /** Opening and closing a device take milliseconds, which the network thread cannot spare. */
  private static final Executor OWN_THREAD = task -> Daemons.start(THREAD_NAME, task);

  private final Transport transport;
  private final Dialer dialer;
  private final boolean readsCommitted;

  public OneSidedConnector(Transport transport, Dialer dialer) {
    this(transport, dialer, false);
  }

  /**
   * With {@code readsCommitted}, feeds stop at the last stable offset and know what was aborted.
   */
  public OneSidedConnector(Transport transport, Dialer dialer, boolean readsCommitted) {
    this.readsCommitted = readsCommitted;
    this.transport = transport;
    this.dialer = dialer;
  }

  @Override
  public Transport transport() {
    return transport;
  }

  @Override
  public CompletableFuture<ReadLink> openReadLink(Node broker) {
    return open(broker, session -> new OneSidedReadLink(session, readsCommitted));
  }

  @Override
  public CompletableFuture<WriteLink> openWriteLink(Node broker) {
    return open(broker, OneSidedWriteLink::open);
  }

  @Override
  public CompletableFuture<ShareLink> openShareLink(Node broker, ShareLink.Worker worker) {
    return open(broker, session -> new OneSidedShareLink(session, worker));
  }

  /** Gets a member's slots from its coordinator. Fails as the other methods and OffsetCommit do. */
  public CompletableFuture<OffsetSlots> openSlots(
      Node coordinator, ConsumerGroupMetadata member, List<TopicPartition> partitions) {
    return open(coordinator, session -> OffsetSlots.open(session, member, partitions));
  }

  private <T> CompletableFuture<T> open(Node broker, Function<LinkSession, T> use) {
    return dialer.connect(broker).thenCompose(connection -> open(connection, use));
  }

  /**
   * The kernel names the thread that made a verbs object as its owner, and none once that thread
   * has ended. So on rdma the thread stays, or audits could not tell whose the session is.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // Nothing follows the end of the thread.
  private <T> CompletableFuture<T> open(BrokerConnection connection, Function<LinkSession, T> use) {
    ExecutorService thread =
        Executors.newSingleThreadExecutor(task -> Daemons.unstarted(THREAD_NAME, task));
    var opened = CompletableFuture.supplyAsync(() -> setUp(connection, thread, use), thread);
    (transport == Transport.RDMA ? connection.closed() : opened)
        .whenComplete((result, failure) -> thread.shutdown());
    return opened;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Nothing follows the release of a session.
  private <T> T setUp(BrokerConnection connection, Executor thread, Function<LinkSession, T> use) {
    var session = new LinkSession(transport, connection, openEndpoint(connection), thread);
    session.enter();
    try {
      connection.closed().thenRunAsync(session::disconnected, OWN_THREAD);
      var connect = new Connect(transport.toString(), new Opaque(session.endpoint().offer()));
      Connected connected = session.control().ask(connect, Connected.class).join();
      session.control().startHeartbeats(connected.heartbeatTimeoutMs());
      session.endpoint().connect(connected.answer().bytes());
      session.endpoint().path().ifPresent(path -> LOG.debug("Connected over {}", path));
      return use.apply(session);
    } catch (TransportException e) {
      // If the broker went away meanwhile, that is the first cause, and the transport is not
      // blamed.
      throw session.fail(unavailable(Reason.UNREACHABLE, e));
    } catch (RuntimeException e) {
      throw session.fail(Failures.unwrap(e));
    } finally {
      session.leave();
    }
  }

  private Endpoint openEndpoint(BrokerConnection connection) {
    try {
      if (!connection.isPenstock()) {
        throw new TransportUnavailableException(Reason.NOT_OFFERED, "the broker is not Penstock");
      }
      return transport == Transport.RDMA
          ? endpointFor(connection, dialer.settings().rdma())
          : Endpoint.openShm(dialer.settings().shmSocketFolder());
    } catch (RuntimeException e) {
      connection.close();
      throw e instanceof TransportException cause ? unavailable(Reason.UNSUPPORTED, cause) : e;
    }
  }

  /**
   * Asks a broker for its RDMA ports, and opens an endpoint on the port that best reaches one. It
   * blocks, and throws a {@code TransportException} if this host has no port at all.
   */
  public static Endpoint endpointFor(BrokerConnection connection, RdmaSettings settings) {
    RdmaPorts ports = RdmaPorts.find(settings);
    var enquiry = new Connect(Transport.RDMA.toString(), new Opaque(ports.enquiry()));
    try {
      Ports remote = new ControlChannel(connection).ask(enquiry, Ports.class).join();
      return ports.open(remote.advertised().bytes(), connection.localAddress().getAddress());
    } catch (TransportException e) {
      throw unavailable(Reason.UNREACHABLE, e);
    } catch (CompletionException e) {
      throw Failures.unwrap(e);
    }
  }

  private static TransportUnavailableException unavailable(Reason usual, TransportException cause) {
    Reason reason = cause.reason() == TransportException.Reason.LIMIT ? Reason.EXHAUSTED : usual;
    return new TransportUnavailableException(reason, LinkSession.message(cause), cause);
  }
}
