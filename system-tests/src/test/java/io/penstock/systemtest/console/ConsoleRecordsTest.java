package io.penstock.systemtest.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Request;
import com.microsoft.playwright.Route;
import com.microsoft.playwright.options.AriaRole;
import io.penstock.console.WebConsole;
import io.penstock.console.server.WebServer;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Cluster;
import io.penstock.systemtest.harness.Machine;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.Test;

/** The pages that browse, search, follow and send records. */
class ConsoleRecordsTest extends InBrowser {
  private static final String MARKUP =
      "</pre></td><img src=x onerror=alert(1)><script>alert(2)</script>";

  @Test
  void recordsAreBrowsedFromTheEndAnOffsetOrATimeAndFiltered() throws Exception {
    broker().createTopic("orders", 2, Map.of());
    long startMs = System.currentTimeMillis() - 600_000;
    try (var producer = producer(broker().clientSettings())) {
      for (int i = 0; i < 120; i++) {
        String order =
            "{\"order\":%d,\"item\":\"%s\",\"price\":%d.50}"
                .formatted(i, i % 40 == 7 ? "Kettle" : "cup", i);
        var record =
            new ProducerRecord<>(
                "orders", i % 2, startMs + 1000L * i, utf8("customer-" + i), utf8(order));
        record.headers().add("source", utf8("web")).add("trace", utf8("t" + i));
        var _ = producer.send(record);
      }
    }

    open("/topics/orders/records");
    assertThat(keys()).hasText(customers(119, 70));
    screenshots("records");
    link("Older").click();
    assertThat(keys()).hasText(customers(69, 20));
    page.reload();
    assertThat(keys()).hasText(customers(69, 20));
    link("Newer").click();
    assertThat(keys()).hasText(customers(70, 119));

    field("Start").selectOption("At a time");
    field("Offset or time").fill("yesterday");
    button("Show records").click();
    assertThat(page.getByRole(AriaRole.ALERT)).containsText("is not a time");
    field("Offset or time").fill(Instant.ofEpochMilli(startMs + 117_000).toString());
    button("Show records").click();
    assertThat(keys()).hasText(customers(117, 119));

    open("/topics/orders/records?from=offset&at=58&partition=1");
    assertThat(keys()).hasText(new String[] {"customer-117", "customer-119"});
    open("/topics/orders/records?value=kettle&key=mer-4");
    assertThat(keys()).hasText(customers(47, 47));
    open("/topics/orders/records?header=trace%3Dt99");
    assertThat(keys()).hasText(customers(99, 99));
    assertThat(page.locator("#progress")).containsText("Found 1 record in 120 offsets");
    assertThat(page.locator(".header")).hasText(new String[] {"source: web", "trace: t99"});
    link("49").click();
    assertThat(page.locator("#value")).containsText("\"price\": 99.50");
    screenshots("record");
  }

  @Test
  void markupBinaryAndControlCharactersStayText() throws Exception {
    broker().createTopic("odd", 1, Map.of());
    byte[] binary = new byte[200_000];
    new Random(18).nextBytes(binary);
    try (var producer = producer(broker().clientSettings())) {
      var record = new ProducerRecord<>("odd", utf8(MARKUP), utf8(MARKUP));
      record.headers().add("<b>" + (char) 0x202e, utf8("<i>\n")).add("none", null);
      var _ = producer.send(record);
      var _ = producer.send(new ProducerRecord<>("odd", new byte[] {0, -1}, binary));
      var _ =
          producer.send(
              new ProducerRecord<>(
                  "odd", new byte[0], utf8("[".repeat(60_000) + "]".repeat(60_000))));
      var _ = producer.send(new ProducerRecord<>("odd", utf8("gone"), null));
    }

    open("/topics/odd/records?from=oldest");
    assertThat(keys()).hasText(new String[] {MARKUP, "00 ff", "empty", "gone"});
    assertThat(page.locator(".header")).hasText(new String[] {"<b>\\u202e: <i>\\n", "none: null"});
    assertThat(page.locator("tbody :is(img, script, b)")).hasCount(0);
    screenshots("records-odd");
    link("0").click();
    assertThat(page.locator("#value")).hasText(MARKUP);

    open("/topics/odd/records/0/1");
    screenshots("record-binary");
    link("Next part").click();
    assertThat(page.locator("#value"))
        .containsText("00020000 " + HexFormat.ofDelimiter(" ").formatHex(binary, 0x20000, 0x20010));
    assertThat(page.waitForDownload(() -> link("Download the value").click()).path())
        .hasBinaryContent(binary);

    open("/topics/odd/records/0/2?show=json");
    assertThat(page.locator("main")).containsText("too deep to indent");
    open("/topics/odd/records/0/4");
    assertThat(page.getByRole(AriaRole.ALERT)).containsText("no record at offset 4");
  }

