package io.penstock.broker.security;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.broker.network.Authenticator;
import java.io.IOException;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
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

/**
 * One connection's way through TLS and SASL. A first failure is final. A login that expires can be
 * renewed (KIP-368), by the same user and mechanism; until then the old one stands.
 */
final class ConnectionAuthenticator implements Authenticator {
  /** Ten years. Far more would overflow a count of nanoseconds, here and in clients. */
  private static final long MAX_LIFETIME_MS = DAYS.toMillis(3650);

  private final ListenerSecurity security;
  private final ScramUsers scramUsers;
  private @Nullable KafkaPrincipal principal;
  private @Nullable String failure;
  private @Nullable SaslServer exchange;
  private String chosenMechanism = "";
  private OptionalLong loginEndNs = OptionalLong.empty();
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
  public OptionalLong loginEndNs() {
    return loginEndNs;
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
    // As in Kafka, only a login that expires can be renewed, and never with bare tokens.
    boolean renews = loginEndNs.isPresent() && version > 0;
    if ((principal != null && !renews) || exchange != null) {
      failure = "it began SASL where none was expected; check its security.protocol";
      return response.setErrorCode(Errors.ILLEGAL_SASL_STATE.code());
    }
    if (!security.mechanisms().contains(mechanism)) {
      failure = "it asked for the SASL mechanism " + mechanism + ", which is not enabled";
      return response.setErrorCode(Errors.UNSUPPORTED_SASL_MECHANISM.code());
    }
    if (renews && !mechanism.equals(chosenMechanism)) {
      failure = "it logged in by " + chosenMechanism + ", and cannot renew that by " + mechanism;
      return response.setErrorCode(Errors.UNSUPPORTED_SASL_MECHANISM.code());
    }
    chosenMechanism = mechanism;
    exchange = security.newExchange(mechanism, scramUsers);
    bareTokens = version == 0;
    return response;
  }

  @Override
  public CompletableFuture<?> prepareFor(byte[] token) {
    return exchange instanceof TokenExchange oauth
        ? oauth.prepareFor(token)
        : CompletableFuture.completedFuture(true);
  }

  @Override
  public SaslAuthenticateResponseData authenticate(byte[] token) {
    SaslServer server = exchange;
    if (server == null) {
      return refuse(Errors.ILLEGAL_SASL_STATE, "SaslAuthenticate must follow a SaslHandshake");
    }
    try {
      var response =
          new SaslAuthenticateResponseData()
              .setErrorMessage(null)
              .setAuthBytes(requireNonNullElse(server.evaluateResponse(token), new byte[0]));
      return server.isComplete() ? admit(server, response) : response;
    } catch (SaslException | AuthenticationException | IllegalArgumentException e) {
      if (server instanceof TokenExchange) {
        return refuse(Errors.SASL_AUTHENTICATION_FAILED, String.valueOf(e.getMessage()))
            .setErrorMessage(TokenExchange.REFUSAL);
      }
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

  private SaslAuthenticateResponseData admit(
      SaslServer completed, SaslAuthenticateResponseData response) {
    var user = new KafkaPrincipal(KafkaPrincipal.USER_TYPE, completed.getAuthorizationID());
    if (principal != null && !principal.equals(user)) {
      return refuse(
          Errors.SASL_AUTHENTICATION_FAILED,
          "Cannot change principals during re-authentication from " + principal + " to " + user);
    }
    long lifetimeMs = lifetimeMs(completed);
    principal = user;
    exchange = null;
    if (lifetimeMs > 0) {
      loginEndNs = OptionalLong.of(System.nanoTime() + MILLISECONDS.toNanos(lifetimeMs));
    }
    return response.setSessionLifetimeMs(lifetimeMs);
  }

  /** Returns 0 for a login that has no end. */
  private long lifetimeMs(SaslServer completed) {
    long limitMs = Math.min(security.maxLoginMs(chosenMechanism), MAX_LIFETIME_MS);
    if (completed instanceof TokenExchange oauth) {
      long leftMs = oauth.bearer().expiryMs() - System.currentTimeMillis();
      return Math.clamp(leftMs, 1, limitMs > 0 ? limitMs : MAX_LIFETIME_MS);
    }
    return limitMs;
  }

  private SaslAuthenticateResponseData refuse(Errors error, String reason) {
    failure = reason;
    exchange = null;
    return new SaslAuthenticateResponseData().setErrorCode(error.code()).setErrorMessage(reason);
  }
}
