package io.penstock.link.network;

import io.penstock.link.config.ClientSettings;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.kafka.common.Node;

/** Opens connections. Safe for any thread. */
public interface Dialer {
  /**
   * Connects and authenticates within a bounded time. Fails with a {@code RetriableException} if
   * the broker cannot be reached, and with an {@code AuthenticationException} if it refuses.
   */
  CompletableFuture<BrokerConnection> connect(Node broker);

  /** The settings of the client whose connections these are. */
  ClientSettings settings();

  /** The network thread. Tasks must not block. */
  ScheduledExecutorService scheduler();
}