  @Test
  void aRecordIsSentAndATombstoneIsAskedAboutFirst() throws Exception {
    broker().createTopic("sent", 3, Map.of("cleanup.policy", "compact"));

    open("/topics/sent/send");
    field("Key").fill("k");
    field("Value").fill("\none\ntwo é");
    field("Headers").fill("a=b=c");
    field("Partition").fill("3");
    button("Send").click();
    assertThat(page.getByRole(AriaRole.ALERT)).containsText("has no partition 3");
    screenshots("send");
    field("Partition").fill("2");
    button("Send").click();
    assertThat(page.locator("h1")).hasText("Partition 2, offset 0");
    assertThat(page.locator("#value").textContent()).isEqualTo("\none\ntwo é");
    assertThat(page.locator("tbody :is(th, td)")).hasText(new String[] {"a", "b=c"});

    open("/topics/sent/send");
    field("Key").fill("6b");
    field("Key and value are written as").selectOption("Hex");
    field("Tombstone").check();
    button("Send").click();
    assertThat(page.locator(".losses")).containsText("Every earlier record with the key “k”");
    button("Send tombstone").click();
    assertThat(page.locator("main")).containsText("this is a tombstone");
    assertThat(page.locator("#key")).hasText("k");
  }

  @Test
  void aLongSearchGoesOnByItselfAndIsCancelledAndContinued() throws Exception {
    broker().createTopic("hay", 1, Map.of());
    Map<String, Object> settings = new HashMap<>(broker().clientSettings());
    settings.put("compression.type", "zstd");
    try (var producer = producer(settings)) {
      var _ = producer.send(new ProducerRecord<>("hay", utf8("needle"), new byte[1]));
      for (int i = 0; i < 150; i++) {
        var _ = producer.send(new ProducerRecord<>("hay", new byte[1_000_000]));
      }
    }
    // The search's second request is held back, so that there is something to cancel.
    List<Route> held = new ArrayList<>();
    Pattern goingOn = Pattern.compile("effort=");
    page.route(goingOn, held::add);
    List<Request> abandoned = new ArrayList<>();
    page.onRequestFailed(abandoned::add);

    open("/topics/hay/records?key=needle");
    page.waitForCondition(() -> !held.isEmpty());
    assertThat(page.locator("#progress"))
        .containsText(Pattern.compile("Found 0 records in \\d+ offsets .* \\d+ older left"));
    screenshots("records-searching");
    button("Cancel").click();
    page.waitForCondition(() -> !abandoned.isEmpty());
    assertThat(page.getByText("Stopped.")).isVisible();
    assertThat(held).hasSize(1);

    page.unroute(goingOn);
    link("Continue").click();
    assertThat(keys()).hasText("needle");
    assertThat(page.locator("#progress")).containsText("none older left");
  }

  @Test
  void followingMissesAndRepeatsNothingWhenTheLeaderDies() throws Exception {
    Cluster cluster = rig.cluster(3).start();
    cluster.createTopic("live", 1, 3, Map.of());
    BrokerProcess leader = cluster.awaitLeader(cluster.admin(), "live", 0);
    var listen = new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0);
    enter(
        rig.own(WebServer.withToken(listen, cluster.clientSettings(), WebConsole.routes()))
            .address());
    // The broker that the console asks may hear of the topic last.
    Machine.await("the topic").pollInSameThread().until(() -> open("/topics/live/records").ok());
    button("Follow live").click();
    assertThat(page.getByText("Waiting for records")).isVisible();
    assertThat(page.locator("#progress")).not().containsText("No answer");

    try (var producer = producer(cluster.clientSettings())) {
      for (int i = 0; i < 6; i++) {
        producer.send(new ProducerRecord<>("live", utf8("customer-" + i), utf8("paid"))).get();
        if (i == 1) {
          assertThat(keys()).hasText(customers(1, 0));
        } else if (i == 2) {
          leader.kill();
        }
      }
    }

    assertThat(keys()).hasText(customers(5, 0));
    screenshots("records-live");
    button("Pause").click();
    assertThat(page.getByText("Paused", new Page.GetByTextOptions().setExact(true))).isVisible();
    link("Partitions").click();
    assertThat(page.locator("#partition-0")).containsText("short of replicas");
  }

  private Locator keys() {
    return page.locator("td.key");
  }

  private static String[] customers(int first, int last) {
    return IntStream.rangeClosed(0, Math.abs(last - first))
        .mapToObj(i -> "customer-" + (first < last ? first + i : first - i))
        .toArray(String[]::new);
  }

  private static KafkaProducer<byte[], byte[]> producer(Map<String, Object> settings) {
    return new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
  }

  private static byte[] utf8(String text) {
    return text.getBytes(UTF_8);
  }
}
