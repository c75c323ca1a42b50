package io.penstock.broker.network;

import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSession;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;
import org.apache.kafka.common.security.auth.KafkaPrincipal;

/** Establishes who is at the other end of one connection. Used only on its event loop. */
public interface Authenticator {
  /** Makes the authenticator of each new connection. */
  @FunctionalInterface
  interface Factory {
    Authenticator create(Listener listener);
  }

  /** The engine that encrypts the connection, if the listener uses TLS. Called once. */
  Optional<SSLEngine> newTlsEngine();

  /** Hears that the TLS handshake succeeded. */
  void onTlsEstablished(SSLSession session);

  /** Who authenticated; empty until someone has. */
  Optional<KafkaPrincipal> principal();

  /** When the login expires, by {@link System#nanoTime}; empty if it does not. */
  OptionalLong loginEndNs();

  /** Why authentication failed. The connection is closed once the reply that says so is sent. */
  Optional<String> failure();

  /** Answers a SaslHandshake request. */
  SaslHandshakeResponseData handshake(String mechanism, short version);

  /** Completes, soon and on any thread, once what is needed to judge the token is at hand. */
  CompletableFuture<?> prepareFor(byte[] token);

  /** Answers a SaslAuthenticate request, or a bare token. */
  SaslAuthenticateResponseData authenticate(byte[] token);

  /** Whether the next frame is a token with no header, as follows SaslHandshake version 0. */
  boolean expectsBareToken();
}
