package io.penstock.broker.security;

import static java.util.Objects.requireNonNullElse;

import io.penstock.broker.network.Authenticator;
import java.io.IOException;
import java.util.Optional;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSession;
import javax.security.sasl.SaslException;
import javax.security.sasl.SaslServer;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.jspecify.annotations.Nullable;

/** One connection's way through TLS and SASL. A first failure is final. */
final class ConnectionAuthenticator implements Authenticator {
  private final ListenerSecurity security;
  private final ScramUsers scramUsers;
  private @Nullable KafkaPrincipal principal;
  private @Nullable String failure;
  private @Nullable SaslServer exchange;
  private boolean bareTokens;

  ConnectionAuthenticator(ListenerSecurity security, ScramUsers scramUsers) {
    this.security = security;
    this.scramUsers = scramUsers;
    if (security.listener().protocol() == SecurityProtocol.PLAINTEXT) {
      principal = KafkaPrincipal.ANONYMOUS;
    }
  }

  @Override
  public Optional<SSLEngine> newTlsEngine() {
    return security.newTlsEngine();
  }

  @Override
  public void onTlsEstablished(SSLSession session) {
    if (security.listener().usesSasl() || principal != null) {
      return;
    }
    try {
      principal = security.principalOf(session);
    } catch (IOException e) {
      failure = "no rule in ssl.principal.mapping.rules fits its certificate";
    }
  }

  @Override
  public Optional<KafkaPrincipal> principal() {
    return Optional.ofNullable(principal);
  }

  @Override
  public Optional<String> failure() {
    return Optional.ofNullable(failure);
  }

  @Override
  public boolean expectsBareToken() {
    return bareTokens && exchange != null;
  }

  @Override
  public SaslHandshakeResponseData handshake(String mechanism, short version) {
    var response = new SaslHandshakeResponseData().setMechanisms(security.mechanisms());
    if (principal != null || exchange != null) {
      failure = "it began SASL where none was expected; check its security.protocol";
      return response.setErrorCode(Errors.ILLEGAL_SASL_STATE.code());
    }
    if (!security.mechanisms().contains(mechanism)) {
      failure = "it asked for the SASL mechanism " + mechanism + ", which is not enabled";
      return response.setErrorCode(Errors.UNSUPPORTED_SASL_MECHANISM.code());
    }
    exchange = security.newExchange(mechanism, scramUsers);
    bareTokens = version == 0;
    return response;
  }

  @Override
  public SaslAuthenticateResponseData authenticate(byte[] token) {
    SaslServer server = exchange;
    if (server == null) {
      return refuse(Errors.ILLEGAL_SASL_STATE, "SaslAuthenticate must follow a SaslHandshake");
    }
    try {
      byte[] challenge = server.evaluateResponse(token);
      if (server.isComplete()) {
        principal = new KafkaPrincipal(KafkaPrincipal.USER_TYPE, server.getAuthorizationID());
        exchange = null;
      }
      return new SaslAuthenticateResponseData()
          .setErrorMessage(null)
          .setAuthBytes(requireNonNullElse(challenge, new byte[0]));
    } catch (SaslException | AuthenticationException | IllegalArgumentException e) {
      // Kafka's words, which some applications match. They do not say whether the user exists.
      return refuse(
          Errors.SASL_AUTHENTICATION_FAILED,
          server.getMechanismName().equals(PlainUsers.MECHANISM)
              ? "Authentication failed: Invalid username or password"
              : "Authentication failed during authentication due to invalid credentials with SASL"
                  + " mechanism "
                  + server.getMechanismName());
    }
  }

  private SaslAuthenticateResponseData refuse(Errors error, String reason) {
    failure = reason;
    exchange = null;
    return new SaslAuthenticateResponseData().setErrorCode(error.code()).setErrorMessage(reason);
  }
}
