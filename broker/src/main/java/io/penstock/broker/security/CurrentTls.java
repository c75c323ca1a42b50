package io.penstock.broker.security;

import io.penstock.broker.config.Settings;
import org.apache.kafka.common.config.SslClientAuth;

/** The stores that one listener uses for its next connection. */
final class CurrentTls {
  private final String label;
  private final String listenerName;
  private final SslClientAuth clientAuth;
  private volatile Tls tls;

  CurrentTls(String label, String listenerName, SslClientAuth clientAuth, Settings settings) {
    this.label = label;
    this.listenerName = listenerName;
    this.clientAuth = clientAuth;
    this.tls = load(settings);
  }

  Tls get() {
    return tls;
  }

  /** Reads the stores that the settings name, without using them. */
  Tls load(Settings settings) {
    return new Tls(label, new ListenerSettings(listenerName, settings), clientAuth);
  }

  void set(Tls next) {
    tls = next;
  }
}
