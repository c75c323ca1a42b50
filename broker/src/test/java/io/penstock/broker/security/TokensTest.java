package io.penstock.broker.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.penstock.broker.BrokerSettings;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.security.sasl.SaslException;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.security.ssl.DefaultSslEngineFactory;
import org.jose4j.jwk.EcJwkGenerator;
import org.jose4j.jwk.JsonWebKey;
import org.jose4j.jwk.JsonWebKeySet;
import org.jose4j.jwk.OctJwkGenerator;
import org.jose4j.jwk.PublicJsonWebKey;
import org.jose4j.jwk.RsaJwkGenerator;
import org.jose4j.jws.JsonWebSignature;
import org.jose4j.jwt.JwtClaims;
import org.jose4j.keys.EllipticCurves;
import org.jose4j.keys.HmacKey;
import org.jose4j.lang.JoseException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Which OAuth tokens a broker accepts, and how it comes by the keys. */
class TokensTest {
  private static final String PREFIX = "sasl.oauthbearer.";
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private static JsonWebKey rsa;
  private static JsonWebKey ec;
  private static JsonWebKey secret;

  private final Map<String, String> settings = new HashMap<>();
  private final List<AutoCloseable> opened = new ArrayList<>();
  private Path keysFile;

  @BeforeAll
  static void makeKeys() throws JoseException {
    rsa = named("rsa", RsaJwkGenerator.generateJwk(2048));
    ec = newKey("ec");
    secret = named("secret", OctJwkGenerator.generateJwk(256));
  }

  @BeforeEach
  void publishKeys(@TempDir Path folder) throws IOException {
    keysFile = Files.writeString(folder.resolve("keys.json"), keySet(rsa, ec, secret));
    settings.put(PREFIX + "jwks.endpoint.url", keysFile.toUri().toString());
    settings.put(PREFIX + "expected.issuer", "provider");
    settings.put(PREFIX + "expected.audience", "other,penstock");
  }

  @AfterEach
  void close() throws Exception {
    for (AutoCloseable resource : opened) {
      resource.close();
    }
  }

  @Test
  void aSignedTokenNamesItsUserUntilItExpires() throws Exception {
    Tokens tokens = tokens();
    long expirySeconds = inSeconds(600);

    assertThat(tokens.verify(token(rsa, claims -> claims.setClaim("exp", expirySeconds))))
        .isEqualTo(new Tokens.Bearer("ann", 1000 * expirySeconds));
    assertThat(tokens.verify(token(claims -> claims.setClaim("nbf", inSeconds(20)))).user())
        .isEqualTo("ann");
  }

  static Stream<Arguments> badTokens() throws JoseException {
    String[] good = token(_ -> {}).split("\\.", -1);
    String[] bobs = token(claims -> claims.setSubject("bob")).split("\\.", -1);
    var publicKeyAsSecret =
        named("rsa", JsonWebKey.Factory.newJwk(new HmacKey(rsa.getKey().getEncoded())));
    String nested = "[".repeat(20_000) + "]".repeat(20_000);
    return Stream.of(
        arguments("is not signed by a key", base64("{\"alg\":\"none\"}") + "." + good[1] + "."),
        arguments("has a wrong signature", good[0] + "." + good[1] + "."),
        arguments("has a wrong signature", good[0] + "." + bobs[1] + "." + good[2]),
        arguments("has a wrong signature", token(newKey("ec"), _ -> {})),
        arguments("is not signed by a key", token(newKey("stranger"), _ -> {})),
        arguments("is not signed by a key", token(secret, _ -> {})),
        arguments("is not signed by a key", token(publicKeyAsSecret, _ -> {})),
        arguments("has expired", token(claims -> claims.setClaim("exp", inSeconds(-600)))),
        arguments("has expired", token(claims -> claims.setClaim("exp", inSeconds(-1)))),
        arguments("has no exp", token(claims -> claims.unsetClaim("exp"))),
        arguments("is not valid yet", token(claims -> claims.setClaim("nbf", inSeconds(300)))),
        arguments("expected.issuer", token(claims -> claims.setIssuer("another"))),
        arguments("expected.issuer", token(claims -> claims.unsetClaim("iss"))),
        arguments("expected.audience", token(claims -> claims.setAudience("billing"))),
        arguments("expected.audience", token(claims -> claims.unsetClaim("aud"))),
        arguments("names no user", token(claims -> claims.setSubject(" "))),
        arguments("names no user", token(claims -> claims.unsetClaim("sub"))),
        arguments("", token(claims -> claims.setClaim("exp", Long.MAX_VALUE))),
        arguments("", base64("{\"alg\":\"ES256\",\"kid\":" + nested + "}") + "." + good[1] + ".AA"),
        arguments("", good[0] + "." + base64("{\"aud\":" + nested + "}") + "." + good[2]),
        arguments("is not a valid JWT", "opaque"));
  }

