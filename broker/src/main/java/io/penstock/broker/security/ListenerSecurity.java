package io.penstock.broker.security;

import io.penstock.broker.config.Settings;
import io.penstock.broker.network.Listener;
import io.penstock.link.network.TokenLogin;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;
import javax.security.sasl.SaslServer;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.SslClientAuth;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.apache.kafka.common.security.ssl.SslPrincipalMapper;
import org.jspecify.annotations.Nullable;

/** What one listener demands of its clients. */
final class ListenerSecurity {
  private final Listener listener;
  private final @Nullable CurrentTls tls;
  private final SslPrincipalMapper principalRules;
  private final List<String> mechanisms;
  private final Map<String, Long> maxLoginMs = new HashMap<>();
  private final @Nullable PlainUsers plainUsers;
  private final @Nullable Tokens tokens;

  ListenerSecurity(Listener listener, Settings brokerSettings) {
    var settings = new ListenerSettings(listener.name(), brokerSettings);
    boolean asksForCertificate =
        !listener.usesSasl() || settings.hasOwn(SecuritySettings.CLIENT_AUTH);
    SslClientAuth clientAuth =
        asksForCertificate ? settings.get(SecuritySettings.CLIENT_AUTH) : SslClientAuth.NONE;
    this.listener = listener;
    this.tls =
        listener.usesTls()
            ? new CurrentTls(
                "Listener " + listener.name(), listener.name(), clientAuth, brokerSettings)
            : null;
    this.principalRules = settings.get(SecuritySettings.PRINCIPAL_RULES);
    this.mechanisms = listener.usesSasl() ? settings.get(SecuritySettings.MECHANISMS) : List.of();
    if (listener.usesSasl() && mechanisms.isEmpty()) {
      throw new ConfigException(
          "Listener " + listener.name() + " uses SASL, but sasl.enabled.mechanisms is empty");
    }
    this.plainUsers =
        mechanisms.contains(PlainUsers.MECHANISM)
            ? new PlainUsers(settings.jaasEntries(PlainUsers.MECHANISM))
            : null;
    this.tokens =
        mechanisms.contains(TokenLogin.MECHANISM)
            ? new Tokens(settings.of(TokenLogin.MECHANISM))
            : null;
    for (String mechanism : mechanisms) {
      maxLoginMs.put(mechanism, settings.of(mechanism).get(SecuritySettings.MAX_REAUTH_MS));
    }
  }

  Listener listener() {
    return listener;
  }

  List<String> mechanisms() {
    return mechanisms;
  }

  /** How long a login by one of {@link #mechanisms} may hold, or 0 for no limit. */
  long maxLoginMs(String mechanism) {
    return maxLoginMs.getOrDefault(mechanism, 0L);
  }

  Optional<Tokens> tokens() {
    return Optional.ofNullable(tokens);
  }

  Optional<CurrentTls> tls() {
    return Optional.ofNullable(tls);
  }

  Optional<SSLEngine> newTlsEngine() {
    return tls().map(current -> current.get().newServerEngine());
  }

  /** The server's side of an exchange in one of {@link #mechanisms}. */
  SaslServer newExchange(String mechanism, ScramUsers scramUsers) {
    if (tokens != null && mechanism.equals(TokenLogin.MECHANISM)) {
      return new TokenExchange(tokens);
    }
    return plainUsers != null && mechanism.equals(PlainUsers.MECHANISM)
        ? plainUsers.newExchange()
        : scramUsers.newExchange(ScramMechanism.fromMechanismName(mechanism));
  }

  /**
   * The user that a TLS session's certificate names, or the anonymous one if it has none.
   *
   * @throws IOException if no mapping rule fits the certificate
   */
  KafkaPrincipal principalOf(SSLSession session) throws IOException {
    try {
      String name = principalRules.getName(session.getPeerPrincipal().getName());
      return new KafkaPrincipal(KafkaPrincipal.USER_TYPE, name);
    } catch (SSLPeerUnverifiedException e) {
      return KafkaPrincipal.ANONYMOUS;
    }
  }
}
