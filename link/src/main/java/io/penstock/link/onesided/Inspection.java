package io.penstock.link.onesided;

import io.penstock.link.Transport;
import io.penstock.link.network.BrokerConnection;
import io.penstock.link.network.Dialer;
import io.penstock.link.network.Failures;
import io.penstock.protocol.control.ControlReply.Connected;
import io.penstock.protocol.control.ControlReply.Facts;
import io.penstock.protocol.control.ControlRequest.Connect;
import io.penstock.protocol.control.ControlRequest.Inspect;
import io.penstock.protocol.control.Opaque;
import io.penstock.protocol.control.PathEnd;
import io.penstock.rdma.Device;
import io.penstock.rdma.Endpoint;
import io.penstock.rdma.RdmaPath;
import io.penstock.rdma.RdmaPort;
import io.penstock.rdma.RdmaSettings;
import io.penstock.rdma.TransportException;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.jspecify.annotations.Nullable;

/** Connects to a broker on rdma as a client would, and keeps what each step showed. */
public final class Inspection {
  /** The steps, in order. */
  public enum Step {
    /** Asking for the broker's ports, and choosing a pair. */
    CHOICE,
    /** The broker checks the offer, and brings up its queue pair. */
    SESSION,
    /** Small and full-size packets go each way, and an atomic is tried. */
    PROBE
  }

  /** The step that failed, and why. */
  public record Failure(Step step, RuntimeException cause) {}

  private final BrokerConnection connection;
  private final ControlChannel control;
  private Step step = Step.CHOICE;
  private @Nullable PathEnd here;
  private @Nullable Facts facts;
  private @Nullable KafkaException factsRefusal;
  private @Nullable Failure failure;
  private boolean atomics;

  private Inspection(BrokerConnection connection) {
    this.connection = connection;
    control = new ControlChannel(connection);
  }

  /** Blocks, and leaves nothing open. Throws only if there is no connection to the broker. */
  public static Inspection of(Dialer dialer, Node broker) {
    try (BrokerConnection connection = dialer.connect(broker).join()) {
      var inspection = new Inspection(connection);
      inspection.run(dialer.settings().rdma());
      return inspection;
    } catch (CompletionException e) {
      throw Failures.unwrap(e);
    }
  }

  /** A path as it is sent and shown. */
  public static PathEnd describe(RdmaPath path) {
    RdmaPort port = path.port();
    Device device = port.device();
    return new PathEnd(
        device.name(),
        device.port(),
        device.software(),
        port.gidType() == RdmaPort.GidType.INFINIBAND,
        device.gidIndex(),
        port.gid(),
        port.address().getHostAddress(),
        port.link().orElse(""),
        path.why(),
        path.route().map(Inspection::describe).orElse(""),
        path.mtuBytes(),
        path.mtuLimit(),
        path.trafficClass(),
        path.serviceLevel(),
        path.partitionKey(),
        path.ackTimeoutMs(),
        path.retries());
  }

  private static String describe(RdmaPath.Route route) {
    String via = route.gateway().map(gateway -> " via " + gateway.getHostAddress()).orElse("");
    return "by " + route.link() + via + ", IP MTU " + route.mtuBytes();
  }

  /** Empty if no port was chosen. */
  public Optional<PathEnd> here() {
    return Optional.ofNullable(here);
  }

  /** Empty if there was no session, or the broker did not say. */
  public Optional<PathEnd> there() {
    return facts().flatMap(known -> known.path().stream().findFirst());
  }

  public Optional<Facts> facts() {
    return Optional.ofNullable(facts);
  }

  /** Why there are no {@link #facts}, if the broker is Penstock. */
  public Optional<KafkaException> factsRefusal() {
    return Optional.ofNullable(factsRefusal);
  }

  public Optional<Failure> failure() {
    return Optional.ofNullable(failure);
  }

  /** Whether an atomic gave the right result. */
  public boolean atomics() {
    return atomics;
  }

  private void run(RdmaSettings settings) {
    try (Endpoint endpoint = OneSidedConnector.endpointFor(connection, settings)) {
      try {
        connect(endpoint);
      } finally {
        here = endpoint.path().map(Inspection::describe).orElse(null);
      }
    } catch (KafkaException | TransportException e) {
      failure = new Failure(step, e);
    } catch (CompletionException e) {
      failure = new Failure(step, Failures.unwrap(e));
    }
    if (step != Step.PROBE && connection.isPenstock()) {
      askForFacts();
    }
  }

  private void connect(Endpoint endpoint) {
    step = Step.SESSION;
    var connect = new Connect(Transport.RDMA.toString(), new Opaque(endpoint.offer()));
    Connected connected = control.ask(connect, Connected.class).join();
    control.startHeartbeats(connected.heartbeatTimeoutMs());
    // Before the probe, whose failure may end the session.
    askForFacts();
    step = Step.PROBE;
    endpoint.connect(connected.answer().bytes());
    atomics = endpoint.supportsAtomics();
  }

  private void askForFacts() {
    try {
      facts = control.ask(new Inspect(), Facts.class).join();
    } catch (CompletionException e) {
      factsRefusal = Failures.unwrap(e);
    }
  }
}
