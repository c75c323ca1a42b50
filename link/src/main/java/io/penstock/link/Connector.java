package io.penstock.link;

import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.Node;

/**
 * Opens links on one transport. Any thread may call it, the network thread included, and no call
 * waits. Each future ends within a bounded time. It fails with {@link
 * TransportUnavailableException} if the broker answers but this transport cannot be used, and with
 * a {@code RetriableException} if the broker cannot be reached.
 */
public interface Connector {
  Transport transport();

  CompletableFuture<ReadLink> openReadLink(Node broker);

  CompletableFuture<WriteLink> openWriteLink(Node broker);

  CompletableFuture<ShareLink> openShareLink(Node broker, ShareLink.Worker worker);
}
