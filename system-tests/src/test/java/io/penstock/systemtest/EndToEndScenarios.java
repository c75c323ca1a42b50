package io.penstock.systemtest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.PartitionReader;
import io.penstock.client.PenstockClient;
import io.penstock.client.RecordHandler;
import io.penstock.client.Transport;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * The product's main job, with real processes, once for each one-sided transport. A JVM takes long
 * to start in the guest, so each scenario starts as few as it can.
 */
abstract class EndToEndScenarios {
  private static final int SEGMENT_BYTES = 1 << 20;
  private static final Map<String, String> SMALL_SEGMENTS =
      Map.of("segment.bytes", String.valueOf(SEGMENT_BYTES));

  @RegisterExtension final Rig rig = new Rig();

  private final Transport transport;

  EndToEndScenarios(Transport transport) {
    this.transport = transport;
  }

  @Test
  void theDemoVerifiesItsRecords() {
    Child demo = rig.cli("demo", "--records", "20000", "--transport", transport.toString()).run();

    assertThat(demo.stdout())
        .containsPattern("transport +" + transport + "\n")
        .contains("20,000 records", "records/s", "median");
    assertThat(demo.stderr()).doesNotContain("WARN", "ERROR");
  }

  @Test
  void aFileComesBackIdenticalAcrossSegmentRollsAndARestart() throws IOException {
    Path file = sourceCode(4 * SEGMENT_BYTES);
    byte[] bytes = Files.readAllBytes(file);
    String lines = String.valueOf(new String(bytes, UTF_8).chars().filter(c -> c == '\n').count());
    BrokerProcess broker = rig.broker().offer(transport).start();
    broker.createTopic("lines", 1, SMALL_SEGMENTS);

    // The producer and the consumer both live through the restart, in the middle of the file.
    Child consumer =
        broker
            .cli("consume", "lines", "--from-beginning", "--max-messages", lines)
            .arguments("--transport", transport.toString())
            .start();
    Child producer =
        broker.cli("produce", "lines", "--transport", transport.toString()).pipedInput().start();
    int half = bytes.length / 2;
    producer.input().write(bytes, 0, half);
    producer.input().flush();
    Machine.await("a segment's worth to arrive")
        .until(() -> !consumer.isAlive() || Files.size(consumer.stdoutFile()) > SEGMENT_BYTES);
    broker.restart();
    producer.input().write(bytes, half, bytes.length - half);
    producer.input().close();

    assertThat(producer.awaitSuccess().stderr()).contains("over " + transport);
    assertThat(consumer.awaitSuccess().stderr()).contains("over " + transport);
    assertThat(Files.mismatch(consumer.stdoutFile(), file)).as("first wrong byte").isEqualTo(-1);
    assertThat(segmentCount(broker, "lines")).isGreaterThanOrEqualTo(4);

    // What was written before the restart is read from the recovered segments too.
    var again = new ByteArrayOutputStream();
    readAll(
        broker,
        "lines",
        record -> {
          again.writeBytes(record.value());
          again.write('\n');
        });
    assertThat(Arrays.mismatch(again.toByteArray(), bytes)).as("first wrong byte").isEqualTo(-1);
  }

  @Test
  void killingTheBrokerUnderLoadLosesNoAcknowledgedRecord() throws Exception {
    BrokerProcess broker = rig.broker().offer(transport).start();
    broker.createTopic("load", 1, SMALL_SEGMENTS);

    long acknowledged;
    try (var load = new NumberedLoad(broker.clientSettings(transport), "load")) {
      load.awaitAcknowledged(3L * SEGMENT_BYTES / NumberedLoad.RECORD_BYTES);
      assertThat(load.transport()).isEqualTo(transport);
      broker.kill();
      // The writer goes before the broker returns, so that no resend can hide a loss.
      acknowledged = load.abandon();
    }
    broker.start();

    assertThat(readAll(broker, "load", NumberedLoad::verify)).isGreaterThanOrEqualTo(acknowledged);
  }

  /** Reads partition 0 to its end, with no gap in the offsets, and returns the count. */
  private long readAll(BrokerProcess broker, String topic, RecordHandler handler) {
    try (var client = new PenstockClient(broker.clientSettings(transport));
        var reader = client.openReader(new TopicPartition(topic, 0), PartitionReader.LATEST)) {
      long end = reader.position();
      reader.seek(0);
      long count = 0;
      while (reader.position() < end) {
        int read = reader.poll(handler, 10_000, Machine.patience());
        assertThat(read).as("records at offset %d of %d", count, end).isPositive();
        count += read;
      }
      assertThat(reader.transport()).contains(transport);
      assertThat(count).isEqualTo(end);
      return count;
    }
  }

  /** This project's own sources, repeated: empty and long lines, and text that is not ASCII. */
  private Path sourceCode(int minBytes) throws IOException {
    StringBuilder text = new StringBuilder();
    try (Stream<Path> tree = Files.walk(Machine.checkout().resolve("admin-cli/src"))) {
      for (Path source : tree.filter(Files::isRegularFile).sorted().toList()) {
        Files.readAllLines(source).forEach(line -> text.append(line).append('\n'));
      }
    }
    Path file = rig.newFolder("input").resolve("sources.txt");
    return Files.writeString(file, text.toString().repeat(minBytes / text.length() + 1));
  }

  private static long segmentCount(BrokerProcess broker, String topic) throws IOException {
    try (Stream<Path> tree = Files.walk(broker.dataFolder())) {
      return tree.map(path -> broker.dataFolder().relativize(path).toString())
          .filter(path -> path.contains(topic + "-0") && path.endsWith(".log"))
          .count();
    }
  }
}
