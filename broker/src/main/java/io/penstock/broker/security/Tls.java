package io.penstock.broker.security;

import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.cert.X509Certificate;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedKeyManager;
import javax.net.ssl.X509ExtendedTrustManager;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.SslClientAuth;
import org.apache.kafka.common.config.SslConfigs;
import org.apache.kafka.common.config.types.Password;
import org.apache.kafka.common.security.ssl.DefaultSslEngineFactory;
import org.jspecify.annotations.Nullable;

/** The keys and trusted certificates of one listener, loaded by Kafka's own code. */
final class Tls {
  private final DefaultSslEngineFactory engines = new DefaultSslEngineFactory();
  private final Map<String, Object> configs;

  /**
   * Loads the stores.
   *
   * @throws ConfigException if they cannot be loaded or hold no key
   */
  Tls(String listenerName, ListenerSettings settings, SslClientAuth clientAuth) {
    configs = new HashMap<>(new ConfigDef().withClientSslSupport().parse(settings.tls()));
    configs.put(SecuritySettings.CLIENT_AUTH.name(), clientAuth.toString());
    try {
      engines.configure(configs);
    } catch (KafkaException e) {
      String cause = e.getCause() == null ? "" : " (" + e.getCause() + ")";
      throw new ConfigException(
          "Cannot set up TLS for " + listenerName + ": " + e.getMessage() + cause);
    }
    if (engines.keystore() == null) {
      throw new ConfigException(
          listenerName + " uses TLS but has no key; set ssl.keystore.location or ssl.keystore.key");
    }
    if (clientAuth != SslClientAuth.NONE && engines.truststore() == null) {
      // The JDK's own list would admit anyone who has a public certificate.
      throw new ConfigException(
          listenerName
              + " asks clients for certificates but trusts none; set ssl.truststore.location or"
              + " ssl.truststore.certificates");
    }
  }

  /** Presents this broker's certificate. */
  X509ExtendedKeyManager keyManager() {
    Object password = configs.get(SslConfigs.SSL_KEY_PASSWORD_CONFIG);
    if (password == null) {
      password = configs.get(SslConfigs.SSL_KEYSTORE_PASSWORD_CONFIG);
    }
    try {
      var factory = KeyManagerFactory.getInstance(text(SslConfigs.SSL_KEYMANAGER_ALGORITHM_CONFIG));
      factory.init(
          engines.keystore(),
          password instanceof Password given ? given.value().toCharArray() : null);
      return (X509ExtendedKeyManager) factory.getKeyManagers()[0];
    } catch (GeneralSecurityException e) {
      throw new KafkaException("Cannot use the TLS key: " + e.getMessage(), e);
    }
  }

  /** Checks a peer's certificate. */
  X509ExtendedTrustManager trustManager() {
    try {
      var factory =
          TrustManagerFactory.getInstance(text(SslConfigs.SSL_TRUSTMANAGER_ALGORITHM_CONFIG));
      factory.init(engines.truststore());
      return (X509ExtendedTrustManager) factory.getTrustManagers()[0];
    } catch (GeneralSecurityException e) {
      throw new KafkaException("Cannot use the trusted certificates: " + e.getMessage(), e);
    }
  }

  /** The certificate that this broker presents. */
  X509Certificate ownCertificate() {
    KeyStore keys = engines.keystore();
    try {
      for (String alias : Collections.list(keys.aliases())) {
        if (keys.isKeyEntry(alias) && keys.getCertificate(alias) instanceof X509Certificate own) {
          return own;
        }
      }
    } catch (KeyStoreException e) {
      throw new KafkaException("Cannot use the TLS key: " + e.getMessage(), e);
    }
    throw new ConfigException("The store in ssl.keystore.location holds no private key");
  }

  /** Whether only those who share this broker's key are trusted. */
  boolean trustsOnlyItself() {
    return trusted().equals(Set.of(ownCertificate()));
  }

  /** The certificates in the trust store; none if the JDK's own list is used. */
  Set<X509Certificate> trusted() {
    return trustStore() == null
        ? Set.of()
        : Set.copyOf(List.of(trustManager().getAcceptedIssuers()));
  }

  KeyStore keyStore() {
    return engines.keystore();
  }

  @Nullable KeyStore trustStore() {
    return engines.truststore();
  }

  List<String> protocols() {
    return list(SslConfigs.SSL_ENABLED_PROTOCOLS_CONFIG);
  }

  /** Empty for the default. */
  List<String> cipherSuites() {
    return list(SslConfigs.SSL_CIPHER_SUITES_CONFIG);
  }

  SSLEngine newServerEngine() {
    // The peer's address is only a hint for a client's cache of sessions.
    return engines.createServerSslEngine("", -1);
  }

  SSLEngine newClientEngine(String host, int port, String endpointIdentification) {
    return engines.createClientSslEngine(host, port, endpointIdentification);
  }

  private List<String> list(String key) {
    return configs.get(key) instanceof List<?> items
        ? items.stream().map(String::valueOf).toList()
        : List.of();
  }

  private String text(String key) {
    return String.valueOf(configs.get(key));
  }
}
