package io.penstock.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.errors.InvalidPartitionsException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BrokerTest {
  @TempDir Path folder;

  @Test
  void recordsOutliveARestartOnTheSamePort() throws Exception {
    String address;
    try (Broker first = start(folder, "127.0.0.1:0")) {
      address = first.bootstrapServers();
      assertThat(send(address)).isZero();
      first.close();
      assertThat(first.stopped()).isCompleted();
    }

    try (Broker second = start(folder, address)) {
      assertThat(send(second.bootstrapServers())).isEqualTo(1);
    }
  }

  @Test
  void aFailedStartGivesUpItsPort() throws IOException {
    Path notAFolder = Files.createFile(folder.resolve("file"));
    int port;
    try (var probe = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = probe.getLocalPort();
    }

    assertThatThrownBy(() -> start(notAFolder, "127.0.0.1:" + port))
        .hasMessageContaining(notAFolder.toString());

    try (var again = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      assertThat(again.isBound()).isTrue();
    }
  }

  @Test
  void aTopicIsCreatedOnceAndRefusedWithKafkasExceptions() throws Exception {
    try (Broker broker = start(folder, "127.0.0.1:0")) {
      broker.createTopic("kept", 1, Map.of("cleanup.policy", "compact"));

      assertThatThrownBy(() -> send(broker.bootstrapServers()))
          .as("a record with no key")
          .hasCauseInstanceOf(InvalidRecordException.class);
      assertThatThrownBy(() -> broker.createTopic("kept", 1, Map.of()))
          .isInstanceOf(TopicExistsException.class);
      assertThatThrownBy(() -> broker.createTopic("a b", 1, Map.of()))
          .isInstanceOf(InvalidTopicException.class);
      assertThatThrownBy(() -> broker.createTopic("empty", 0, Map.of()))
          .isInstanceOf(InvalidPartitionsException.class);
    }
  }

  private static Broker start(Path data, String address) {
    return Broker.start(Map.of("log.dirs", data.toString(), "listeners", "PLAINTEXT://" + address));
  }

  private static long send(String address) throws Exception {
    Map<String, Object> settings = Map.of("bootstrap.servers", address);
    try (var producer =
        new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      return producer.send(new ProducerRecord<>("kept", "value")).get().offset();
    }
  }
}
