package io.penstock.systemtest.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;

import com.microsoft.playwright.Locator;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Cluster;
import io.penstock.systemtest.harness.Machine;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.Test;

/** Is the cluster well? */
class ClusterPageTest extends InBrowser {
  @Test
  void oneOpenPageFollowsTheClusterFromHealthToTheDeathOfEveryBroker() {
    Cluster cluster = rig.cluster(3).each(BrokerProcess::allowLoggedErrors).start();
    cluster.createTopic("orders", 3, 3, Map.of("min.insync.replicas", "2"));
    cluster.createTopic("strict", 1, 3, Map.of("min.insync.replicas", "3"));
    rig.createTopic(cluster.bootstrapServers(), new NewTopic("lone", Map.of(0, List.of(3))));
    enter(Stage.serve(rig, cluster.clientSettings()));
    Locator problems = page.locator("#problems");
    assertThat(problems).containsText("All is well");
    page.evaluate("window.neverReloaded = true");

    plotsWhatIsWritten(cluster);
    assertThat(page.locator("#latency .latest")).hasText(Pattern.compile("[\\d.,]+ ms"));
    assertThat(page.locator("#throughput canvas")).isVisible();
    screenshots("cluster");

    cluster.broker(3).kill();
    assertThat(problems).containsText("Broker 3 is down. It holds 5 replicas. If another voter");
    assertThat(problems).containsText("1 partition is offline");
    assertThat(problems).containsText("1 partition is below min.insync.replicas");
    assertThat(problems).containsText("4 partitions are short of replicas");
    assertThat(row("lone-0")).containsText("Broker 3 is down");
    assertThat(link("lone-0")).hasAttribute("href", "/topics/lone#partition-0");
    assertThat(page.locator("#events")).containsText("Broker 3 went down");
    screenshots("cluster-broker-down");
    link("Broker 3").first().click();
    assertThat(page).hasURL(Pattern.compile("#broker-3$"));
    assertThat(page.locator("#broker-3")).containsText("down");

    cluster.broker(1).kill();
    cluster.broker(2).kill();
    assertThat(problems).containsText("No broker answers");
    assertThat(page.locator("#figures")).containsText("0 of 3");
    screenshots("cluster-dead");
    Assertions.assertThat(page.evaluate("window.neverReloaded")).isEqualTo(true);
  }

  /** How exact a rate is depends on timing, so this only asks for one. */
  private void plotsWhatIsWritten(Cluster cluster) {
    assertThat(page.locator("#throughput .latest")).hasText("0 records/s");
    var text = new StringSerializer();
    try (var producer = new KafkaProducer<>(cluster.clientSettings(), text, text)) {
      Machine.await("records in the plot")
          .until(
              () -> {
                for (int i = 0; i < 50; i++) {
                  var _ = producer.send(new ProducerRecord<>("orders", "key " + i, "value"));
                }
                return !page.locator("#throughput .latest").textContent().matches("–|0 .*");
              });
    }
  }
}
