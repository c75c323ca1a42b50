package io.penstock.systemtest.console;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.PartitionWriter;
import io.penstock.client.PenstockClient;
import io.penstock.client.Transport;
import io.penstock.console.WebConsole;
import io.penstock.console.server.WebServer;
import io.penstock.rdma.RdmaTest;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.net.CookieManager;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the fast path page says of rdma, over plain HTTP: the guest has no browser. */
@RdmaTest
@Tag("long")
class RdmaFastPathTest {
  @RegisterExtension static final Rig rig = new Rig();

  @Test
  void aWriterIsShownWithItsQueuePairAndLeavesNoneBehind() throws Exception {
    BrokerProcess broker = rig.broker().offer(Transport.RDMA).start();
    broker.createTopic("t", 1, Map.of());
    Map<String, Object> settings = new HashMap<>(broker.clientSettings());
    settings.put("client.id", "far-writer");
    var listen = new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0);
    try (var console = WebServer.withToken(listen, broker.clientSettings(), WebConsole.routes());
        var http = HttpClient.newBuilder().cookieHandler(new CookieManager()).build()) {
      text(http, console.address());
      URI page = console.address().resolve("/fast-path");
      try (var client = new PenstockClient(settings);
          PartitionWriter writer = client.openWriter(new TopicPartition("t", 0))) {
        writer.append(new byte[1]);
        writer.sync();

        Machine.await("the writer's row")
            .untilAsserted(
                () ->
                    assertThat(text(http, page))
                        .contains("0 on shm, 1 on rdma")
                        .containsPattern(
                            "In quarantine 1 [\\d.]+ KiB of \\S+ \\S+ [\\d.]+ [KM]iB 1 [1-9]\\d* 0 objects")
                        .containsPattern(
                            "far-writer rdma Not shm: the broker has transports=rdma.* queue pair \\d+ 1 [\\d.]+ KiB"));
        System.out.println(text(http, page));
      }
      Machine.await("the queue pair to go")
          .untilAsserted(
              () ->
                  assertThat(text(http, page))
                      .contains("No connections")
                      .containsPattern(
                          "In quarantine 1 0 B of \\S+ \\S+ \\S+ \\S+ 0 \\d+ 0 objects"));
    }
  }

  /** A page's words, without its markup. */
  private static String text(HttpClient http, URI page) throws Exception {
    String html =
        http.send(HttpRequest.newBuilder(page).build(), HttpResponse.BodyHandlers.ofString())
            .body();
    return html.replaceAll("<[^>]*>", " ").replaceAll("\\s+", " ");
  }
}
