package io.penstock.systemtest.consumer;

import io.penstock.client.Transport;
import io.penstock.systemtest.harness.Machine;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;

/** Settings and helpers for consumers whose group is named after their topic. */
final class Members {
  static final Duration BRIEFLY = Duration.ofMillis(20);

  private Members() {}

  static Map<String, Object> settings(String servers, Transport transport, String group) {
    Map<String, Object> settings = new HashMap<>();
    settings.put("bootstrap.servers", servers);
    settings.put("penstock.transport", transport.toString());
    settings.put("group.id", group);
    settings.put("key.deserializer", StringDeserializer.class);
    settings.put("value.deserializer", StringDeserializer.class);
    settings.put("auto.offset.reset", "earliest");
    settings.put("enable.auto.commit", false);
    settings.put("max.poll.records", 1);
    return settings;
  }

  static ConsumerRecord<String, String> next(Consumer<String, String> consumer) {
    return consumer.poll(Machine.patience()).iterator().next();
  }

  static double slotCommits(Consumer<?, ?> consumer) {
    return consumer.metrics().entrySet().stream()
        .filter(metric -> metric.getKey().name().equals("penstock-slot-commit-total"))
        .mapToDouble(metric -> (double) metric.getValue().metricValue())
        .sum();
  }
}
