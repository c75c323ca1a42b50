package io.penstock.link.network;

import io.penstock.link.config.ClientSettings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import javax.net.ssl.SSLEngine;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.config.SslConfigs;
import org.apache.kafka.common.security.auth.SslEngineFactory;
import org.jspecify.annotations.Nullable;

/** Makes TLS engines with Kafka's own factory, so every {@code ssl.*} setting means the same. */
final class ClientTls implements AutoCloseable {
  /** The documented default of {@code ssl.engine.factory.class}. */
  private static final String DEFAULT_FACTORY =
      "org.apache.kafka.common.security.ssl.DefaultSslEngineFactory";

  private final SslEngineFactory factory;
  private final String endpointIdentification;

  ClientTls(ClientSettings settings) {
    Map<String, Object> configs = new HashMap<>(settings.originals());
    configs.putAll(settings.values());
    factory = newFactory(settings.getClass(SslConfigs.SSL_ENGINE_FACTORY_CLASS_CONFIG));
    factory.configure(configs);
    endpointIdentification =
        settings.getString(SslConfigs.SSL_ENDPOINT_IDENTIFICATION_ALGORITHM_CONFIG);
  }

  private static SslEngineFactory newFactory(@Nullable Class<?> chosen) {
    try {
      Class<?> type = chosen == null ? Class.forName(DEFAULT_FACTORY) : chosen;
      return type.asSubclass(SslEngineFactory.class).getConstructor().newInstance();
    } catch (ReflectiveOperationException | ClassCastException e) {
      throw new KafkaException("Cannot make the ssl.engine.factory.class: " + e, e);
    }
  }

  SSLEngine newEngine(Node broker) {
    return factory.createClientSslEngine(broker.host(), broker.port(), endpointIdentification);
  }

  @Override
  public void close() {
    try {
      factory.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
