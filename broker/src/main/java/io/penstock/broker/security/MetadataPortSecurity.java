package io.penstock.broker.security;

import static java.util.Objects.requireNonNull;

import io.penstock.broker.config.Settings;
import io.penstock.broker.network.Listener;
import io.penstock.broker.network.Listeners;
import io.penstock.broker.network.NetworkSettings;
import io.penstock.broker.raft.QuorumTls;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import javax.net.ssl.SSLSession;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.SslClientAuth;
import org.apache.kafka.common.resource.Resource;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.apache.kafka.common.security.ssl.SslPrincipalMapper;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What the metadata port demands of its peers. Whoever it admits can change topics, users and ACLs,
 * so it may be no weaker than any client listener.
 */
final class MetadataPortSecurity {
  private static final Logger LOG = LoggerFactory.getLogger(MetadataPortSecurity.class);
  private static final String DEFAULT_NAME = "CONTROLLER";

  private record Open(CurrentTls stores, PortKeys keys, PortTrust trust) {}

  private final Settings settings;
  private final List<Listener> listeners;
  private final String name;
  private final ListenerSettings own;
  private final Set<String> superUsers;
  private volatile @Nullable AclAuthorizer acls;
  private @Nullable Open open;
  private volatile boolean trustSuffices = true;
  private volatile String lastRefused = "";

  MetadataPortSecurity(Settings settings, Listeners listeners) {
    this.settings = settings;
    this.listeners = listeners.all();
    this.name = names(settings).getFirst();
    this.own = new ListenerSettings(name, settings);
    this.superUsers = settings.get(SecuritySettings.SUPER_USERS);
  }

  /** The listener names that stand for this port. The first gives its settings. */
  static List<String> names(Settings settings) {
    List<String> given = settings.get(NetworkSettings.CONTROLLER_LISTENER_NAMES);
    return given.isEmpty() ? List.of(DEFAULT_NAME) : given;
  }

  /** Admits those with ClusterAction too. The ACLs arrive through this port, so they come late. */
  void heed(AclAuthorizer authorizer) {
    acls = authorizer;
  }

  /**
   * The port's mutual TLS; empty for plain text.
   *
   * @throws ConfigException if the port would be weaker than a client listener
   */
  Optional<QuorumTls> tls() {
    return switch (protocolOf(name)) {
      case SSL -> Optional.of(mutualTls());
      case PLAINTEXT -> {
        refusePlainTextIfSecured();
        yield Optional.empty();
      }
      case SASL_PLAINTEXT, SASL_SSL -> throw needsTls("The metadata port has no SASL");
    };
  }

  private SecurityProtocol protocolOf(String listenerName) {
    return Listeners.findProtocol(listenerName, settings).orElse(SecurityProtocol.PLAINTEXT);
  }

  private void refusePlainTextIfSecured() {
    String exposed = "The metadata port would let anyone change the cluster, though ";
    for (Listener listener : listeners) {
      if (listener.protocol() != SecurityProtocol.PLAINTEXT) {
        throw needsTls(exposed + "listener " + listener.name() + " uses " + listener.protocol());
      }
    }
    for (String other : names(settings)) {
      if (protocolOf(other) != SecurityProtocol.PLAINTEXT) {
        throw needsTls(exposed + "controller listener " + other + " uses " + protocolOf(other));
      }
    }
    if (settings.get(SecuritySettings.ACLS_ENABLED)
        && !superUsers.contains(KafkaPrincipal.ANONYMOUS.toString())) {
      throw needsTls(exposed + "ACLs are on");
    }
  }

  private ConfigException needsTls(String problem) {
    return new ConfigException(
        """
        %1$s. Give it mutual TLS, on all brokers at once: put %2$s:SSL in %3$s, this broker's key \
        in %4$sssl.keystore.location, and the brokers' certificates or their CA in \
        %4$sssl.truststore.location. With ACLs, add each certificate's principal to %5$s"""
            .formatted(
                problem,
                name,
                NetworkSettings.PROTOCOL_MAP,
                own.prefix(),
                SecuritySettings.SUPER_USERS));
  }

