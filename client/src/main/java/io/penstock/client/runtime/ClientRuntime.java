package io.penstock.client.runtime;

import io.penstock.client.cluster.Metadata;
import io.penstock.client.read.ReadEngine;
import io.penstock.client.write.WriteEngine;
import io.penstock.client.write.WriteSettings;
import io.penstock.link.Connector;
import io.penstock.link.Links;
import io.penstock.link.Transport;
import io.penstock.link.config.ClientSettings;
import io.penstock.link.counts.SocketCounts;
import io.penstock.link.network.Brokers;
import io.penstock.link.network.ConnectionPool;
import io.penstock.link.network.Dialer;
import io.penstock.link.network.Network;
import io.penstock.link.onesided.OneSidedConnector;
import io.penstock.link.tcp.TcpConnector;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What the readers and writers of one client share. */
public final class ClientRuntime implements AutoCloseable {
  private final ClientSettings settings;
  private final Network network;
  private final Brokers brokers;
  private final Metadata metadata;
  private final Links links;

  /** Takes Kafka's client settings and {@code penstock.transport}. Connects only on first use. */
  public ClientRuntime(Map<?, ?> settings) {
    this.settings = new ClientSettings(settings);
    this.network = new Network(this.settings);
    this.brokers = new ConnectionPool(network);
    this.metadata = new Metadata(this.settings, brokers, network.scheduler());
    this.links = new Links(this.settings, connectors(), network.scheduler());
  }

  private List<Connector> connectors() {
    Optional<Transport> named = settings.transport();
    return Arrays.stream(Transport.values())
        .filter(transport -> named.isEmpty() || named.get() == transport)
        .map(this::connector)
        .toList();
  }

  private Connector connector(Transport transport) {
    return transport == Transport.TCP
        ? new TcpConnector(network, settings)
        : new OneSidedConnector(transport, network, settings.readCommitted());
  }

  public ClientSettings settings() {
    return settings;
  }

  public Dialer dialer() {
    return network;
  }

  public SocketCounts sockets() {
    return network.counts();
  }

  public Brokers brokers() {
    return brokers;
  }

  public Metadata metadata() {
    return metadata;
  }

  public Links links() {
    return links;
  }

  public ReadEngine newReadEngine() {
    return new ReadEngine(settings, metadata, brokers, links);
  }

  public WriteEngine newWriteEngine(WriteSettings writeSettings, Runnable wakeup) {
    return new WriteEngine(writeSettings, metadata, brokers, links, wakeup);
  }

  /** Ends every connection. Close the engines first. */
  @Override
  public void close() {
    network.close();
  }
}
