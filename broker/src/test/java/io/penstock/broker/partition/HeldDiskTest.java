package io.penstock.broker.partition;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.penstock.broker.Broker;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** A whole broker in which opening a log hangs, because its checkpoint file is a named pipe. */
@EnabledOnOs(OS.LINUX)
class HeldDiskTest {
  @TempDir Path path;

  @Test
  void writesAndTheControllerGoOnWhileLogsWaitForTheDisk() throws Exception {
    var text = new StringSerializer();
    try (Broker broker = start(Map.of("num.recovery.threads.per.data.dir", "1"));
        Admin admin = Admin.create(client(broker));
        var producer = new KafkaProducer<>(client(broker), text, text)) {
      var created =
          admin.createTopics(List.of(topic("growing", 1), topic("doomed", 20), topic("busy", 1)));
      created.all().get();
      assertThat(foldersOf("doomed")).hasSize(20);
      Path pipe = pipeAsCheckpoint("growing-1", created.topicId("growing").get());

      Future<Void> grown =
          admin.createPartitions(Map.of("growing", NewPartitions.increaseTo(20))).all();
      // Opening a pipe waits for its reader, so the worker is held from here on.
      try (OutputStream _ = Files.newOutputStream(pipe);
          Admin other = Admin.create(client(broker))) {
        Files.delete(pipe);
        other.deleteTopics(List.of("doomed")).all().get(10, SECONDS);
        producer.send(new ProducerRecord<>("busy", "a")).get(10, SECONDS);
        producer.send(new ProducerRecord<>("growing", 0, null, "b")).get(10, SECONDS);

        assertThat(other.listTopics().names().get()).containsOnly("growing", "busy");
        assertThat(foldersOf("doomed")).hasSize(20);
        assertThat(foldersOf("growing")).hasSize(2);
      }

      grown.get();
      await().until(() -> foldersOf("doomed").isEmpty() && foldersOf("growing").size() == 20);
      assertThat(producer.send(new ProducerRecord<>("growing", 1, null, "c")).get().offset())
          .isZero();
    }
  }

  @Test
  void logsAreRecoveredSideBySide() throws Exception {
    Uuid topicId;
    try (Broker broker = start(Map.of());
        Admin admin = Admin.create(client(broker))) {
      topicId = admin.createTopics(List.of(topic("pair", 2))).topicId("pair").get();
    }
    Path first = pipeAsCheckpoint("pair-0", topicId);
    Path second = pipeAsCheckpoint("pair-1", topicId);

    try (var threads = Executors.newThreadPerTaskExecutor(Thread.ofPlatform().factory())) {
      var bothHeld = new CyclicBarrier(2);
      Future<Integer> one = threads.submit(() -> hold(first, bothHeld));
      Future<Integer> other = threads.submit(() -> hold(second, bothHeld));
      start(Map.of()).close();

      assertThat(List.of(one.get(), other.get())).as("arrivals").containsExactlyInAnyOrder(0, 1);
    }
  }

  private static int hold(Path pipe, CyclicBarrier until) throws Exception {
    try (OutputStream _ = Files.newOutputStream(pipe)) {
      Files.delete(pipe);
      return until.await(30, SECONDS);
    }
  }

  private Broker start(Map<String, String> overrides) {
    Map<String, String> settings = new HashMap<>(overrides);
    settings.put("log.dirs", path.toString());
    settings.put("listeners", "PLAINTEXT://127.0.0.1:0");
    return Broker.start(settings);
  }

  private Path pipeAsCheckpoint(String partition, Uuid topicId) throws Exception {
    Path pipe =
        Files.createDirectories(path.resolve(partition + "." + topicId)).resolve("checkpoint");
    Files.deleteIfExists(pipe);
    assertThat(new ProcessBuilder("mkfifo", pipe.toString()).start().waitFor()).isZero();
    return pipe;
  }

  private List<Path> foldersOf(String topic) throws IOException {
    try (Stream<Path> entries = Files.list(path)) {
      return entries
          .filter(entry -> entry.getFileName().toString().startsWith(topic + "-"))
          .toList();
    }
  }

  private static NewTopic topic(String name, int partitions) {
    return new NewTopic(name, partitions, (short) 1);
  }

  private static Map<String, Object> client(Broker broker) {
    return Map.of("bootstrap.servers", broker.bootstrapServers());
  }
}