  private QuorumTls mutualTls() {
    var stores = new CurrentTls("The metadata port", name, SslClientAuth.REQUIRED, settings);
    Tls tls = stores.get();
    trustSuffices = checkAdmission(tls, settings);
    var open = new Open(stores, new PortKeys(tls.keyManager()), new PortTrust(tls.trustManager()));
    this.open = open;
    var rules = own.get(SecuritySettings.PRINCIPAL_RULES);
    return new QuorumTls(
        open.keys(),
        open.trust(),
        tls.protocols(),
        tls.cipherSuites(),
        (session, address) -> trustSuffices || isBroker(rules, session, address));
  }

  String name() {
    return name;
  }

  /** The port's stores, once {@link #tls} has found that it has some. */
  CurrentTls stores() {
    return requireNonNull(open).stores();
  }

  /**
   * What the port must do when a listener, or the port itself, changes its stores.
   *
   * @throws ConfigException if it could then not tell brokers from others
   */
  Runnable prepare(String listenerName, Tls next, Settings changed) {
    Open port = requireNonNull(open);
    if (!listenerName.equals(name)) {
      boolean suffices = checkAdmission(port.stores().get(), changed);
      return () -> trustSuffices = suffices;
    }
    boolean suffices = checkAdmission(next, changed);
    var keys = next.keyManager();
    var trust = next.trustManager();
    return () -> {
      // First, or a certificate that is newly trusted would pass for a broker's in between.
      trustSuffices = suffices;
      port.trust().use(trust);
      port.keys().use(keys);
    };
  }

  /**
   * Whether a trusted certificate is enough. Once it was not, it never is again: connections that a
   * wider trust store let in may still be open.
   */
  private boolean checkAdmission(Tls tls, Settings inForce) {
    boolean suffices =
        trustSuffices && (tls.trustsOnlyItself() || !clientsNeedMoreThanTrust(inForce));
    if (!suffices) {
      requireSuperUser(tls.ownCertificate().getSubjectX500Principal().getName());
    }
    return suffices;
  }

  /** Whether someone whom this port's trust store accepts could be turned away as a client. */
  private boolean clientsNeedMoreThanTrust(Settings inForce) {
    if (settings.get(SecuritySettings.ACLS_ENABLED)) {
      return true;
    }
    return !own.hasOwnTrust()
        && listeners.stream()
            .anyMatch(
                each ->
                    each.usesSasl() || new ListenerSettings(each.name(), inForce).hasOwnTrust());
  }

  private void requireSuperUser(String subject) {
    String principal;
    try {
      principal = principalOf(own.get(SecuritySettings.PRINCIPAL_RULES), subject);
    } catch (IOException e) {
      throw new ConfigException(
          "No rule in %s fits this broker's own certificate, %s; add one"
              .formatted(SecuritySettings.PRINCIPAL_RULES, subject));
    }
    if (!superUsers.contains(principal)) {
      throw new ConfigException(
          """
          The metadata port must tell brokers from others whose certificates it trusts. Add %s, \
          and the principal of every other broker's certificate, to %s"""
              .formatted(principal, SecuritySettings.SUPER_USERS));
    }
  }

  private boolean isBroker(SslPrincipalMapper rules, SSLSession session, InetAddress address) {
    String principal;
    try {
      principal = principalOf(rules, session.getPeerPrincipal().getName());
    } catch (IOException e) {
      return refuse("a certificate that no mapping rule fits", address);
    }
    AclAuthorizer authorizer = acls;
    return superUsers.contains(principal)
        || (authorizer != null
            && authorizer.authorize(
                principal,
                address.getHostAddress(),
                AclOperation.CLUSTER_ACTION,
                ResourceType.CLUSTER,
                Resource.CLUSTER_NAME))
        || refuse(principal, address);
  }

  /** A refused broker tries again many times a second, so a repeat is not logged. */
  private boolean refuse(String who, InetAddress address) {
    if (!who.equals(lastRefused)) {
      lastRefused = who;
      LOG.warn(
          "The metadata port refused {} from {}; if that is a broker, add it to {}",
          AclAuthorizer.printable(who),
          address.getHostAddress(),
          SecuritySettings.SUPER_USERS);
    }
    return false;
  }

  private static String principalOf(SslPrincipalMapper rules, String subject) throws IOException {
    return new KafkaPrincipal(KafkaPrincipal.USER_TYPE, rules.getName(subject)).toString();
  }
}
