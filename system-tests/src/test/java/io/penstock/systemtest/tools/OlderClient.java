package io.penstock.systemtest.tools;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** An application that is run on kafka-clients 3.9, and prints what it sees. */
final class OlderClient {
  static final List<String> CODECS = List.of("none", "gzip", "snappy", "lz4", "zstd");

  private static final String NAME = "older";

  private OlderClient() {}

  public static void main(String[] arguments) throws ExecutionException, InterruptedException {
    Map<String, Object> settings =
        new HashMap<>(
            Map.of(
                "bootstrap.servers",
                arguments[0],
                "group.id",
                NAME,
                "auto.offset.reset",
                "earliest"));
    try (Admin admin = Admin.create(settings)) {
      admin.metrics().entrySet().stream()
          .filter(metric -> metric.getKey().name().equals("version"))
          .limit(1)
          .forEach(metric -> System.out.println(metric.getValue().metricValue()));
      admin.createTopics(List.of(new NewTopic(NAME, 1, (short) 1))).all().get();
      for (String codec : CODECS) {
        settings.put("compression.type", codec);
        try (var producer =
            new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
          producer.send(new ProducerRecord<>(NAME, codec)).get();
        }
      }
      try (var consumer =
          new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
        consumer.subscribe(List.of(NAME));
        for (int seen = 0; seen < CODECS.size(); ) {
          for (ConsumerRecord<String, String> record : consumer.poll(Duration.ofSeconds(1))) {
            System.out.println(record.value());
            seen++;
          }
        }
        System.out.println(
            admin.describeConsumerGroups(List.of(NAME)).all().get().get(NAME).members().size()
                + " member");
      }
    }
  }
}
