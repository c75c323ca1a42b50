package io.penstock.systemtest.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Locator;
import io.penstock.systemtest.harness.BrokerProcess;
import java.net.CookieManager;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * The topic pages at size, in a console that ends if its small heap runs out. Times are printed.
 */
@Tag("long")
class LargeTopicsTest extends InBrowser {
  private static final int PARTITIONS = 5_000;
  private static final int RECORD_BYTES = 10_000_000;
  private static final int PACKED_BYTES = 60_000_000;
  private static final int RECORDS = 20;

  @Test
  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  void pagesOpenWithManyPartitionsAndLargeRecordsInBoundedMemory() throws Exception {
    BrokerProcess broker =
        rig.broker().heap("1g").set("message.max.bytes", 2 * RECORD_BYTES).start();
    byte[] large = new byte[RECORD_BYTES];
    new Random(18).nextBytes(large);
    write(broker, large);
    URI console =
        startConsole(broker.cli("console").jvmOptions("-Xmx256m", "-XX:+ExitOnOutOfMemoryError"));
    enter(console);

    timed("/topics", () -> assertThat(row("wide")).containsText("5,000"));
    timed(
        "/topics/wide",
        () -> assertThat(page.locator(".pager")).containsText("of 5,000 partitions"));
    timed("/topics/wide/records", () -> assertThat(keys().first()).hasText("key-14999"));
    link("Older").click();
    assertThat(keys().first()).hasText("key-14949");
    timed("/topics/wide/records?key=key-7777", () -> assertThat(keys()).hasText("key-7777"));
    timed("/topics/large/records", () -> assertThat(keys()).hasCount(RECORDS));
    timed(
        "/topics/large/records/0/7",
        () -> assertThat(page.locator("main")).containsText("9.5 MiB"));
    assertThat(page.waitForDownload(() -> link("Download the value").click()).path())
        .hasBinaryContent(large);
    timed(
        "/topics/packed/records",
        () -> assertThat(page.getByText("Stopped at the limit")).isVisible());
    link("Continue").click();
    assertThat(page.locator("#progress")).containsText("none older");
    timed(
        "/topics/packed/records/0/7",
        () -> assertThat(page.locator("main")).containsText("57.2 MiB"));

    try (var client = HttpClient.newBuilder().cookieHandler(new CookieManager()).build()) {
      client.send(HttpRequest.newBuilder(console).build(), HttpResponse.BodyHandlers.discarding());
      List<CompletableFuture<HttpResponse<Void>>> replies = new ArrayList<>();
      for (int i = 0; i < 4; i++) {
        for (String path :
            List.of(
                "wide",
                "wide/records",
                "large/records",
                "large/records/0/3/value",
                "packed/records?value=x",
                "packed/records/0/3")) {
          var request = HttpRequest.newBuilder(console.resolve("/topics/" + path)).build();
          replies.add(client.sendAsync(request, HttpResponse.BodyHandlers.discarding()));
        }
      }
      assertThat(replies).extracting(reply -> reply.join().statusCode()).containsOnly(200);
    }
  }

  private static void write(BrokerProcess broker, byte[] large) {
    broker.createTopic("wide", PARTITIONS, Map.of());
    broker.createTopic("large", 1, Map.of());
    broker.createTopic("packed", 1, Map.of());
    long startMs = System.currentTimeMillis() - 60_000;
    try (var producer = producer(broker, "none")) {
      for (int i = 0; i < 3 * PARTITIONS; i++) {
        var _ =
            producer.send(
                new ProducerRecord<>(
                    "wide", i % PARTITIONS, startMs + i, "key-" + i, new byte[1000]));
      }
      for (int i = 0; i < RECORDS; i++) {
        var _ = producer.send(new ProducerRecord<>("large", large));
      }
    }
    try (var producer = producer(broker, "zstd")) {
      for (int i = 0; i < RECORDS; i++) {
        var _ = producer.send(new ProducerRecord<>("packed", new byte[PACKED_BYTES]));
      }
    }
  }

  private static KafkaProducer<String, byte[]> producer(BrokerProcess broker, String codec) {
    Map<String, Object> settings = new HashMap<>(broker.clientSettings());
    settings.putAll(
        Map.of(
            "compression.type",
            codec,
            "max.request.size",
            2 * PACKED_BYTES,
            "buffer.memory",
            3 * PACKED_BYTES));
    return new KafkaProducer<>(settings, new StringSerializer(), new ByteArraySerializer());
  }

  private void timed(String path, Runnable check) {
    long startNs = System.nanoTime();
    open(path);
    long openMs = (System.nanoTime() - startNs) / 1_000_000;
    check.run();
    System.out.printf(
        "%s: open in %d ms, checked after %d ms%n",
        path, openMs, (System.nanoTime() - startNs) / 1_000_000);
  }

  private Locator keys() {
    return page.locator("td.key");
  }
}
