package io.penstock.broker.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.penstock.broker.config.HostPort;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.network.RequestObserver;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A broker's HTTP port. It opens before the broker joins its cluster, so that one which waits for
 * its peers or recovers its logs is seen to be alive and not yet ready.
 */
public final class MetricsServer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(MetricsServer.class);
  private static final int WRITE_BYTES = 16 << 10;
  private static final String TEXT = "text/plain; charset=utf-8";
  private static final String PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8";

  private final HttpServer http;
  private final RequestErrors errors = new RequestErrors();
  private final RequestTimes requestTimes = new RequestTimes(errors);
  private volatile @Nullable Watched watched;

  private record Watched(
      Sources broker, GroupLag groupLag, InSyncChanges inSync, CatchUp catchUp) {}

  private MetricsServer(HttpServer http) {
    this.http = http;
  }

  /**
   * Starts to answer.
   *
   * @throws KafkaException if the address cannot be bound
   */
  public static MetricsServer start(HostPort address) {
    HttpServer http;
    try {
      http = HttpServer.create(address.resolve(), 0);
    } catch (IOException e) {
      throw new KafkaException(
          "Cannot listen on %s (%s); stop what uses it, or change %s"
              .formatted(address, e.getMessage(), MetricsSettings.LISTENER),
          e);
    }
    var server = new MetricsServer(http);
    http.createContext("/", server::answer);
    http.setExecutor(task -> Thread.ofPlatform().daemon().name("penstock-metrics").start(task));
    http.start();
    LOG.info(
        "Metrics are at http://{}/metrics",
        new HostPort(address.host(), http.getAddress().getPort()));
    return server;
  }

  /** What to tell of each request. */
  public RequestObserver requestObserver() {
    return requestTimes;
  }

  /** Measures a broker that serves, and calls it ready, until the result is closed. */
  public AutoCloseable watch(Sources broker) {
    var groupLag = new GroupLag(broker);
    var inSync = new InSyncChanges(broker.metadata().brokerId());
    broker.metadata().addListener(inSync);
    watched = new Watched(broker, groupLag, inSync, new CatchUp(broker.metadata().brokerId()));
    return () -> {
      watched = null;
      groupLag.close();
    };
  }

  @Override
  public void close() {
    http.stop(0);
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      if (!List.of("GET", "HEAD").contains(exchange.getRequestMethod())) {
        exchange.getResponseHeaders().set("Allow", "GET, HEAD");
        send(exchange, 405, TEXT, "use GET\n");
        return;
      }
      switch (exchange.getRequestURI().getPath()) {
        case "/metrics" -> sendMetrics(exchange);
        case "/health" -> send(exchange, 200, TEXT, "alive\n");
        case "/ready" -> sendVerdict(exchange, whyNotReady(watched), "ready");
        case "/caught-up" -> sendVerdict(exchange, whyNotCaughtUp(watched), "caught up");
        case null, default ->
            send(exchange, 404, TEXT, "try /metrics, /health, /ready or /caught-up\n");
      }
    }
  }

  private void sendMetrics(HttpExchange exchange) throws IOException {
    String page;
    try {
      page = scrape();
    } catch (RuntimeException e) {
      // The HTTP server would drop the connection without a word.
      LOG.error("A scrape failed", e);
      send(exchange, 500, TEXT, "the scrape failed; see the broker's log\n");
      return;
    }
    send(exchange, 200, PROMETHEUS_TEXT, page);
  }

  private static void sendVerdict(HttpExchange exchange, Optional<String> obstacle, String success)
      throws IOException {
    send(exchange, obstacle.isEmpty() ? 200 : 503, TEXT, obstacle.orElse(success) + "\n");
  }

  private static Optional<String> whyNotCaughtUp(@Nullable Watched now) {
    Optional<String> notReady = whyNotReady(now);
    if (now == null || notReady.isPresent()) {
      return notReady;
    }
    Collection<TopicInfo> topics = now.broker().metadata().image().topics();
    return now.catchUp().obstacle(topics.stream().flatMap(topic -> topic.partitions().stream()));
  }

  private static Optional<String> whyNotReady(@Nullable Watched now) {
    if (now == null) {
      return Optional.of("starting or stopping");
    }
    return now.broker().metadata().leaseRemainingNs(System.nanoTime()) > 0
        ? now.broker().room().shortage()
        : Optional.of("out of touch with the controller");
  }

  /** One at a time, so that many scrapers cost no more CPU than one that never pauses. */
  private synchronized String scrape() {
    var scrape = new Scrape();
    Watched now = watched;
    scrape.gauge("ready", "1 while the broker serves clients", whyNotReady(now).isEmpty() ? 1 : 0);
    if (now != null) {
      PartitionSeries.addTo(scrape, now.broker());
      now.inSync().addTo(scrape);
      errors.addTo(scrape, now.broker().oneSided());
      ResourceSeries.addTo(scrape, now.broker());
      TransactionSeries.addTo(scrape, now.broker());
      now.groupLag().addTo(scrape);
      ShareSeries.addTo(scrape, now.broker());
    }
    return scrape.text() + requestTimes.text();
  }

  private static void send(HttpExchange exchange, int status, String type, String body)
      throws IOException {
    exchange.getResponseHeaders().set("Content-Type", type);
    exchange.getResponseHeaders().set("X-Content-Type-Options", "nosniff");
    if (exchange.getRequestMethod().equals("HEAD")) {
      exchange.sendResponseHeaders(status, -1);
      return;
    }
    byte[] bytes = body.getBytes(UTF_8);
    exchange.sendResponseHeaders(status, bytes.length);
    // The server keeps a buffer of twice the largest write for as long as the connection lasts.
    for (int position = 0; position < bytes.length; position += WRITE_BYTES) {
      exchange
          .getResponseBody()
          .write(bytes, position, Math.min(WRITE_BYTES, bytes.length - position));
    }
  }
}
