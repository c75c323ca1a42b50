package io.penstock.broker.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLContext;
import org.jose4j.jwk.JsonWebKey;
import org.jose4j.jwk.JsonWebKeySet;
import org.jose4j.jwk.PublicJsonWebKey;
import org.jose4j.lang.JoseException;
import org.jspecify.annotations.Nullable;

/**
 * Where a key set (JWKS) is published.
 *
 * @param tls null for the JDK's own list of trusted certificates
 * @param timeout for the whole of one download, however slowly it trickles
 */
record KeySource(URI url, @Nullable SSLContext tls, Duration timeout) {
  static final int MAX_BYTES = 1 << 20;

  /** Blocks. Only public keys count: whoever can read a shared secret here could sign with it. */
  List<JsonWebKey> read() throws IOException {
    String json = new String(url.getScheme().equals("file") ? readFile() : download(), UTF_8);
    try {
      return new JsonWebKeySet(json)
          .getJsonWebKeys().stream().filter(PublicJsonWebKey.class::isInstance).toList();
    } catch (JoseException | RuntimeException e) {
      throw new IOException("it is not a JSON Web Key Set", e);
    }
  }

  private byte[] readFile() throws IOException {
    try (InputStream in = Files.newInputStream(Path.of(url))) {
      byte[] bytes = in.readNBytes(MAX_BYTES + 1);
      if (bytes.length > MAX_BYTES) {
        throw new IOException("it is larger than " + MAX_BYTES + " bytes");
      }
      return bytes;
    }
  }

  /** Follows no redirect: the operator named the place that is trusted. */
  private byte[] download() throws IOException {
    HttpClient.Builder builder = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1);
    HttpClient client = (tls == null ? builder : builder.sslContext(tls)).build();
    try {
      HttpResponse<byte[]> response =
          client
              .sendAsync(
                  HttpRequest.newBuilder(url).build(),
                  BodyHandlers.limiting(BodyHandlers.ofByteArray(), MAX_BYTES))
              .get(timeout.toMillis(), MILLISECONDS);
      if (response.statusCode() != 200) {
        throw new IOException("it answered with status " + response.statusCode());
      }
      return response.body();
    } catch (ExecutionException e) {
      throw new IOException(String.valueOf(e.getCause()), e);
    } catch (TimeoutException e) {
      throw new IOException("it did not answer within " + timeout.toMillis() + " ms", e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("the broker is stopping");
    } finally {
      client.shutdownNow();
    }
  }
}
