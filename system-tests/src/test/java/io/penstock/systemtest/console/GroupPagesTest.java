package io.penstock.systemtest.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.console.groups.GroupPage;
import io.penstock.systemtest.cluster.ConnectWorker;
import io.penstock.systemtest.contract.RawClient;
import io.penstock.systemtest.harness.Machine;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatResponseData;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;

/** Why is this consumer behind, and what can be done about it? */
class GroupPagesTest extends InBrowser {
  private static final String AWKWARD = "../<img src=x onerror=alert(1)>&id=%2e?#\n\"é";

  private final Admin admin = broker().admin();

  @Test
  void aGroupThatWaitsLeadsToTheTransactionThatHoldsIt() throws Exception {
    var partition = fill("payments", 40);
    commit("ledger", partition, 30);
    // It must stay open for a dozen pages, however slow the machine is.
    Map<String, Object> payer =
        Map.of("transactional.id", "<b>pay</b>/..", "transaction.timeout.ms", 600_000);
    try (var producer = producer(payer);
        var consumer = consumer("ledger", "classic")) {
      producer.initTransactions();
      producer.beginTransaction();
      for (int i = 0; i < 5; i++) {
        producer.send(new ProducerRecord<>("payments", 0, null, "undecided")).get();
      }
      join(consumer, "payments");

      open("/groups?q=payments");
      assertThat(row("ledger")).containsText("15 records");
      link("ledger").click();
      assertThat(row("5 records held back"))
          .containsText(Pattern.compile("15 records\\s+30\\s+45\\s+ledger-client"));
      assertThat(row("127.0.0.1")).containsText("payments-0, payments-1");
      assertThat(page.locator("#lag .latest")).hasText("15 records");
      assertThat(page.locator("#since")).containsText(Pattern.compile("History since \\d{4}-"));
      assertThat(page.locator("#summary")).containsText("<b>pay</b>/.., open for");
      screenshots("group");

      String holders = link("5 records held back").getAttribute("href");
      link("payments-0").click();
      assertThat(page.locator("#partition-0").getByText("5 records held back"))
          .hasAttribute("href", holders);
      link("5 records held back").click();
      assertThat(row("<b>pay</b>/..")).containsText("payments-0");
      screenshots("transactions");
      link("<b>pay</b>/..").click();
      assertThat(row("payments-0")).containsText("5 records");
      screenshots("transaction");
      link("Abort").click();
      assertThat(page.locator(".losses")).containsText("written to payments-0");
      button("Abort transaction").click();
      assertThat(page.locator(".notice.good")).containsText("Fenced the producer");
      assertThatThrownBy(producer::commitTransaction).isInstanceOf(ProducerFencedException.class);

      open(GroupPage.url("reset", "ledger").with("to", "earliest").toString());
      assertThat(page.locator("main")).containsText("The group is running");
      assertThat(button("Apply these offsets")).hasCount(0);
      assertThat(open(GroupPage.url("delete", "ledger").toString()).status()).isEqualTo(400);
    }
  }

  @Test
  void aResetAppliesWhatWasPreviewedWhateverTheGroupIsCalled() throws Exception {
    var partition = fill("invoices", 20);
    commit(AWKWARD, partition, 5);
    open("/groups?q=invoices");
    row("<img src=x").getByText("<img src=x").click();
    page.reload();
    assertThat(page.locator("h1")).hasText(AWKWARD.replace("\n", "\\n"));
    assertThat(page.locator("main")).containsText("No consumer is running");

    link("Reset offsets").click();
    field("Move to").selectOption("time");
    field("Offset, time or shift").fill("yesterday");
    button("Preview").click();
    assertThat(page.locator("[role=alert]")).containsText("'yesterday' is not a time");
    field("Move to").selectOption("latest");
    button("Preview").click();
    assertThat(page.locator("[role=alert]")).containsText("takes no value");
    field("Offset, time or shift").clear();
    button("Preview").click();
    assertThat(row("invoices-0")).containsText("skips 15 records");
    screenshots("reset");

    commit(AWKWARD, partition, 6);
    button("Apply these offsets").click();
    assertThat(page.locator("[role=alert]")).containsText("since the preview");
    assertThat(committed(AWKWARD, partition)).isEqualTo(6);

    button("Preview").click();
    assertThat(row("invoices-0")).containsText("skips 14 records");
    write(partition, 3);
    button("Apply these offsets").click();
    assertThat(row("invoices-0")).containsText("3 records");
    assertThat(committed(AWKWARD, partition)).isEqualTo(20);
  }

  @Test
  void deletingAGroupAsksFirstAndNamesWhatGoes() throws Exception {
    commit("..", fill("receipts", 1), 1);
    open("/groups?q=receipts");
    link("..").click();
    link("Delete").click();
    assertThat(page.locator(".losses")).containsText("Its offsets in 1 partition of receipts");
    assertThat(groups()).contains("..");

    button("Delete group").click();
    assertThat(page.locator(".notice.good")).containsText("Deleted the group");
    assertThat(groups()).doesNotContain("..");
    assertThat(open(GroupPage.url("..").toString()).status()).isEqualTo(404);
  }

