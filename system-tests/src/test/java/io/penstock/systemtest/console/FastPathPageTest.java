package io.penstock.systemtest.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.PartitionReader;
import io.penstock.client.PartitionWriter;
import io.penstock.client.PenstockClient;
import io.penstock.client.Transport;
import io.penstock.console.WebConsole;
import io.penstock.console.groups.GroupPage;
import io.penstock.console.server.WebServer;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Cluster;
import io.penstock.systemtest.harness.Machine;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Am I on the fast path, and if not, why? */
class FastPathPageTest extends InBrowser {
  private static final InetSocketAddress ANY_PORT =
      new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0);

  @Test
  void eachClientHasItsTransportAndTheReason() throws Exception {
    broker().createTopic("paths", 1, Map.of());
    var partition = new TopicPartition("paths", 0);
    Map<String, Object> slow = named(broker().clientSettings(Transport.TCP), "path-slow");
    try (var fast = new PenstockClient(named(broker().clientSettings(), "path-<i>fast"));
        var chosen = new PenstockClient(slow);
        var limited = new PenstockClient(named(broker().clientSettings(), "path-limited"));
        var stock =
            new KafkaProducer<>(
                named(broker().clientSettings(), "path-stock"),
                new StringSerializer(),
                new StringSerializer())) {
      write(fast, partition);
      write(chosen, partition);
      stock.send(new ProducerRecord<>("paths", "v")).get();
      PartitionReader reader = limited.openReader(partition, 0);

      open("/quotas/add");
      field("Client id").fill("path-limited");
      field("Bytes read in a second").fill("1GiB");
      button("Set quota").click();
      assertThat(row("path-limited")).containsText("1.0 GiB/s");

      open("/fast-path?q=path-");
      Machine.await("the quota to bind")
          .pollInSameThread()
          .until(
              () -> {
                reader.poll(_ -> {}, 1);
                page.reload();
                return row("path-limited").getByText("shm, copied").count() == 1;
              });
      assertThat(row("path-limited")).containsText("Remove the quota");
      assertThat(row("path-<i>fast").locator(".badge")).hasText("shm");
      assertThat(row("path-slow")).containsText("Set penstock.transport=auto");
      assertThat(row("path-stock"))
          .containsText(Pattern.compile("tcp, stock client.*apache-kafka-java", Pattern.DOTALL));
      assertThat(page.locator("[aria-label=brokers] tbody tr"))
          .containsText(Pattern.compile("0 B of [\\d.]+ [MG]iB"));
      screenshots("fast-path");

      button("Audit").click();
      assertThat(page.locator("main")).containsText("The counts agree");
      screenshots("audit");
    }
  }

  @Test
  void aFallbackComesWithTheClientsOwnReasons() throws Exception {
    String server = rig.embeddedBroker(Map.of("transports", "tcp")).bootstrapServers();
    rig.createTopic(server, new NewTopic("far", 1, (short) 1));
    Map<String, Object> settings = Map.of("bootstrap.servers", server);
    try (var console = WebServer.withToken(ANY_PORT, settings, WebConsole.routes());
        var client = new PenstockClient(named(settings, "remote"))) {
      write(client, new TopicPartition("far", 0));
      enter(console.address());
      open("/fast-path?q=remote");
      assertThat(row("remote")).containsText("tcp, fell back");
      assertThat(row("remote"))
          .containsText("Not shm: the broker has transports=tcp. Change that on the broker");
      assertThat(row("remote")).containsText("Not rdma: ");
    }
  }

  @Test
  @Tag("long")
  void aBrokerThatDiesIsLeftOutAndSoIsTheLagOnIt() throws Exception {
    Cluster cluster = rig.cluster(3).start();
    rig.createTopic(
        cluster.bootstrapServers(),
        new NewTopic("far", Map.of(0, List.of(1), 1, List.of(2), 2, List.of(3))));
    Admin admin = cluster.admin();
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
    for (int partition = 0; partition < 3; partition++) {
      offsets.put(new TopicPartition("far", partition), new OffsetAndMetadata(0));
    }
    admin.alterConsumerGroupOffsets("distant", offsets).all().get();
    BrokerProcess leader = cluster.awaitLeader(admin, "far", 0);
    BrokerProcess other = cluster.awaitLeader(admin, "far", 1);
    try (var console =
            WebServer.withToken(ANY_PORT, cluster.clientSettings(), WebConsole.routes());
        var client = new PenstockClient(named(cluster.clientSettings(), "remote"))) {
      write(client, new TopicPartition("far", 0));
      enter(console.address());
      open("/fast-path?q=remote");
      other.kill();
      assertThat(page.locator("main")).containsText("Broker " + other.id() + " is left out");
      assertThat(row("remote").locator("td.number").first()).hasText(String.valueOf(leader.id()));
      screenshots("fast-path-broker-down");

      open(GroupPage.url("distant").toString());
      assertThat(page.locator("#summary")).containsText("The lag of 1 partition is not known");
      assertThat(row("far-0")).containsText("1 record");
      screenshots("group-broker-down");
      open("/groups");
      assertThat(page.locator("#summary")).containsText("The lag of 1 group is not known");
    }
  }

  /** The writer stays open until its client closes. */
  private static void write(PenstockClient client, TopicPartition partition) {
    PartitionWriter writer = client.openWriter(partition);
    writer.append(new byte[1]);
    writer.sync();
  }

  private static Map<String, Object> named(Map<String, Object> settings, String clientId) {
    Map<String, Object> named = new HashMap<>(settings);
    named.put("client.id", clientId);
    return named;
  }
}
