package io.penstock.client.tcp;

import io.penstock.client.Transport;
import io.penstock.client.config.ClientSettings;
import io.penstock.client.link.Connector;
import io.penstock.client.link.ReadLink;
import io.penstock.client.link.WriteLink;
import io.penstock.client.network.Dialer;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.Node;

/**
 * Opens links that each have a connection of their own, so that a long poll delays nothing else.
 */
public final class TcpConnector implements Connector {
  private final Dialer dialer;
  private final ClientSettings settings;

  public TcpConnector(Dialer dialer, ClientSettings settings) {
    this.dialer = dialer;
    this.settings = settings;
  }

  @Override
  public Transport transport() {
    return Transport.TCP;
  }

  @Override
  public CompletableFuture<ReadLink> openReadLink(Node broker) {
    return dialer.connect(broker).thenApply(connection -> new TcpReadLink(connection, settings));
  }

  @Override
  public CompletableFuture<WriteLink> openWriteLink(Node broker) {
    return dialer.connect(broker).thenApply(connection -> new TcpWriteLink(connection, settings));
  }
}
