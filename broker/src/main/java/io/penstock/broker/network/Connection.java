package io.penstock.broker.network;

import java.net.InetSocketAddress;
import java.util.OptionalLong;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.apache.kafka.common.security.auth.SecurityProtocol;

/** One client's TCP connection, as handlers see it. Safe on any thread. */
public interface Connection {
  /** A number that no other connection to this broker process has had. */
  long id();

  /** Who authenticated; {@link KafkaPrincipal#ANONYMOUS} on a listener that does not ask. */
  KafkaPrincipal principal();

  /** When its login expires, by {@link System#nanoTime}, if ever. Logging in again moves it. */
  default OptionalLong loginEndNs() {
    return OptionalLong.empty();
  }

  /** The name of the listener that accepted this connection, in upper case. */
  String listenerName();

  SecurityProtocol securityProtocol();

  InetSocketAddress localAddress();

  InetSocketAddress remoteAddress();

  /** The event loop that calls this connection's handlers. Tasks must not block it. */
  ScheduledExecutorService eventLoop();

  boolean isOpen();

  /** Whether replies are piling up, because the client takes them too slowly. */
  default boolean isBackedUp() {
    return false;
  }

  /** Runs the listener once, on the event loop, when the connection closes; at once if it has. */
  void onClose(Runnable listener);

  /** Closes the connection and logs the reason. Replies not yet sent are dropped. */
  void close(String reason);

  /** Closes for a reason that no operator needs to hear. */
  void closeQuietly();
}
