package io.penstock.systemtest.contract;

import java.util.Map;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.consumer.ShareConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;

/** An implementation of Kafka's client interfaces, as its constructors. */
record Clients(
    Function<Map<String, Object>, Producer<?, ?>> newProducer,
    Function<Map<String, Object>, Consumer<?, ?>> newConsumer,
    Function<Map<String, Object>, ShareConsumer<?, ?>> newShareConsumer,
    Map<String, Object> settings) {

  static final Clients STOCK =
      new Clients(KafkaProducer::new, KafkaConsumer::new, KafkaShareConsumer::new, Map.of());
}
