package io.penstock.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.metadata.TopicConfig;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A broker's defaults for topics take effect, and so does every topic config that matters. */
class TopicDefaultsTest {
  private static final int VALUE_BYTES = 100_000;

  @TempDir Path folder;

  @Test
  void theBrokersCodecHoldsUnlessATopicNamesItsOwn() throws Exception {
    try (Broker broker = start("compression.type", "gzip");
        Admin admin = Admin.create(Map.of("bootstrap.servers", broker.bootstrapServers()));
        var producer = producer(broker, "none")) {
      var own = new NewTopic("own", 1, (short) 1).configs(Map.of("compression.type", "producer"));
      admin.createTopics(List.of(own, new NewTopic("usual", 1, (short) 1))).all().get();

      producer.send(new ProducerRecord<>("own", new byte[VALUE_BYTES])).get();
      producer.send(new ProducerRecord<>("usual", new byte[VALUE_BYTES])).get();

      var logs = admin.describeLogDirs(List.of(1)).allDescriptions().get().get(1);
      var replicas = logs.values().iterator().next().replicaInfos();
      assertThat(replicas.get(new TopicPartition("own", 0)).size()).isGreaterThan(VALUE_BYTES);
      assertThat(replicas.get(new TopicPartition("usual", 0)).size()).isBetween(1L, 1000L);
    }
  }

  @Test
  void aDefaultThatNoTopicMayHaveIsRefused() {
    assertThatThrownBy(() -> BrokerSettings.of(Map.of("compression.gzip.level", "0")))
        .isInstanceOf(ConfigException.class);
  }

  @Test
  void aTopicCannotAskForElectionsThatWouldNotHappen() {
    assertThatThrownBy(() -> TopicConfig.validate(Map.of("unclean.leader.election.enable", "true")))
        .isInstanceOf(InvalidConfigurationException.class);
  }

  private Broker start(String key, String value) {
    return Broker.start(
        Map.of("log.dirs", folder.toString(), "listeners", "PLAINTEXT://127.0.0.1:0", key, value));
  }

  private static KafkaProducer<byte[], byte[]> producer(Broker broker, String codec) {
    return new KafkaProducer<>(
        Map.of("bootstrap.servers", broker.bootstrapServers(), "compression.type", codec),
        new ByteArraySerializer(),
        new ByteArraySerializer());
  }
}
