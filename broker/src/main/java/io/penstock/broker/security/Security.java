package io.penstock.broker.security;

import static java.util.Objects.requireNonNull;

import io.penstock.broker.config.Settings;
import io.penstock.broker.metadata.AccessAdmin;
import io.penstock.broker.metadata.ClusterSettings;
import io.penstock.broker.network.Authenticator;
import io.penstock.broker.network.Listener;
import io.penstock.broker.network.Listeners;
import io.penstock.broker.raft.QuorumTls;
import io.penstock.link.config.ClientSettings;
import io.penstock.link.network.TokenLogin;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.SslConfigs;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A broker's TLS, SASL and ACLs. It is made first, so that a bad keystore stops nothing else. */
public final class Security implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Security.class);

  private final Settings settings;
  private final Listener interBroker;
  private final MetadataPortSecurity metadataPort;
  private final Optional<QuorumTls> quorumTls;
  private final Certificates certificates;
  private final Map<String, ListenerSecurity> listeners = new HashMap<>();
  private @Nullable TokenLogin followerToken;

  /**
   * Loads the keys and users of every listener.
   *
   * @throws ConfigException if some are missing or unusable, or the metadata port would be weaker
   *     than a listener
   */
  public Security(Settings settings, Listeners all) {
    this.settings = settings;
    this.interBroker = all.interBroker();
    for (Listener listener : all.all()) {
      listeners.put(listener.name(), new ListenerSecurity(listener, settings));
    }
    Set<String> names = new TreeSet<>(listeners.keySet());
    names.addAll(MetadataPortSecurity.names(settings));
    ListenerSettings.refuseOtherPrefixes(names, settings);
    metadataPort = new MetadataPortSecurity(settings, all);
    // A broker that stands alone opens no metadata port.
    quorumTls =
        settings.get(ClusterSettings.VOTERS).isEmpty() ? Optional.empty() : metadataPort.tls();
    certificates = gatherCertificates();
    if (settings.get(SecuritySettings.FIRST_USER).isEmpty()
        != settings.get(SecuritySettings.FIRST_PASSWORD).isEmpty()) {
      throw new ConfigException(
          "Set both %s and %s, or neither"
              .formatted(SecuritySettings.FIRST_USER, SecuritySettings.FIRST_PASSWORD));
    }
    // Last, so that a refused setting leaves no thread behind.
    listeners.values().forEach(listener -> listener.tokens().ifPresent(Tokens::start));
  }

  /** The authorizer of the listeners, which from now on serves the metadata port too. */
  public Authorizer authorizer(AccessAdmin metadata) {
    if (!settings.get(SecuritySettings.ACLS_ENABLED)) {
      return Authorizer.ALLOW_ALL;
    }
    var authorizer = new AclAuthorizer(settings, metadata::image);
    metadataPort.heed(authorizer);
    return authorizer;
  }

  public Authenticator.Factory authenticators(AccessAdmin metadata) {
    ScramUsers users = new ScramUsers(metadata);
    return listener ->
        new ConnectionAuthenticator(requireNonNull(listeners.get(listener.name())), users);
  }

  /** Stores the first SCRAM user, if one is set and the cluster has none. Waits for the quorum. */
  public void createFirstUser(AccessAdmin metadata) {
    String user = settings.get(SecuritySettings.FIRST_USER);
    if (!user.isEmpty() && metadata.image().credentials().isEmpty()) {
      new ScramUsers(metadata).create(user, settings.get(SecuritySettings.FIRST_PASSWORD)).join();
      LOG.info("Created the first SCRAM user, {}", user);
    }
  }

  /**
   * The Kafka client settings with which this broker connects to others.
   *
   * @throws ConfigException if the inter-broker listener uses SASL and there is no login for it
   */
  public Map<String, Object> followerSettings() {
    var own = new ListenerSettings(interBroker.name(), settings);
    Map<String, Object> client = new HashMap<>(interBroker.usesTls() ? own.tls() : Map.of());
    requireNonNull(listeners.get(interBroker.name()))
        .tls()
        .ifPresent(
            stores -> {
              client.put(SslConfigs.SSL_ENGINE_FACTORY_CLASS_CONFIG, PeerEngines.class);
              client.put(PeerEngines.SOURCE, stores);
            });
    client.put(AdminClientConfig.SECURITY_PROTOCOL_CONFIG, interBroker.protocol().name);
    if (interBroker.usesSasl()) {
      String mechanism =
          settings
              .get(SecuritySettings.INTER_BROKER_MECHANISM)
              .orElseGet(() -> own.get(SecuritySettings.MECHANISMS).getFirst());
      client.putAll(FollowerLogin.settings(own, mechanism));
      if (mechanism.equals(TokenLogin.MECHANISM)) {
        holdToken(client);
      }
    }
    return client;
  }

  /** Mutual TLS for the metadata port, if its listener's protocol is SSL. */
  public Optional<QuorumTls> quorumTls() {
    return quorumTls;
  }

  /** The way to change keys and trusted certificates while the broker runs. */
  public Certificates certificates() {
    return certificates;
  }

  private Certificates gatherCertificates() {
    Map<String, CurrentTls> stores = new HashMap<>();
    listeners.forEach((name, each) -> each.tls().ifPresent(tls -> stores.put(name, tls)));
    if (quorumTls.isEmpty()) {
      // With TLS on any listener the port has it too, so this broker has no TLS or stands alone.
      return new Certificates(settings, stores, Set.of(), null);
    }
    stores.put(metadataPort.name(), metadataPort.stores());
    var betweenBrokers = Set.copyOf(List.of(interBroker.name(), metadataPort.name()));
    return new Certificates(settings, stores, betweenBrokers, metadataPort);
  }

  /**
   * Gets the followers' token now, and keeps it fresh. Their clients then share it, so no thread
   * that makes one waits for the provider.
   */
  private void holdToken(Map<String, Object> client) {
    Map<String, Object> values = new HashMap<>(client);
    values.put(AdminClientConfig.BOOTSTRAP_SERVERS_CONFIG, "unused.invalid:0");
    if (followerToken == null) {
      followerToken = new TokenLogin(new ClientSettings(values));
    }
  }

  /** Stops reading keys and refreshing tokens. */
  @Override
  public void close() {
    listeners.values().forEach(listener -> listener.tokens().ifPresent(Tokens::close));
    if (followerToken != null) {
      followerToken.close();
    }
  }
}