  @ParameterizedTest(name = "{index}: {0}")
  @MethodSource("badTokens")
  void aBadTokenIsRefusedAndNeverQuoted(String reason, String token) throws Exception {
    var exchange = new TokenExchange(tokens());
    byte[] message = message("", token, "");

    var _ = exchange.prepareFor(message);

    assertThat(exchange.evaluateResponse(message)).asString(UTF_8).contains("invalid_token");
    assertThatThrownBy(() -> exchange.evaluateResponse(message("", token(_ -> {}), "")))
        .isInstanceOf(SaslException.class)
        .hasMessageContaining(reason)
        .hasMessageNotContaining(token);
    assertThat(exchange.isComplete()).isFalse();
  }

  @Test
  void aMessageMayHaveExtensionsButCannotActAsAnother() throws Exception {
    Tokens tokens = tokens();
    String token = token(_ -> {});
    var own = new TokenExchange(tokens);
    var other = new TokenExchange(tokens);

    own.evaluateResponse(message("a=ann", token, "k=v\u0001".repeat(10_000)));
    other.evaluateResponse(message("a=bob", token, ""));

    assertThat(own.getAuthorizationID()).isEqualTo("ann");
    assertThat(other.isComplete()).isFalse();
    assertThatThrownBy(() -> new TokenExchange(tokens).evaluateResponse(new byte[3]))
        .isInstanceOf(SaslException.class);
  }

  @Test
  void aMechanismsOwnSettingsWinAndAChecksWaiverMustBeAskedFor() throws Exception {
    String own = "listener.name.a.oauthbearer." + PREFIX;
    settings.put(
        "listener.name.a.oauthbearer.sasl.server.callback.handler.class",
        "org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallbackHandler");
    settings.put(own + "sub.claim.name", "email");
    settings.put(own + "expected.audience", "");
    settings.put(own + "allow.unverified.audience", "true");
    String token =
        token(
            claims -> {
              claims.setClaim("email", "ann@example.com");
              claims.setAudience("billing");
            });

    assertThat(tokens().verify(token).user()).isEqualTo("ann@example.com");
  }

  @ParameterizedTest
  @CsvSource({
    "jwks.endpoint.url,'',no unsigned tokens",
    "jwks.endpoint.url,ftp://127.0.0.1/keys,expected https",
    "jwks.endpoint.url,file:/no/such/keys.json,Cannot read the keys",
    "expected.issuer,'',allow.unverified.issuer",
    "expected.audience,'',allow.unverified.audience",
    "jwt.validator.class,com.example.Stricter,cannot be honoured"
  })
  void settingsThatLeaveACheckOutAreRefused(String name, String value, String reason) {
    settings.put(PREFIX + name, value);

    assertThatThrownBy(this::tokens)
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining(reason);
  }

  @Test
  void loginsWithANewKeyShareOneDownloadAndOthersDoNotWaitForIt() throws Exception {
    JsonWebKey next = newKey("next");
    var downloads = new AtomicInteger();
    var asked = new Semaphore(0);
    var mayAnswer = new Semaphore(1);
    URI url =
        serve(
            exchange -> {
              String body = downloads.incrementAndGet() == 1 ? keySet(ec) : keySet(next);
              asked.release();
              mayAnswer.acquireUninterruptibly();
              answer(200, body).handle(exchange);
            });
    settings.put(PREFIX + "jwks.endpoint.url", url.toString());
    Tokens tokens = tokens();
    String old = token(_ -> {});
    String fresh = token(next, _ -> {});
    var logins = IntStream.range(0, 100).mapToObj(_ -> tokens.prepareFor(fresh)).toList();

    tokens.start();
    asked.acquire(2);
    assertThat(tokens.prepareFor(old)).isDone();
    assertThat(tokens.verify(old).user()).isEqualTo("ann");
    mayAnswer.release();

    assertThat(CompletableFuture.allOf(logins.toArray(CompletableFuture<?>[]::new)))
        .succeedsWithin(PATIENCE);
    assertThat(tokens.verify(fresh).user()).isEqualTo("ann");
    assertThatThrownBy(() -> tokens.verify(old)).hasMessageContaining("not signed by a key");
    assertThat(downloads).hasValue(2);
  }

  @Test
  void keysOutlastAFailingSourceAndAreWithdrawnByTheClock() throws Exception {
    settings.put(PREFIX + "jwks.endpoint.refresh.ms", "10");
    Tokens tokens = tokens();
    Files.writeString(keysFile, "<html>");
    var lookedFor = tokens.prepareFor(token(newKey("stranger"), _ -> {}));
    tokens.start();
    assertThat(lookedFor).succeedsWithin(PATIENCE);
    String token = token(_ -> {});
    assertThat(tokens.verify(token).user()).isEqualTo("ann");

    Files.writeString(keysFile, keySet(rsa));

    await()
        .atMost(PATIENCE)
        .untilAsserted(
            () ->
                assertThatThrownBy(() -> tokens.verify(token)).hasMessageContaining("not signed"));
  }