  @Test
  void everyKindOfGroupShowsItsMembers() throws Exception {
    var partition = fill("kinds", 7);
    commit("kind-consumer", partition, 2);
    admin.alterShareGroupOffsets("kind-share", Map.of(partition, 3L)).all().get();
    try (var consumer = consumer("kind-consumer", "consumer");
        var raw = new RawClient(broker().bootstrapServers())) {
      join(consumer, "kinds");
      joinAsStreams(raw, "kind-streams", "kinds");
      ConnectWorker.join(
          broker().bootstrapServers(),
          "kind-connect",
          "connect",
          ConnectWorker.EAGER_WORKER,
          ConnectWorker.EAGER_ASSIGNMENT);

      open("/groups?q=kind-");
      for (String kind : List.of("consumer", "share", "streams", "connect")) {
        assertThat(row("kind-" + kind).locator("td").nth(2)).hasText(kind);
      }
      screenshots("groups");
      link("kind-consumer").click();
      assertThat(row("127.0.0.1")).containsText(Pattern.compile("5 records\\s+kinds-0, kinds-1"));
      open(GroupPage.url("kind-streams").toString());
      assertThat(page.locator("#members-listing")).containsText("streams-member");
      open(GroupPage.url("kind-connect").toString());
      assertThat(row("http://w:1")).containsText("a-2, a-10, b-0");
      screenshots("group-connect");
    }
    open(GroupPage.url("kind-share").toString());
    assertThat(row("kinds-0")).containsText(Pattern.compile("4 records\\s+3\\s"));
    screenshots("group-share");
    open(GroupPage.url("reset", "kind-share").with("to", "shift").with("value", -2).toString());
    button("Apply these offsets").click();
    assertThat(row("kinds-0")).containsText(Pattern.compile("6 records\\s+1\\s"));
  }

  private static void joinAsStreams(RawClient raw, String group, String topic) {
    var part =
        new StreamsGroupHeartbeatRequestData.Subtopology()
            .setSubtopologyId("0")
            .setSourceTopics(List.of(topic));
    var heartbeat =
        new StreamsGroupHeartbeatRequestData()
            .setGroupId(group)
            .setMemberId("streams-member")
            .setProcessId("process")
            .setRebalanceTimeoutMs(60_000)
            .setTopology(
                new StreamsGroupHeartbeatRequestData.Topology().setSubtopologies(List.of(part)))
            .setActiveTasks(List.of())
            .setStandbyTasks(List.of())
            .setWarmupTasks(List.of());
    Machine.await("the coordinator")
        .until(
            () -> raw.call(heartbeat, 0, StreamsGroupHeartbeatResponseData.class).errorCode() == 0);
  }

  private static void join(KafkaConsumer<String, String> consumer, String topic) {
    consumer.subscribe(List.of(topic));
    Machine.await("an assignment")
        .pollInSameThread()
        .until(
            () -> {
              consumer.poll(Duration.ofMillis(20));
              return consumer.assignment().size() == 2;
            });
  }

  /** A new topic of two partitions. Returns the first, which has the records. */
  private static TopicPartition fill(String topic, int records) throws Exception {
    broker().createTopic(topic, 2, Map.of());
    var partition = new TopicPartition(topic, 0);
    write(partition, records);
    return partition;
  }

  private static void write(TopicPartition partition, int records) throws Exception {
    try (var producer = producer(Map.of())) {
      for (int i = 0; i < records; i++) {
        var _ =
            producer.send(
                new ProducerRecord<>(partition.topic(), partition.partition(), null, "v"));
      }
    }
  }

  private static KafkaProducer<String, String> producer(Map<String, Object> more) {
    Map<String, Object> settings = new HashMap<>(broker().clientSettings());
    settings.putAll(more);
    return new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
  }

  private static KafkaConsumer<String, String> consumer(String group, String protocol) {
    Map<String, Object> settings = new HashMap<>(broker().clientSettings());
    settings.put("group.id", group);
    settings.put("client.id", group + "-client");
    settings.put("group.protocol", protocol);
    settings.put("enable.auto.commit", false);
    settings.put("fetch.max.wait.ms", 50);
    return new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
  }

  private void commit(String group, TopicPartition partition, long offset) throws Exception {
    admin
        .alterConsumerGroupOffsets(group, Map.of(partition, new OffsetAndMetadata(offset)))
        .all()
        .get();
  }

  private long committed(String group, TopicPartition partition) throws Exception {
    return admin
        .listConsumerGroupOffsets(group)
        .partitionsToOffsetAndMetadata()
        .get()
        .get(partition)
        .offset();
  }

  private List<String> groups() throws Exception {
    return admin.listGroups().all().get().stream().map(GroupListing::groupId).toList();
  }
}
