package io.penstock.systemtest.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.penstock.client.PartitionReader;
import io.penstock.client.PartitionWriter;
import io.penstock.client.PenstockClient;
import io.penstock.client.PenstockConsumer;
import io.penstock.client.PenstockProducer;
import io.penstock.client.PlainHeader;
import io.penstock.client.Transport;
import io.penstock.client.link.Fallback;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The reader, the writer and the producer against one broker process. */
class ClientTest {
  @RegisterExtension static final Rig rig = new Rig();

  private static final AtomicInteger topics = new AtomicInteger();
  private static BrokerProcess broker;

  @BeforeAll
  static void startBroker() {
    broker = rig.broker().set("auto.create.topics.enable", false).start();
  }

  private static TopicPartition newPartition(Map<String, String> configs) {
    String topic = "t" + topics.incrementAndGet();
    broker.createTopic(topic, 1, configs);
    return new TopicPartition(topic, 0);
  }

  private static PenstockClient client(Transport transport) {
    return rig.own(new PenstockClient(broker.clientSettings(transport)));
  }

  /** To the consumer, this broker is a deposed leader that has not heard of its successor. */
  @ParameterizedTest
  @EnumSource(names = {"SHM", "TCP"})
  void aLeaderOfAnEarlierEpochDoesNotResetAConsumer(Transport transport) {
    TopicPartition partition = newPartition(Map.of());
    Map<String, Object> settings = new HashMap<>(broker.clientSettings(transport));
    settings.put("auto.offset.reset", "earliest");
    var bytes = new ByteArrayDeserializer();
    try (PartitionWriter writer = client(transport).openWriter(partition);
        var consumer = new PenstockConsumer<>(settings, bytes, bytes)) {
      writer.append(Numbers.value(0));
      writer.sync();
      consumer.assign(List.of(partition));
      int epoch = consumer.poll(Machine.patience()).iterator().next().leaderEpoch().orElseThrow();

      consumer.seek(partition, new OffsetAndMetadata(2, Optional.of(epoch + 1), ""));
      assertThat(consumer.poll(Duration.ofMillis(500))).isEmpty();

      writer.append(Numbers.value(1));
      writer.append(Numbers.value(2));
      writer.sync();
      assertThat(consumer.poll(Machine.patience()).iterator().next().offset()).isEqualTo(2);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"SHM", "TCP"})
  void seeksByOffsetAndTime(Transport transport) {
    TopicPartition partition = newPartition(Map.of("retention.ms", "-1"));
    PenstockClient client = client(transport);
    Header header = new PlainHeader("h", new byte[] {1});
    try (PartitionWriter writer = client.openWriter(partition)) {
      for (long i = 0; i < 10; i++) {
        writer.append(1000 + 10 * i, null, Numbers.value(i), header);
      }
    }
    PartitionReader reader = client.openReader(partition, PartitionReader.LATEST);
    assertThat(reader.position()).isEqualTo(10);
    reader.seekToTime(1035);
    List<Header> headers = new ArrayList<>();
    reader.poll(record -> headers.addAll(record.headers()), 1, Duration.ofSeconds(60));
    assertThat(headers).containsExactly(header);
    assertThat(reader.position()).isEqualTo(5);
    assertThat(reader.transport()).contains(transport);
    reader.seekToTime(5000);
    assertThat(reader.position()).isEqualTo(10);

    reader.seek(11);
    assertThatThrownBy(() -> reader.poll(_ -> {}, 1, Duration.ofSeconds(60)))
        .isInstanceOf(org.apache.kafka.clients.consumer.OffsetOutOfRangeException.class);
    reader.seek(PartitionReader.EARLIEST);
    Numbers.assertEndsAt(reader, 10);
  }

  @ParameterizedTest
  @EnumSource(names = {"SHM", "TCP"})
  void batchesAboveTheTopicsLimitAreSplit(Transport transport) {
    TopicPartition partition = newPartition(Map.of("max.message.bytes", "20000"));
    PenstockClient client = client(transport);
    try (PartitionWriter writer = client.openWriter(partition)) {
      LongStream.range(0, 10_000).forEach(i -> writer.append(Numbers.value(i)));
    }
    Numbers.assertEndsAt(client.openReader(partition, 0), 10_000);
  }

  @ParameterizedTest
  @EnumSource(names = {"SHM", "TCP"})
  void theProducerGoesOnAfterARefusedRecord(Transport transport) throws Exception {
    TopicPartition partition = newPartition(Map.of("max.message.bytes", "1000"));
    var bytes = new ByteArraySerializer();
    var producer = rig.own(new PenstockProducer<>(broker.clientSettings(transport), bytes, bytes));
    var first = producer.send(new ProducerRecord<>(partition.topic(), Numbers.value(0)));
    var refused = producer.send(new ProducerRecord<>(partition.topic(), new byte[50_000]));
    var last = producer.send(new ProducerRecord<>(partition.topic(), Numbers.value(1)));

    assertThat(first.get().offset()).isZero();
    assertThatThrownBy(refused::get).hasCauseInstanceOf(RecordTooLargeException.class);
    assertThat(last.get().offset()).isEqualTo(1);
    assertThat(producer.transports()).containsValue(transport);
    assertThat(producer.metrics().values())
        .filteredOn(metric -> metric.metricName().name().equals("record-error-total"))
        .extracting(Metric::metricValue)
        .containsExactly(1.0, 1.0); // In all, and for the topic.
  }

  @Test
  void aMissingTopicOrPartitionIsNamed() {
    PenstockClient client = client(Transport.TCP);
    assertThatThrownBy(() -> client.openWriter(new TopicPartition("absent", 0)))
        .isInstanceOf(UnknownTopicOrPartitionException.class)
        .hasMessageContaining("absent does not exist");
    String topic = newPartition(Map.of()).topic();
    assertThatThrownBy(() -> client.openReader(new TopicPartition(topic, 1), 0))
        .hasMessageContaining("has partitions 0 to 0");
  }

  @Test
  void autoFallsToTcpAndComesBackWithEachRecordStoredOnce() {
    BrokerProcess restarted = rig.broker().start();
    TopicPartition partition = new TopicPartition("t", 0);
    PenstockClient client = rig.own(new PenstockClient(restarted.clientSettings()));
    PartitionWriter writer = client.openWriter(partition);
    PartitionReader reader = client.openReader(partition, 0);
    long next = 0;
    for (Transport transport : List.of(Transport.TCP, Transport.SHM)) {
      for (int i = 0; i < 50_000; i++) {
        writer.append(Numbers.value(next++));
      }
      restarted.kill();
      restarted.offer(transport).start();
      writer.sync();
      Numbers.readUpTo(reader, next);
      await()
          .pollInSameThread()
          .atMost(Duration.ofSeconds(60))
          .untilAsserted(
              () -> {
                writer.poll();
                reader.poll(_ -> {}, 1);
                assertThat(writer.transport()).contains(transport);
                assertThat(reader.transport()).contains(transport);
              });
    }
    Numbers.assertEndsAt(reader, next);
    assertThat(client.fallbacks().keySet()).extracting(Fallback::transport).contains(Transport.SHM);
  }
}
