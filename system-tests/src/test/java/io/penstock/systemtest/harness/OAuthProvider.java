package io.penstock.systemtest.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule;
import org.jose4j.jwk.EcJwkGenerator;
import org.jose4j.jwk.JsonWebKeySet;
import org.jose4j.jwk.PublicJsonWebKey;
import org.jose4j.jws.JsonWebSignature;
import org.jose4j.jwt.JwtClaims;
import org.jose4j.keys.EllipticCurves;
import org.jose4j.lang.JoseException;

/** An OAuth provider on loopback. A client's id is its user, and every secret is the same. */
public final class OAuthProvider implements AutoCloseable {
  public static final String SECRET = "client-secret";

  /** Kafka's login handler goes only to the URLs in this system property. */
  private static final String ALLOWED_URLS = "org.apache.kafka.sasl.oauthbearer.allowed.urls";

  private final PublicJsonWebKey key;
  private final HttpServer server;
  private final Map<String, Integer> issued = new ConcurrentHashMap<>();
  private final Map<String, Integer> lifetimeSeconds = new ConcurrentHashMap<>();

  public OAuthProvider() throws IOException, JoseException {
    key = EcJwkGenerator.generateJwk(EllipticCurves.P256);
    key.setKeyId("only");
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/keys", call -> answer(call, 200, new JsonWebKeySet(key).toJson()));
    server.createContext("/token", this::issue);
    server.start();
    System.setProperty(ALLOWED_URLS, url("token"));
  }

  /** What a broker needs to accept these tokens. */
  public Map<String, String> brokerSettings() {
    return Map.of(
        "sasl.oauthbearer.jwks.endpoint.url", url("keys"),
        "sasl.oauthbearer.expected.issuer", "provider",
        "sasl.oauthbearer.expected.audience", "penstock");
  }

  /** A login through Kafka's handler, in a map of the caller's own. */
  public Map<String, Object> clientSettings(String servers, String user) {
    Map<String, Object> settings = new HashMap<>();
    settings.put("bootstrap.servers", servers);
    settings.put("security.protocol", "SASL_PLAINTEXT");
    settings.put("sasl.mechanism", "OAUTHBEARER");
    settings.put("sasl.oauthbearer.token.endpoint.url", url("token"));
    settings.put(
        "sasl.login.callback.handler.class", OAuthBearerLoginCallbackHandler.class.getName());
    settings.put(
        "sasl.jaas.config",
        "%s required clientId=\"%s\" clientSecret=\"%s\" extension_team=\"blue\";"
            .formatted(OAuthBearerLoginModule.class.getName(), user, SECRET));
    return settings;
  }

  public String url(String path) {
    return "http://127.0.0.1:" + server.getAddress().getPort() + "/" + path;
  }

  /** What another process needs to get tokens here. */
  public String jvmOption() {
    return "-D" + ALLOWED_URLS + "=" + url("token");
  }

  /** Tokens otherwise last for an hour. */
  public void limit(String user, int seconds) {
    lifetimeSeconds.put(user, seconds);
  }

  /** How many tokens a user has fetched. */
  public int issued(String user) {
    return issued.getOrDefault(user, 0);
  }

  /** A token that lasts for at least this long, and less than a second more. */
  public String token(String user, int seconds) {
    var claims = new JwtClaims();
    claims.setSubject(user);
    claims.setIssuer("provider");
    claims.setAudience("penstock");
    claims.setIssuedAtToNow();
    claims.setClaim("exp", System.currentTimeMillis() / 1000 + 1 + seconds);
    var signature = new JsonWebSignature();
    signature.setPayload(claims.toJson());
    signature.setKeyIdHeaderValue(key.getKeyId());
    signature.setKey(key.getPrivateKey());
    signature.setAlgorithmHeaderValue("ES256");
    try {
      return signature.getCompactSerialization();
    } catch (JoseException e) {
      throw new IllegalStateException(e);
    }
  }

  private void issue(HttpExchange call) throws IOException {
    String basic = call.getRequestHeaders().getFirst("Authorization").replace("Basic ", "");
    String[] login = new String(Base64.getDecoder().decode(basic), UTF_8).split(":", 2);
    if (login[1].equals(SECRET)) {
      issued.merge(login[0], 1, Integer::sum);
      String token = token(login[0], lifetimeSeconds.getOrDefault(login[0], 3600));
      answer(call, 200, "{\"access_token\":\"" + token + "\"}");
    } else {
      answer(call, 401, "{\"error\":\"invalid_client\"}");
    }
  }

  private static void answer(HttpExchange call, int status, String json) throws IOException {
    try (call) {
      call.sendResponseHeaders(status, 0);
      call.getResponseBody().write(json.getBytes(UTF_8));
    }
  }

  @Override
  public void close() {
    System.clearProperty(ALLOWED_URLS);
    server.stop(0);
  }
}
