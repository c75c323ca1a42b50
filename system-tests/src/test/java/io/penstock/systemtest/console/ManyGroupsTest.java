package io.penstock.systemtest.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.options.RequestOptions;
import io.penstock.console.groups.GroupPage;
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
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * The group pages at size, in a console that ends if its small heap runs out. Times are printed.
 */
@Tag("long")
class ManyGroupsTest extends InBrowser {
  private static final int TOPICS = 50;
  private static final int PARTITIONS = 100;
  private static final int GROUPS = 500;
  private static final String GREEDY = "reads-everything";

  @Test
  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  void pagesOpenWithManyGroupsAndPartitionsInBoundedMemory() throws Exception {
    BrokerProcess broker = rig.broker().heap("1g").start();
    fill(broker);
    URI console =
        startConsole(broker.cli("console").jvmOptions("-Xmx128m", "-XX:+ExitOnOutOfMemoryError"));
    page.request().get(console.toString(), RequestOptions.create().setMaxRedirects(0));
    enter(console.resolve("/quotas"));

    String preview = GroupPage.url("reset", GREEDY).with("to", "latest").toString();
    for (int round = 0; round < 3; round++) {
      timed("/groups", "1–100 of 500 groups");
      assertThat(row(GREEDY)).containsText("5,000 records");
      timed("/groups?q=group-123", "100 records");
      timed(GroupPage.url("group-123").toString(), "in 100 partitions");
      timed(GroupPage.url(GREEDY).toString(), "1–100 of 5,000 partitions");
      timed(preview, "skip 5,000 records");
      timed("/transactions", "No open transactions");
      timed("/fast-path", "0 B of");
    }

    try (var client = HttpClient.newBuilder().cookieHandler(new CookieManager()).build()) {
      client.send(HttpRequest.newBuilder(console).build(), HttpResponse.BodyHandlers.discarding());
      List<CompletableFuture<HttpResponse<Void>>> replies = new ArrayList<>();
      for (int i = 0; i < 100; i++) {
        String path = i % 4 == 0 ? "/groups" : GroupPage.url("group-" + (i + 1)).toString();
        var request = HttpRequest.newBuilder(console.resolve(path)).build();
        replies.add(client.sendAsync(request, HttpResponse.BodyHandlers.discarding()));
        if (i % 25 == 24) {
          assertThat(replies).extracting(reply -> reply.join().statusCode()).containsOnly(200);
        }
      }
    }

    open(preview);
    button("Apply these offsets").click();
    assertThat(page.locator("main")).containsText("Moved the group in 5,000 partitions");
    assertThat(page.locator("#summary .value").first()).hasText("0 records");
  }

  /** Every partition has a record. One group reads them all, and each other group one topic. */
  private static void fill(BrokerProcess broker) throws Exception {
    Admin admin = broker.admin();
    List<Map<TopicPartition, OffsetAndMetadata>> topics = new ArrayList<>();
    Map<TopicPartition, OffsetAndMetadata> everything = new HashMap<>();
    for (int topic = 0; topic < TOPICS; topic++) {
      broker.createTopic("topic-" + topic, PARTITIONS, Map.of());
      topics.add(new HashMap<>());
      for (int partition = 0; partition < PARTITIONS; partition++) {
        topics
            .getLast()
            .put(new TopicPartition("topic-" + topic, partition), new OffsetAndMetadata(0));
      }
      everything.putAll(topics.getLast());
    }
    try (var producer =
        new KafkaProducer<>(
            broker.clientSettings(), new StringSerializer(), new StringSerializer())) {
      for (TopicPartition each : everything.keySet()) {
        var _ = producer.send(new ProducerRecord<>(each.topic(), each.partition(), null, "v"));
      }
    }
    admin.alterConsumerGroupOffsets(GREEDY, everything).all().get();
    for (int group = 1; group < GROUPS; group++) {
      admin.alterConsumerGroupOffsets("group-" + group, topics.get(group % TOPICS)).all().get();
    }
  }

  private void timed(String path, String expected) {
    long startNs = System.nanoTime();
    open(path);
    System.out.printf("%s: open in %d ms%n", path, (System.nanoTime() - startNs) / 1_000_000);
    assertThat(page.locator("main")).containsText(expected);
  }
}