  @Test
  void aDownloadIsBoundedInSizeAndTime() throws IOException {
    URI huge = serve(answer(200, " ".repeat(KeySource.MAX_BYTES) + keySet(ec)));
    URI broken = serve(answer(503, keySet(ec)));
    URI endless = serve(exchange -> exchange.sendResponseHeaders(200, 0));

    assertThatThrownBy(new KeySource(huge, null, PATIENCE)::read).hasMessageContaining("capacity");
    assertThatThrownBy(new KeySource(broken, null, PATIENCE)::read).hasMessageContaining("503");
    assertThatThrownBy(new KeySource(endless, null, Duration.ofMillis(100))::read)
        .hasMessageContaining("did not answer within 100 ms");
  }

  @Test
  void aProviderOnHttpsIsTrustedOnlyAsTheJaasLineSays(@TempDir Path folder) throws Exception {
    var certificate = TestCertificate.create(folder, "provider");
    var server = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    try (var engines = new DefaultSslEngineFactory()) {
      engines.configure(
          new ConfigDef()
              .withClientSslSupport()
              .parse(
                  Map.of(
                      "ssl.keystore.location",
                      certificate.store().toString(),
                      "ssl.keystore.password",
                      TestCertificate.PASSWORD)));
      server.setHttpsConfigurator(new HttpsConfigurator(engines.sslContext()));
    }
    settings.put(
        PREFIX + "jwks.endpoint.url", serve(server, "https", answer(200, keySet(ec))).toString());
    assertThatThrownBy(this::tokens).hasMessageContaining("SSLHandshakeException");

    Path trusted = Files.writeString(folder.resolve("ca.pem"), certificate.certificatePem());
    settings.put(
        "listener.name.a.oauthbearer.sasl.jaas.config",
        "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required"
            + " ssl.truststore.type=\"PEM\" ssl.truststore.location=\"%s\";".formatted(trusted));

    assertThat(tokens().verify(token(_ -> {})).user()).isEqualTo("ann");
  }

  private Tokens tokens() {
    var tokens =
        new Tokens(new ListenerSettings("A", BrokerSettings.of(settings)).of("OAUTHBEARER"));
    opened.add(tokens);
    return tokens;
  }

  private URI serve(HttpHandler handler) throws IOException {
    return serve(
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0),
        "http",
        handler);
  }

  private URI serve(HttpServer server, String scheme, HttpHandler handler) {
    server.createContext("/", handler);
    server.start();
    opened.add(() -> server.stop(0));
    return URI.create(scheme + "://127.0.0.1:" + server.getAddress().getPort() + "/keys");
  }

  private static HttpHandler answer(int status, String body) {
    return exchange -> {
      try (exchange) {
        exchange.sendResponseHeaders(status, 0);
        exchange.getResponseBody().write(body.getBytes(UTF_8));
      }
    };
  }

  private static JsonWebKey newKey(String id) throws JoseException {
    return named(id, EcJwkGenerator.generateJwk(EllipticCurves.P256));
  }

  private static JsonWebKey named(String id, JsonWebKey key) {
    key.setKeyId(id);
    return key;
  }

  private static String keySet(JsonWebKey... keys) {
    return new JsonWebKeySet(keys).toJson(JsonWebKey.OutputControlLevel.INCLUDE_SYMMETRIC);
  }

  private static String token(Consumer<JwtClaims> change) throws JoseException {
    return token(ec, change);
  }

  private static String token(JsonWebKey key, Consumer<JwtClaims> change) throws JoseException {
    var claims = new JwtClaims();
    claims.setSubject("ann");
    claims.setIssuer("provider");
    claims.setAudience("penstock");
    claims.setClaim("exp", inSeconds(600));
    change.accept(claims);
    var signature = new JsonWebSignature();
    signature.setPayload(claims.toJson());
    signature.setKeyIdHeaderValue(key.getKeyId());
    signature.setKey(key instanceof PublicJsonWebKey pair ? pair.getPrivateKey() : key.getKey());
    signature.setAlgorithmHeaderValue(
        Map.of("RSA", "RS256", "EC", "ES256", "oct", "HS256").get(key.getKeyType()));
    return signature.getCompactSerialization();
  }

  private static long inSeconds(int seconds) {
    return System.currentTimeMillis() / 1000 + seconds;
  }

  private static String base64(String json) {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(json.getBytes(UTF_8));
  }

  private static byte[] message(String actingAs, String token, String extensions) {
    return ("n," + actingAs + ",\u0001auth=Bearer " + token + "\u0001" + extensions + "\u0001")
        .getBytes(UTF_8);
  }
}
