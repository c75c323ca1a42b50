package io.penstock.broker.security;

import static java.util.Objects.requireNonNull;

import java.security.KeyStore;
import java.util.Map;
import java.util.Set;
import javax.net.ssl.SSLEngine;
import org.apache.kafka.common.security.auth.SslEngineFactory;
import org.jspecify.annotations.Nullable;

/**
 * The {@code ssl.engine.factory.class} of a broker's connections to others. Each takes the stores
 * that the inter-broker listener has at that moment. Public only so that clients can make one.
 */
public final class PeerEngines implements SslEngineFactory {
  /** The client setting that carries the listener's {@link CurrentTls}. */
  static final String SOURCE = "penstock.peer.tls";

  private @Nullable CurrentTls source;

  @Override
  public void configure(Map<String, ?> configs) {
    source = (CurrentTls) configs.get(SOURCE);
  }

  @Override
  public SSLEngine createClientSslEngine(String host, int port, String endpointIdentification) {
    return tls().newClientEngine(host, port, endpointIdentification);
  }

  @Override
  public SSLEngine createServerSslEngine(String host, int port) {
    return tls().newServerEngine();
  }

  @Override
  public boolean shouldBeRebuilt(Map<String, Object> configs) {
    return false;
  }

  @Override
  public Set<String> reconfigurableConfigs() {
    return Set.of();
  }

  @Override
  public KeyStore keystore() {
    return tls().keyStore();
  }

  @Override
  public @Nullable KeyStore truststore() {
    return tls().trustStore();
  }

  @Override
  public void close() {}

  private Tls tls() {
    return requireNonNull(source).get();
  }
}
