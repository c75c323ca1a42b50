package io.penstock.broker.security;

import static java.util.Objects.requireNonNullElse;
import static javax.net.ssl.SSLEngineResult.HandshakeStatus.NOT_HANDSHAKING;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.TrustManagerFactory;
import org.apache.kafka.common.config.ConfigException;

/** What a listener's new stores must pass to replace the old. Refusals are ConfigExceptions. */
final class Succession {
  /** Each side's whole flight of messages fits, and each round moves at least a record. */
  private static final int FLIGHT_BYTES = 256 << 10;

  private static final int MAX_ROUNDS = 100;

  private Succession() {}

  /** The certificate is valid today, and a client that trusts it can complete a handshake. */
  static void checkUsable(Tls next) {
    X509Certificate own = next.ownCertificate();
    try {
      own.checkValidity();
    } catch (CertificateException e) {
      throw new ConfigException(
          "The new certificate is valid only from %s to %s"
              .formatted(own.getNotBefore().toInstant(), own.getNotAfter().toInstant()));
    }
    try {
      SSLEngine server = next.newServerEngine();
      server.setNeedClientAuth(false);
      shakeHands(clientThatTrusts(own), server);
    } catch (GeneralSecurityException | IOException e) {
      throw new ConfigException(
          "A handshake fails with the new key and certificate; do they belong together? "
              + e.getMessage());
    }
  }

  /** As in Kafka: ACLs name the subject, and clients check the host names. */
  static void checkNames(Tls old, Tls next, ListenerSettings settings) {
    X509Certificate before = old.ownCertificate();
    X509Certificate after = next.ownCertificate();
    if (!settings.get(SecuritySettings.ALLOW_DN_CHANGES)
        && !after.getSubjectX500Principal().equals(before.getSubjectX500Principal())) {
      throw new ConfigException(
          "The new certificate is of %s, not %s; that takes %s=true"
              .formatted(
                  after.getSubjectX500Principal(),
                  before.getSubjectX500Principal(),
                  SecuritySettings.ALLOW_DN_CHANGES));
    }
    Set<String> lost = hostNames(before);
    lost.removeAll(hostNames(after));
    if (!settings.get(SecuritySettings.ALLOW_SAN_CHANGES) && !lost.isEmpty()) {
      throw new ConfigException(
          "The new certificate lacks the names %s; that takes %s=true"
              .formatted(lost, SecuritySettings.ALLOW_SAN_CHANGES));
    }
  }

  /** A broker that has changed must reach one that has not, and the reverse. */
  static void checkMutualTrust(Tls old, Tls next) {
    try {
      shakeHands(old, old);
    } catch (SSLException e) {
      // The old certificate has expired, say, and so is no measure of what other brokers accept.
      return;
    }
    try {
      shakeHands(old, next);
      shakeHands(next, old);
      shakeHands(next, next);
    } catch (SSLException e) {
      throw new ConfigException(
          "Brokers with the old stores and the new could not connect. Have every broker trust both"
              + " issuers first, then change the keys, and only then drop the old issuer. "
              + e.getMessage());
    }
  }

  private static Set<String> hostNames(X509Certificate certificate) {
    Set<String> names = new HashSet<>();
    try {
      for (List<?> name :
          requireNonNullElse(certificate.getSubjectAlternativeNames(), List.<List<?>>of())) {
        if (name.get(1) instanceof String text) {
          names.add(text);
        }
      }
    } catch (CertificateParsingException e) {
      throw new ConfigException("A certificate's names can't be read: " + e.getMessage());
    }
    return names;
  }

  private static SSLEngine clientThatTrusts(X509Certificate certificate)
      throws GeneralSecurityException, IOException {
    KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
    store.load(null, null);
    store.setCertificateEntry("own", certificate);
    var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init(store);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(null, trust.getTrustManagers(), null);
    SSLEngine engine = context.createSSLEngine();
    engine.setUseClientMode(true);
    return engine;
  }

  /** With no host, the client checks no name and resumes no session. */
  private static void shakeHands(Tls client, Tls server) throws SSLException {
    shakeHands(client.newClientEngine("", -1, ""), server.newServerEngine());
  }

  /** A whole handshake, in memory. */
  private static void shakeHands(SSLEngine client, SSLEngine server) throws SSLException {
    ByteBuffer toServer = ByteBuffer.allocate(FLIGHT_BYTES);
    ByteBuffer toClient = ByteBuffer.allocate(FLIGHT_BYTES);
    ByteBuffer plain = ByteBuffer.allocate(FLIGHT_BYTES);
    client.beginHandshake();
    server.beginHandshake();
    for (int round = 0; round < MAX_ROUNDS; round++) {
      step(client, toClient, toServer, plain);
      step(server, toServer, toClient, plain);
      if (client.getHandshakeStatus() == NOT_HANDSHAKING
          && server.getHandshakeStatus() == NOT_HANDSHAKING) {
        return;
      }
    }
    throw new SSLException("The handshake does not end");
  }

  private static void step(SSLEngine engine, ByteBuffer in, ByteBuffer out, ByteBuffer plain)
      throws SSLException {
    switch (engine.getHandshakeStatus()) {
      case NEED_WRAP -> engine.wrap(ByteBuffer.allocate(0), out);
      case NEED_TASK -> engine.getDelegatedTask().run();
      default -> {
        engine.unwrap(in.flip(), plain.clear());
        in.compact();
      }
    }
  }
}
