package io.penstock.systemtest.consumer;

import io.penstock.client.PenstockConsumer;
import io.penstock.client.PenstockProducer;
import io.penstock.client.PenstockShareConsumer;
import io.penstock.client.Transport;
import java.io.IOException;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;

/** Uses both Penstock classes on whichever kafka-clients it is given, and prints what it sees. */
final class PinnedApplication {
  private PinnedApplication() {}

  /** Takes the servers, the transport and the topic. */
  public static void main(String[] arguments)
      throws ExecutionException, InterruptedException, IOException {
    String topic = arguments[2];
    TopicPartition partition = new TopicPartition(topic, 0);
    var settings = Members.settings(arguments[0], Transport.valueOf(arguments[1]), topic);
    settings.put("compression.type", "lz4");
    Properties version = new Properties();
    version.load(TopicPartition.class.getResourceAsStream("/kafka/kafka-version.properties"));
    System.out.println(version.getProperty("version"));
    try (var producer =
            new PenstockProducer<>(settings, new StringSerializer(), new StringSerializer());
        var consumer = new PenstockConsumer<String, String>(settings)) {
      var sent = new ProducerRecord<>(topic, "key", "value");
      sent.headers().add("header", null);
      System.out.println("sent at " + producer.send(sent).get().offset());

      consumer.subscribe(List.of(topic));
      ConsumerRecord<String, String> read = Members.next(consumer);
      System.out.println(read.key() + " " + read.value() + " " + read.headers().toArray()[0].key());
      consumer.commitSync();
      System.out.println("committed " + consumer.committed(partition).offset());
      System.out.println("ends at " + consumer.endOffsets(List.of(partition)).get(partition));
      System.out.println(producer.transports().values() + " " + consumer.transports().values());
    }
    try {
      new PenstockShareConsumer<>(settings).close();
    } catch (KafkaException e) {
      System.out.println(e.getMessage());
    }
  }
}
