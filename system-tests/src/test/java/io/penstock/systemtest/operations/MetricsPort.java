package io.penstock.systemtest.operations;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.Machine;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.util.Optional;

/** A value for {@code metrics.listener}, and a client of it. */
record MetricsPort(String address) {
  static MetricsPort free() {
    return new MetricsPort("127.0.0.1:" + Machine.freePort());
  }

  int status(String path) throws IOException {
    HttpURLConnection connection = open(path);
    try {
      return connection.getResponseCode();
    } finally {
      connection.disconnect();
    }
  }

  /** The body of an answer that is an error. */
  String refusal(String path) throws IOException {
    HttpURLConnection connection = open(path);
    assertThat(connection.getResponseCode()).isGreaterThanOrEqualTo(400);
    try (InputStream body = connection.getErrorStream()) {
      return new String(body.readAllBytes(), UTF_8);
    }
  }

  String scrape() {
    try (InputStream body = open("/metrics").getInputStream()) {
      return new String(body.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Waits for a series, which is named with all its labels, to have a value. */
  void await(String series, long value) {
    Machine.await(series).untilAsserted(() -> assertThat(valueOf(series)).contains(value));
  }

  Optional<Long> valueOf(String series) {
    return scrape()
        .lines()
        .filter(line -> line.startsWith(series + " "))
        .map(line -> (long) Double.parseDouble(line.substring(series.length())))
        .findAny();
  }

  private HttpURLConnection open(String path) throws IOException {
    return (HttpURLConnection)
        URI.create("http://" + address + path).toURL().openConnection(Proxy.NO_PROXY);
  }
}
