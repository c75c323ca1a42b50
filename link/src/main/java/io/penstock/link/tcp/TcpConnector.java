package io.penstock.link.tcp;

import io.penstock.link.Connector;
import io.penstock.link.ReadLink;
import io.penstock.link.ShareLink;
import io.penstock.link.Transport;
import io.penstock.link.WriteLink;
import io.penstock.link.config.ClientSettings;
import io.penstock.link.network.Dialer;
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

  @Override
  public CompletableFuture<ShareLink> openShareLink(Node broker, ShareLink.Worker worker) {
    return dialer
        .connect(broker)
        .thenApply(connection -> new TcpShareLink(connection, settings, worker));
  }
}
