package io.penstock.systemtest.contract;

import java.util.Map;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;

/** An implementation of Kafka's client interfaces, as its two constructors. */
record Clients(
    Function<Map<String, Object>, Producer<?, ?>> newProducer,
    Function<Map<String, Object>, Consumer<?, ?>> newConsumer,
    Map<String, Object> settings) {

  static final Clients STOCK = new Clients(KafkaProducer::new, KafkaConsumer::new, Map.of());
}
