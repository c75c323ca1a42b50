package io.penstock.broker.security;

import static org.jose4j.jws.AlgorithmIdentifiers.ECDSA_USING_P256_CURVE_AND_SHA256;
import static org.jose4j.jws.AlgorithmIdentifiers.ECDSA_USING_P384_CURVE_AND_SHA384;
import static org.jose4j.jws.AlgorithmIdentifiers.ECDSA_USING_P521_CURVE_AND_SHA512;
import static org.jose4j.jws.AlgorithmIdentifiers.EDDSA;
import static org.jose4j.jws.AlgorithmIdentifiers.RSA_PSS_USING_SHA256;
import static org.jose4j.jws.AlgorithmIdentifiers.RSA_PSS_USING_SHA384;
import static org.jose4j.jws.AlgorithmIdentifiers.RSA_PSS_USING_SHA512;
import static org.jose4j.jws.AlgorithmIdentifiers.RSA_USING_SHA256;
import static org.jose4j.jws.AlgorithmIdentifiers.RSA_USING_SHA384;
import static org.jose4j.jws.AlgorithmIdentifiers.RSA_USING_SHA512;

import io.penstock.broker.config.Setting;
import io.penstock.link.network.TokenLogin;
import java.net.URI;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLContext;
import javax.security.sasl.SaslException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.security.ssl.DefaultSslEngineFactory;
import org.jose4j.jwa.AlgorithmConstraints.ConstraintType;
import org.jose4j.jwa.AlgorithmFactoryFactory;
import org.jose4j.jws.JsonWebSignature;
import org.jose4j.jwt.JwtClaims;
import org.jose4j.jwt.MalformedClaimException;
import org.jose4j.jwt.consumer.ErrorCodes;
import org.jose4j.jwt.consumer.InvalidJwtException;
import org.jose4j.jwt.consumer.JwtConsumer;
import org.jose4j.jwt.consumer.JwtConsumerBuilder;
import org.jose4j.keys.resolvers.JwksVerificationKeyResolver;
import org.jose4j.lang.JoseException;
import org.jose4j.lang.UnresolvableKeyException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Judges one listener's OAuth tokens, which are signed JWTs. Safe on any thread; never blocks. */
final class Tokens implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Tokens.class);
  private static final Duration DOWNLOAD_TIMEOUT = Duration.ofSeconds(10);
  private static final String EXPIRED = "has expired";

  /** Whom a valid token names, and when it expires by the wall clock. */
  record Bearer(String user, long expiryMs) {}

  private final SigningKeys keys;
  private final JwtConsumer rules;
  private final String subjectClaim;

  /**
   * Reads the keys.
   *
   * @param settings those of the listener's OAUTHBEARER
   * @throws ConfigException if that fails, or a check would be left out unasked
   */
  Tokens(ListenerSettings settings) {
    URI url =
        settings
            .get(OAuthSettings.KEYS_URL)
            .orElseThrow(
                () ->
                    new ConfigException(
                        "OAUTHBEARER needs %s; Penstock accepts no unsigned tokens"
                            .formatted(OAuthSettings.KEYS_URL)));
    JwtConsumerBuilder builder = claimRules(settings);
    if (url.getScheme().equals("http")) {
      LOG.warn("Whoever can alter the traffic to {} can log in as anyone; use https", url);
    }
    var pace =
        new SigningKeys.Pace(
            settings.get(OAuthSettings.KEYS_REFRESH_MS),
            settings.get(OAuthSettings.KEYS_BACKOFF_MS),
            settings.get(OAuthSettings.KEYS_BACKOFF_MAX_MS));
    var signers = new SigningKeys(new KeySource(url, tls(settings), DOWNLOAD_TIMEOUT), pace);
    keys = signers;
    subjectClaim = settings.get(OAuthSettings.SUBJECT_CLAIM);
    rules =
        builder
            .setJwsAlgorithmConstraints(
                ConstraintType.PERMIT,
                RSA_USING_SHA256,
                RSA_USING_SHA384,
                RSA_USING_SHA512,
                RSA_PSS_USING_SHA256,
                RSA_PSS_USING_SHA384,
                RSA_PSS_USING_SHA512,
                ECDSA_USING_P256_CURVE_AND_SHA256,
                ECDSA_USING_P384_CURVE_AND_SHA384,
                ECDSA_USING_P521_CURVE_AND_SHA512,
                EDDSA)
            .setVerificationKeyResolver(
                (signature, nesting) -> {
                  var resolver = new JwksVerificationKeyResolver(signers.current());
                  resolver.setDisambiguateWithVerifySignature(true);
                  return resolver.resolveKey(signature, nesting);
                })
            .build();
    // It probes every provider of the JDK, which the first login would do on a network thread.
    AlgorithmFactoryFactory.getInstance();
  }

  private static JwtConsumerBuilder claimRules(ListenerSettings settings) {
    var builder =
        new JwtConsumerBuilder()
            .setRequireExpirationTime()
            .setAllowedClockSkewInSeconds(settings.get(OAuthSettings.CLOCK_SKEW_SECONDS));
    String issuer = settings.get(OAuthSettings.ISSUER);
    if (issuer.isEmpty()) {
      requireWaiver(settings, OAuthSettings.ISSUER, OAuthSettings.ANY_ISSUER);
    } else {
      builder.setExpectedIssuer(issuer);
    }
    List<String> audiences = settings.get(OAuthSettings.AUDIENCES);
    if (audiences.isEmpty()) {
      requireWaiver(settings, OAuthSettings.AUDIENCES, OAuthSettings.ANY_AUDIENCE);
      return builder.setSkipDefaultAudienceValidation();
    }
    return builder.setExpectedAudience(audiences.toArray(String[]::new));
  }

  private static void requireWaiver(
      ListenerSettings settings, Setting<?> check, Setting<Boolean> waiver) {
    if (!settings.get(waiver)) {
      throw new ConfigException(
          "OAUTHBEARER needs %s, or tokens meant for others would be accepted; to allow that, set %s=true"
              .formatted(check, waiver));
    }
  }

  /** As in Kafka, the {@code ssl.} options of the JAAS line say how to trust the provider. */
  private static @Nullable SSLContext tls(ListenerSettings settings) {
    Map<String, Object> options = new HashMap<>(settings.jaasOptions(TokenLogin.MECHANISM));
    options.keySet().removeIf(key -> !key.startsWith("ssl."));
    if (options.isEmpty()) {
      return null;
    }
    try (var engines = new DefaultSslEngineFactory()) {
      engines.configure(new ConfigDef().withClientSslSupport().parse(options));
      return engines.sslContext();
    } catch (KafkaException e) {
      throw new ConfigException(
          "Cannot use the ssl. options of the OAUTHBEARER JAAS line: " + e.getMessage());
    }
  }

  /** Begins to keep the keys fresh. */
  void start() {
    keys.start();
  }

  /** Completes at once, unless the token names a key that may be newer than those at hand. */
  CompletableFuture<?> prepareFor(String token) {
    try {
      var signature = new JsonWebSignature();
      signature.setCompactSerialization(token);
      if (signature.getHeaders().getObjectHeaderValue("kid") instanceof String keyId) {
        return keys.lookFor(keyId);
      }
    } catch (JoseException | RuntimeException _) {
      // No key would help, and verify() says so.
    }
    return CompletableFuture.completedFuture(true);
  }

  /**
   * Checks a token's signature and claims.
   *
   * @throws SaslException with the reason, for the broker's log
   */
  Bearer verify(String token) throws SaslException {
    Object user;
    long expiryMs;
    try {
      JwtClaims claims = rules.processToClaims(token);
      user = claims.getClaimValue(subjectClaim);
      expiryMs = claims.getExpirationTime().getValueInMillis();
    } catch (InvalidJwtException e) {
      throw refusal(faultOf(e));
    } catch (MalformedClaimException | ArithmeticException _) {
      throw refusal("has no usable exp claim");
    }
    // The library allows for skew here too, but a login ends with its token.
    if (expiryMs <= System.currentTimeMillis()) {
      throw refusal(EXPIRED);
    }
    if (user instanceof String name && !name.isBlank()) {
      return new Bearer(name, expiryMs);
    }
    throw refusal("names no user in its " + subjectClaim + " claim");
  }

  /** In our own words, because the library's quote the token. */
  private static String faultOf(InvalidJwtException failure) {
    if (failure.getCause() instanceof UnresolvableKeyException) {
      return "is not signed by a key at " + OAuthSettings.KEYS_URL;
    }
    return switch (failure.getErrorDetails().getFirst().getErrorCode()) {
      case ErrorCodes.EXPIRED -> EXPIRED;
      case ErrorCodes.EXPIRATION_MISSING -> "has no exp claim";
      case ErrorCodes.NOT_YET_VALID -> "is not valid yet";
      case ErrorCodes.ISSUER_MISSING, ErrorCodes.ISSUER_INVALID ->
          "does not match " + OAuthSettings.ISSUER;
      case ErrorCodes.AUDIENCE_MISSING, ErrorCodes.AUDIENCE_INVALID ->
          "does not match " + OAuthSettings.AUDIENCES;
      case ErrorCodes.SIGNATURE_INVALID -> "has a wrong signature";
      default -> "is not a valid JWT that is signed with RSA, ECDSA or EdDSA";
    };
  }

  private static SaslException refusal(String fault) {
    return new SaslException("its OAuth token " + fault);
  }

  @Override
  public void close() {
    keys.close();
  }
}
