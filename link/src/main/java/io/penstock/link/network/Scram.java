package io.penstock.link.network;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.crypto.Mac;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import javax.crypto.spec.SecretKeySpec;
import org.apache.kafka.common.errors.SaslAuthenticationException;

/** The client's side of SCRAM (RFC 5802), without channel binding, as Kafka has it. */
final class Scram {
  private static final Pattern SERVER_FIRST =
      Pattern.compile("r=([^,]+),s=([A-Za-z0-9+/]+={0,2}),i=(\\d{1,9})(,.*)?");

  /** Fewer would let a false broker guess the password cheaply; more would stall the client. */
  private static final int MIN_ITERATIONS = 4096;

  private static final int MAX_ITERATIONS = 1 << 20;
  private static final int NONCE_BYTES = 24;

  private final int bits;
  private final Credentials credentials;
  private final SecureRandom random = new SecureRandom();

  // Salting is slow by design and every link logs in, so the last result is kept.
  private String saltedFor = "";
  private byte[] saltedPassword = {};

  Scram(String mechanism, Credentials credentials) {
    this.bits = Integer.parseInt(mechanism.substring("SCRAM-SHA-".length()));
    this.credentials = credentials;
  }

  Exchange begin() {
    byte[] nonce = new byte[NONCE_BYTES];
    random.nextBytes(nonce);
    return new Exchange(HexFormat.of().formatHex(nonce));
  }

  private byte[] salted(String salt, int iterations) throws GeneralSecurityException {
    String wanted = salt + "," + iterations;
    if (!wanted.equals(saltedFor)) {
      char[] password = credentials.password().value().toCharArray();
      var spec = new PBEKeySpec(password, Base64.getDecoder().decode(salt), iterations, bits);
      saltedPassword =
          SecretKeyFactory.getInstance("PBKDF2WithHmacSHA" + bits)
              .generateSecret(spec)
              .getEncoded();
      saltedFor = wanted;
    }
    return saltedPassword;
  }

  private byte[] hmac(byte[] key, String text) throws GeneralSecurityException {
    Mac mac = Mac.getInstance("HmacSHA" + bits);
    mac.init(new SecretKeySpec(key, mac.getAlgorithm()));
    return mac.doFinal(text.getBytes(UTF_8));
  }

  /** One login. */
  final class Exchange {
    private final String nonce;
    private final String firstBare;
    private String expectedFinal = "";

    Exchange(String nonce) {
      String name = credentials.username().replace("=", "=3D").replace(",", "=2C");
      this.nonce = nonce;
      this.firstBare = "n=" + name + ",r=" + nonce;
    }

    String clientFirst() {
      return "n,," + firstBare;
    }

    String clientFinal(String serverFirst) {
      Matcher fields = SERVER_FIRST.matcher(serverFirst);
      if (!fields.matches() || !fields.group(1).startsWith(nonce)) {
        throw new SaslAuthenticationException("The broker's SCRAM challenge is malformed");
      }
      int iterations = Integer.parseInt(fields.group(3));
      if (iterations < MIN_ITERATIONS || iterations > MAX_ITERATIONS) {
        throw new SaslAuthenticationException(
            "The broker asks for %d SCRAM iterations; the client accepts %d to %d"
                .formatted(iterations, MIN_ITERATIONS, MAX_ITERATIONS));
      }
      String withoutProof = "c=biws,r=" + fields.group(1);
      try {
        byte[] salted = salted(fields.group(2), iterations);
        String transcript = firstBare + "," + serverFirst + "," + withoutProof;
        byte[] proof = hmac(salted, "Client Key");
        byte[] signature = hmac(MessageDigest.getInstance("SHA-" + bits).digest(proof), transcript);
        for (int i = 0; i < proof.length; i++) {
          proof[i] ^= signature[i];
        }
        Base64.Encoder base64 = Base64.getEncoder();
        expectedFinal = "v=" + base64.encodeToString(hmac(hmac(salted, "Server Key"), transcript));
        return withoutProof + ",p=" + base64.encodeToString(proof);
      } catch (GeneralSecurityException | IllegalArgumentException e) {
        throw new SaslAuthenticationException("Cannot answer the broker's SCRAM challenge", e);
      }
    }

    /** Checks that the broker knows the password too. */
    void verify(String serverFinal) {
      byte[] given = serverFinal.split(",", 2)[0].getBytes(UTF_8);
      if (!MessageDigest.isEqual(given, expectedFinal.getBytes(UTF_8))) {
        throw new SaslAuthenticationException("The broker's SCRAM signature is wrong");
      }
    }
  }
}
