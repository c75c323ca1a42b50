package io.penstock.broker.onesided;

import static io.penstock.broker.onesided.OneSidedSettings.RDMA_ON_TLS_LISTENERS;
import static io.penstock.broker.onesided.OneSidedSettings.TRANSPORTS;

import io.penstock.broker.config.Settings;
import io.penstock.broker.network.Connection;
import io.penstock.rdma.Fabric;
import io.penstock.rdma.Host;
import io.penstock.rdma.Poller;
import io.penstock.rdma.TransportException;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides whether a connection may use a transport, and opens each host when it is first needed.
 */
final class Hosts {
  private static final Logger LOG = LoggerFactory.getLogger(Hosts.class);

  /** The address picks the RDMA device. Shared memory has one host, filed under loopback. */
  private record Key(Fabric transport, InetAddress address) {}

  private final Settings settings;
  private final Poller poller;
  private final PinnedBudget budget;
  private final Map<Key, Host> hosts = new HashMap<>();

  Hosts(Settings settings, Poller poller, PinnedBudget budget) {
    this.settings = settings;
    this.poller = poller;
    this.budget = budget;
  }

  /** A working host, or a {@link TransportRefusal} that says why there is none. */
  Host hostFor(Connection connection, String transportName) {
    Fabric transport = offered(connection, transportName);
    InetAddress address =
        transport == Fabric.RDMA
            ? connection.localAddress().getAddress()
            : InetAddress.getLoopbackAddress();
    Host host = hosts.computeIfAbsent(new Key(transport, address), this::open);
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
      Host host = Host.open(key.transport(), key.address(), poller, listener);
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
