package io.penstock.broker.follower;

import io.penstock.link.Connector;
import io.penstock.link.Links;
import io.penstock.link.Transport;
import io.penstock.link.config.ClientSettings;
import io.penstock.link.network.Brokers;
import io.penstock.link.network.ConnectionPool;
import io.penstock.link.network.Network;
import io.penstock.link.onesided.OneSidedConnector;
import io.penstock.link.tcp.TcpConnector;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.Node;

/** This broker as a client of the others. */
record Peers(Network network, Links links, Brokers brokers) implements AutoCloseable {
  /** A leader that is silent for this long is frozen or cut off, and worth dialling again. */
  private static final int REQUEST_TIMEOUT_MS = 5000;

  /** Connects only on first use. With no transport named, Kafka's protocol is what is left. */
  static Peers open(
      int brokerId, Node anyPeer, Map<String, ?> security, List<Transport> transports) {
    Map<String, Object> values = new HashMap<>(security);
    values.put("bootstrap.servers", anyPeer.host() + ":" + anyPeer.port());
    values.put("client.id", "broker-" + brokerId + "-follower");
    values.put("request.timeout.ms", REQUEST_TIMEOUT_MS);
    values.put("socket.connection.setup.timeout.ms", REQUEST_TIMEOUT_MS);
    values.put("fetch.max.bytes", 10 << 20);
    ClientSettings settings = new ClientSettings(values);
    Network network = new Network(settings);
    List<Connector> connectors =
        (transports.isEmpty() ? List.of(Transport.TCP) : transports)
            .stream()
                .distinct()
                .sorted()
                .<Connector>map(
                    transport ->
                        transport == Transport.TCP
                            ? new TcpConnector(network, settings)
                            : new OneSidedConnector(transport, network))
                .toList();
    return new Peers(
        network, new Links(settings, connectors, network.scheduler()), new ConnectionPool(network));
  }

  @Override
  public void close() {
    network.close();
  }
}
