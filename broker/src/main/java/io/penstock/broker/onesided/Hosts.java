package io.penstock.broker.onesided;

import static io.penstock.broker.onesided.OneSidedSettings.RDMA_ON_TLS_LISTENERS;
import static io.penstock.broker.onesided.OneSidedSettings.SHM_SOCKET_DIR;
import static io.penstock.broker.onesided.OneSidedSettings.TRANSPORTS;

import io.penstock.broker.config.Settings;
import io.penstock.broker.network.Connection;
import io.penstock.broker.security.Authorizer;
import io.penstock.protocol.control.ControlRequest.Connect;
import io.penstock.rdma.Fabric;
import io.penstock.rdma.Host;
import io.penstock.rdma.Poller;
import io.penstock.rdma.RdmaPorts;
import io.penstock.rdma.RdmaSettings;
import io.penstock.rdma.TransportException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides whether a connection may use a transport, and opens each host when it is first needed.
 */
final class Hosts {
  private static final Logger LOG = LoggerFactory.getLogger(Hosts.class);

  /** Querying every device is too slow to do for each of a crowd of clients. */
  private static final long PORTS_LIFETIME_NS = TimeUnit.SECONDS.toNanos(1);

  /** The address picks the RDMA device. Shared memory has one host, filed under loopback. */
  record Key(Fabric transport, InetAddress address) {}

  private final Settings settings;
  private final RdmaSettings rdma;
  private final Authorizer authorizer;
  private final Poller poller;
  private final PinnedBudget budget;
  private final Map<Key, Host> hosts = new HashMap<>();
  private @Nullable RdmaPorts ports;
  private long portsFoundNs;

  Hosts(Settings settings, Authorizer authorizer, Poller poller, PinnedBudget budget) {
    this.settings = settings;
    rdma = RdmaSettings.of(key -> OneSidedSettings.text(settings, key));
    this.authorizer = authorizer;
    this.poller = poller;
    this.budget = budget;
  }

  /** Tries the folder out, so that a wrong one stops the start and not the first client. */
  static void checkSocketFolder(Path folder) {
    try (Poller trial = Poller.open()) {
      Host.openShm(folder, trial).close();
    } catch (TransportException e) {
      throw new ConfigException(
          "%s must be a folder that this user may write to: %s"
              .formatted(SHM_SOCKET_DIR, e.getMessage()));
    }
  }

  /** The RDMA ports among which a client may choose. Any thread, and it may block. */
  byte[] advertise(Connection connection) {
    offered(connection, "rdma");
    if (!hasUseForRdma(connection)) {
      throw new TopicAuthorizationException(
          "rdma needs Describe on some topic, some group or the cluster");
    }
    try {
      return ports().advertise(connection.localAddress().getAddress());
    } catch (TransportException e) {
      throw TransportRefusal.notOffered("on the broker, " + e.getMessage());
    }
  }

  /** Which host is to take an offer. Any thread, and on rdma it may block. */
  Key choose(Connection connection, Connect connect) {
    if (offered(connection, connect.transport()) == Fabric.SHM) {
      return new Key(Fabric.SHM, InetAddress.getLoopbackAddress());
    }
    advertise(connection); // Having no port is not the fault of the offer.
    InetAddress listener = connection.localAddress().getAddress();
    InetAddress client = connection.remoteAddress().getAddress();
    return new Key(Fabric.RDMA, ports().admit(connect.offer().bytes(), listener, client));
  }

  /** A login that could be granted nothing learns no addresses, and gets no queue pair. */
  private boolean hasUseForRdma(Connection connection) {
    return authorizer.authorizeCluster(connection, AclOperation.CLUSTER_ACTION)
        || authorizer.authorizeAny(connection, AclOperation.DESCRIBE, ResourceType.TOPIC)
        || authorizer.authorizeAny(connection, AclOperation.DESCRIBE, ResourceType.GROUP)
        || authorizer.authorizeCluster(connection, AclOperation.DESCRIBE);
  }

  private synchronized RdmaPorts ports() {
    if (ports == null || System.nanoTime() - portsFoundNs > PORTS_LIFETIME_NS) {
      ports = RdmaPorts.find(rdma);
      portsFoundNs = System.nanoTime();
    }
    return ports;
  }

  /** A working host, or a {@link TransportRefusal} that says why there is none. */
  Host hostFor(Key key) {
    Host host = hosts.computeIfAbsent(key, this::open);
    host.unavailableReason()
        .ifPresent(
            why -> {
              throw TransportRefusal.notOffered("on the broker, " + why);
            });
    return host;
  }

  void close() {
    hosts.values().forEach(Host::close);
    hosts.clear();
  }

  private Fabric offered(Connection connection, String name) {
    boolean listed = settings.get(TRANSPORTS).stream().anyMatch(t -> t.toString().equals(name));
    if (!listed || name.equals("tcp")) {
      throw TransportRefusal.notOffered(
          "the broker has " + TRANSPORTS + "=" + settings.text(TRANSPORTS));
    }
    if (name.equals("shm")) {
      return Fabric.SHM;
    }
    SecurityProtocol protocol = connection.securityProtocol();
    boolean tls = protocol == SecurityProtocol.SSL || protocol == SecurityProtocol.SASL_SSL;
    if (tls && !settings.get(RDMA_ON_TLS_LISTENERS)) {
      throw TransportRefusal.notOffered(
          "rdma is not encrypted, so a TLS listener needs " + RDMA_ON_TLS_LISTENERS + "=true");
    }
    return Fabric.RDMA;
  }

  private Host open(Key key) {
    String address = key.address().getHostAddress();
    var listener =
        new Host.Listener() {
          @Override
          public void onReset(TransportException cause) {
            LOG.warn("Lost rdma on {}: {}", address, cause.getMessage());
          }

          @Override
          public void onAvailable() {
            LOG.info("Offering rdma on {} again", address);
          }
        };
    try {
      Host host =
          settings
              .get(SHM_SOCKET_DIR)
              .filter(_ -> key.transport() == Fabric.SHM)
              .map(folder -> Host.openShm(folder, poller))
              .orElseGet(() -> Host.open(key.transport(), key.address(), rdma, poller, listener));
      host.device()
          .ifPresent(
              device ->
                  LOG.info("Offering rdma on {} ({}), with a {}", address, device.name(), budget));
      return host;
    } catch (TransportException e) {
      throw TransportRefusal.notOffered("on the broker, " + e.getMessage());
    }
  }
}
