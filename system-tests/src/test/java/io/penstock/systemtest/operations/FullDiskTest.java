package io.penstock.systemtest.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Cluster;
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
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A broker on a small file system, mounted in a namespace of the test's own. */
class FullDiskTest {
  private static final String VALUE = "x".repeat(100_000);

  @RegisterExtension final Rig rig = new Rig();

  @Test
  void aBrokerStartsOnAFullDiskAndRecoversWhenATopicIsDeleted() throws Exception {
    BrokerProcess broker = rig.broker();
    Path filler = putOnSmallDisk(broker);
    broker.start();
    broker.createTopic("kept", 1, Map.of());
    broker.createTopic("spare", 1, Map.of());
    send(broker, "kept", 3);
    send(broker, "spare", 130);

    // Twice, since the first start must leave room for the next.
    for (int round = 0; round < 2; round++) {
      broker.kill();
      fill(filler);
      broker.start();
      fill(filler);
      assertThatThrownBy(() -> send(broker, "kept", 1))
          .hasCauseInstanceOf(KafkaStorageException.class);
      assertThat(read(broker, 3)).containsExactly(VALUE, VALUE, VALUE);
    }

    broker.admin().deleteTopics(List.of("spare")).all().get();
    Machine.await("the deleted topic's space").until(() -> broker.log().contains("has room again"));
    assertThat(send(broker, "kept", 1)).isEqualTo(3);
  }

  @Test
  void aFullLeaderHandsOverSaysWhyAndComesBack() throws Exception {
    Cluster cluster = rig.cluster(2).set("auto.leader.rebalance.enable", false);
    MetricsPort port = MetricsPort.free();
    BrokerProcess small = cluster.broker(1).set("metrics.listener", port.address());
    Path filler = putOnSmallDisk(small);
    cluster.start();
    Admin admin = cluster.admin();
    for (String topic : List.of("busy", "idle")) {
      rig.createTopic(
          cluster.bootstrapServers(),
          new NewTopic(topic, Map.of(0, List.of(1, 2)))
              .configs(Map.of("min.insync.replicas", "1")));
    }

    // Records fill the disk first, and every one of them is stored.
    var text = new StringSerializer();
    try (var producer = new KafkaProducer<>(cluster.clientSettings(), text, text)) {
      for (int offset = 0; offset < 330; offset++) {
        assertThat(producer.send(new ProducerRecord<>("busy", VALUE)))
            .succeedsWithin(Machine.patience())
            .extracting(RecordMetadata::offset)
            .isEqualTo((long) offset);
      }
    }
    awaitInSync(admin, 2);
    assertThat(port.status("/ready")).isEqualTo(503);
    assertThat(port.refusal("/ready")).contains(small.dataFolder().toString(), "is full");
    assertThat(small.log()).containsPattern("Handing over.* is full");

    // Both voters must write this to their Raft logs. It frees the disk that is out of sync too.
    admin
        .deleteRecords(Map.of(new TopicPartition("busy", 0), RecordsToDelete.beforeOffset(330)))
        .all()
        .get();
    awaitInSync(admin, 1, 2);
    assertThat(port.status("/ready")).isEqualTo(200);

    // Then another program does, with nothing being produced.
    admin.electLeaders(ElectionType.PREFERRED, null).partitions().get();
    small.freeze(); // Or the program, still writing, could take the ballast's room as well.
    fill(filler);
    small.thaw();
    awaitInSync(admin, 2);
    assertThat(port.status("/ready")).isEqualTo(503);
    Machine.await("room for the Raft log").until(() -> filler.toFile().getUsableSpace() > 2 << 20);
    Files.delete(filler);
    awaitInSync(admin, 1, 2);
  }

  /** Returns a path on the same disk. */
  private Path putOnSmallDisk(BrokerProcess broker) {
    Child probe = rig.program("unshare", "--map-root-user", "--mount", "true").start();
    boolean able = probe.awaitExit() == 0;
    String obstacle = "A small file system needs user namespaces: " + probe.stderr();
    assumeTrue(able || Boolean.parseBoolean(System.getenv("CI")), obstacle);
    assertThat(able).as(obstacle).isTrue();

    Path disk = broker.dataFolder();
    Child holder =
        rig.program(
                "unshare",
                "--map-root-user",
                "--mount",
                "sh",
                "-c",
                "mount -t tmpfs -o size=32m tmpfs \"$0\" && echo ready && exec sleep infinity",
                disk.toString())
            .start()
            .awaitStdout("ready");
    String pid = Long.toString(holder.pid());
    broker
        .set("log.dirs", disk.resolve("data"))
        .adjust(run -> run.under("nsenter", "-t", pid, "-U", "-m", "--preserve-credentials"));
    return Path.of("/proc", pid, "root", disk.toString(), "filler");
  }

  private static void awaitInSync(Admin admin, Integer... ids) {
    Machine.await("the in-sync sets " + List.of(ids))
        .ignoreExceptions()
        .untilAsserted(
            () ->
                assertThat(admin.describeTopics(List.of("busy", "idle")).allTopicNames().get())
                    .allSatisfy(
                        (_, topic) ->
                            assertThat(topic.partitions().getFirst().isr())
                                .map(Node::id)
                                .containsExactlyInAnyOrder(ids)));
  }

  private static void fill(Path filler) {
    assertThatThrownBy(
            () -> {
              try (OutputStream out =
                  Files.newOutputStream(
                      filler, StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
                out.write(new byte[32 << 20]);
              }
            })
        .isInstanceOf(IOException.class)
        .hasMessageContaining("No space left");
  }

  /** Returns the last offset. */
  private static long send(BrokerProcess broker, String topic, int count) throws Exception {
    Map<String, Object> settings = new HashMap<>(broker.clientSettings());
    settings.put("enable.idempotence", false);
    settings.put("retries", 0);
    try (var producer =
        new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      long offset = -1;
      for (int i = 0; i < count; i++) {
        offset = producer.send(new ProducerRecord<>(topic, VALUE)).get().offset();
      }
      return offset;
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
