package io.penstock.systemtest.tools;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.Machine;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Writes and reads whole topics with stock clients, to set up and to check what a tool did. */
final class Topics {
  private Topics() {}

  static void write(String servers, List<ProducerRecord<String, String>> records) {
    try (var producer =
        new KafkaProducer<>(
            Map.<String, Object>of("bootstrap.servers", servers),
            new StringSerializer(),
            new StringSerializer())) {
      assertThat(records.stream().map(producer::send).toList())
          .allSatisfy(send -> assertThat(send).succeedsWithin(Machine.patience()));
    }
  }

  /** Everything that a partition holds now. */
  static List<ConsumerRecord<String, String>> read(String servers, TopicPartition partition) {
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers", servers, "auto.offset.reset", "earliest", "fetch.max.wait.ms", 10);
    try (var consumer =
        new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.assign(List.of(partition));
      long end = consumer.endOffsets(List.of(partition)).get(partition);
      List<ConsumerRecord<String, String>> records = new ArrayList<>();
      Machine.await("the end of " + partition)
          .until(
              () -> {
                consumer.poll(Duration.ofMillis(20)).forEach(records::add);
                return consumer.position(partition) >= end;
              });
      return records;
    }
  }

  static Map<TopicPartition, Long> committed(Admin admin, String group) {
    return get(admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata())
        .entrySet()
        .stream()
        .collect(Collectors.toMap(Map.Entry::getKey, entry -> entry.getValue().offset()));
  }

  static <T> T get(KafkaFuture<T> future) {
    return future.toCompletionStage().toCompletableFuture().join();
  }
}
