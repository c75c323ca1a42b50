package io.penstock.broker.security;

import io.penstock.broker.metadata.AccessAdmin;
import io.penstock.broker.metadata.ScramCredential;
import java.security.GeneralSecurityException;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.concurrent.CompletableFuture;
import javax.security.sasl.SaslServer;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.common.errors.UnacceptableCredentialException;
import org.apache.kafka.common.security.scram.internals.ScramFormatter;

/** The users of SASL SCRAM, whose credentials are in the cluster's metadata. */
public final class ScramUsers {
  private static final int MIN_ITERATIONS = 4096;
  private static final int MAX_ITERATIONS = 16_384;

  private final AccessAdmin metadata;

  ScramUsers(AccessAdmin metadata) {
    this.metadata = metadata;
  }

  SaslServer newExchange(ScramMechanism mechanism) {
    return new ScramExchange(
        mechanism.mechanismName(),
        formatter(mechanism),
        user -> metadata.image().credentials().get(new ScramCredential.Key(user, mechanism)));
  }

  /** Stores a password under both mechanisms. */
  CompletableFuture<Void> create(String user, String password) {
    return CompletableFuture.allOf(
        create(new ScramCredential.Key(user, ScramMechanism.SCRAM_SHA_256), password),
        create(new ScramCredential.Key(user, ScramMechanism.SCRAM_SHA_512), password));
  }

  /**
   * What is stored of a password that the client has already salted.
   *
   * @throws UnacceptableCredentialException if it is too weak, or too slow to log in with
   */
  public static ScramCredential credentialOf(
      ScramCredential.Key key, int iterations, byte[] salt, byte[] saltedPassword) {
    if (iterations < MIN_ITERATIONS || iterations > MAX_ITERATIONS) {
      throw new UnacceptableCredentialException(
          "Use from " + MIN_ITERATIONS + " to " + MAX_ITERATIONS + " iterations");
    }
    if (salt.length == 0 || saltedPassword.length == 0) {
      throw new UnacceptableCredentialException("A credential needs a salt and a password");
    }
    ScramFormatter formatter = formatter(key.mechanism());
    Base64.Encoder base64 = Base64.getEncoder();
    try {
      return new ScramCredential(
          key,
          iterations,
          base64.encodeToString(salt),
          base64.encodeToString(formatter.storedKey(formatter.clientKey(saltedPassword))),
          base64.encodeToString(formatter.serverKey(saltedPassword)));
    } catch (GeneralSecurityException e) {
      throw new UnacceptableCredentialException("The salted password is not a usable key", e);
    }
  }

  private CompletableFuture<Void> create(ScramCredential.Key key, String password) {
    ScramFormatter formatter = formatter(key.mechanism());
    byte[] salt = formatter.secureRandomBytes();
    try {
      byte[] salted = formatter.saltedPassword(password, salt, MIN_ITERATIONS);
      return metadata.putCredential(credentialOf(key, MIN_ITERATIONS, salt, salted));
    } catch (GeneralSecurityException e) {
      throw new UnacceptableCredentialException("The password is not a usable key", e);
    }
  }

  static ScramFormatter formatter(ScramMechanism mechanism) {
    try {
      return new ScramFormatter(internal(mechanism));
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JDK has SHA-256 and SHA-512", e);
    }
  }

  private static org.apache.kafka.common.security.scram.internals.ScramMechanism internal(
      ScramMechanism mechanism) {
    return org.apache.kafka.common.security.scram.internals.ScramMechanism.forMechanismName(
        mechanism.mechanismName());
  }
}
