package io.penstock.systemtest.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A lone broker on a small file system, mounted in a namespace of the test's own. */
class FullDiskTest {
  private static final String VALUE = "x".repeat(100_000);

  @RegisterExtension final Rig rig = new Rig();

  @Test
  void aBrokerStartsOnAFullDiskAndRecoversWhenATopicIsDeleted() throws Exception {
    Child probe = rig.program("unshare", "--map-root-user", "--mount", "true").start();
    boolean able = probe.awaitExit() == 0;
    String obstacle = "A small file system needs user namespaces: " + probe.stderr();
    assumeTrue(able || Boolean.parseBoolean(System.getenv("CI")), obstacle);
    assertThat(able).as(obstacle).isTrue();

    BrokerProcess broker = rig.broker();
    Path disk = broker.dataFolder();
    Child holder =
        rig.program(
                "unshare",
                "--map-root-user",
                "--mount",
                "sh",
                "-c",
                "mount -t tmpfs -o size=16m tmpfs \"$0\" && echo ready && exec sleep infinity",
                disk.toString())
            .start()
            .awaitStdout("ready");
    String pid = Long.toString(holder.pid());
    Path filler = Path.of("/proc", pid, "root", disk.toString(), "filler");
    broker
        .set("log.dirs", disk.resolve("data"))
        .adjust(run -> run.under("nsenter", "-t", pid, "-U", "-m", "--preserve-credentials"))
        .start();
    for (String topic : List.of("kept", "spare")) {
      broker.createTopic(topic, 1, Map.of());
      for (int i = 0; i < 3; i++) {
        send(broker, topic);
      }
    }

    // Twice, since the first start must leave room for the next.
    for (int round = 0; round < 2; round++) {
      broker.kill();
      fill(filler);
      broker.start();
      fill(filler);
      assertThatThrownBy(() -> send(broker, "kept"))
          .hasCauseInstanceOf(KafkaStorageException.class);
      assertThat(read(broker, 3)).containsExactly(VALUE, VALUE, VALUE);
    }

    broker.admin().deleteTopics(List.of("spare")).all().get();
    Machine.await("the deleted topic's space")
        .until(() -> filler.toFile().getUsableSpace() > 2L * VALUE.length());
    assertThat(send(broker, "kept")).isEqualTo(3);
  }

  private static void fill(Path filler) {
    assertThatThrownBy(
            () -> {
              try (OutputStream out =
                  Files.newOutputStream(
                      filler, StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
                out.write(new byte[16 << 20]);
              }
            })
        .isInstanceOf(IOException.class);
    assertThat(filler.toFile().getUsableSpace()).isZero();
  }

  private static long send(BrokerProcess broker, String topic) throws Exception {
    Map<String, Object> settings = new HashMap<>(broker.clientSettings());
    settings.put("enable.idempotence", false);
    settings.put("retries", 0);
    try (var producer =
        new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      return producer.send(new ProducerRecord<>(topic, VALUE)).get().offset();
    }
  }

  private static List<String> read(BrokerProcess broker, int count) {
    List<String> values = new ArrayList<>();
    var partition = new TopicPartition("kept", 0);
    try (var consumer =
        new KafkaConsumer<>(
            broker.clientSettings(), new StringDeserializer(), new StringDeserializer())) {
      consumer.assign(List.of(partition));
      consumer.seek(partition, 0);
      Machine.await(count + " records")
          .until(
              () -> {
                consumer.poll(Duration.ofMillis(100)).forEach(each -> values.add(each.value()));
                return values.size() >= count;
              });
    }
    return values;
  }
}
