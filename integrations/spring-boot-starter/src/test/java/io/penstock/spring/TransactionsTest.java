package io.penstock.spring;

import static io.penstock.spring.Apps.app;
import static io.penstock.spring.Apps.awaitTransport;
import static io.penstock.spring.Apps.container;
import static io.penstock.spring.Apps.next;
import static io.penstock.spring.Apps.send;
import static io.penstock.spring.Apps.servers;
import static io.penstock.spring.Apps.transport;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.core.ProducerFactory;
import org.springframework.kafka.transaction.KafkaTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

class TransactionsTest {
  @Configuration(proxyBeanMethods = false)
  @EnableAutoConfiguration
  static class Relay {
    final BlockingQueue<String> committed = new LinkedBlockingQueue<>();
    final AtomicInteger attempts = new AtomicInteger();
    @Autowired KafkaTemplate<String, String> template;

    @KafkaListener(id = "relay", topics = "in")
    void relay(String value) throws Exception {
      int attempt = attempts.incrementAndGet();
      send(template, "out", value + " at attempt " + attempt);
      if (attempt == 1) {
        throw new IllegalStateException("roll it back");
      }
    }

    @KafkaListener(id = "out", topics = "out")
    void out(String value) {
      committed.add(value);
    }
  }

  @Test
  void listenerCommitsItsOutputAndOffsetTogetherOrNotAtAll() throws Exception {
    try (var app =
            app(Relay.class)
                .properties(
                    "spring.kafka.producer.transaction-id-prefix=relay-",
                    "spring.kafka.consumer.isolation-level=read_committed")
                .run();
        var admin = Admin.create(Map.of("bootstrap.servers", servers()))) {
      Relay relay = app.getBean(Relay.class);

      String used =
          relay.template.executeInTransaction(
              inside -> {
                inside.send("in", "order").join();
                return transport(inside.metrics());
              });

      assertThat(used).isEqualTo("shm");
      assertThat(next(relay.committed)).isEqualTo("order at attempt 2");
      awaitTransport(container(app, "relay"), "shm");
      await()
          .untilAsserted(
              () ->
                  assertThat(
                          admin
                              .listConsumerGroupOffsets("relay")
                              .partitionsToOffsetAndMetadata()
                              .get()
                              .values())
                      .extracting(OffsetAndMetadata::offset)
                      .containsExactly(1L));
    }
  }

  /** Its template has the factory as it was made, and its manager the replacement. */
  @Configuration(proxyBeanMethods = false)
  @ImportAutoConfiguration(PenstockAutoConfiguration.class)
  static class KeepsItsFactory {
    final DefaultKafkaProducerFactory<String, String> kept =
        new DefaultKafkaProducerFactory<>(
            Map.of("bootstrap.servers", servers(), "transactional.id", "kept-"),
            new StringSerializer(),
            new StringSerializer());

    @Bean
    ProducerFactory<String, String> producers() {
      return kept;
    }

    @Bean
    KafkaTransactionManager<String, String> manager(ProducerFactory<String, String> producers) {
      return new KafkaTransactionManager<>(producers);
    }
  }

  @Test
  void whoeverKeptTheOriginalFactoryJoinsTheSameTransaction() {
    try (var app = app(KeepsItsFactory.class).run()) {
      var template = new KafkaTemplate<>(app.getBean(KeepsItsFactory.class).kept);

      String used =
          new TransactionTemplate(app.getBean(KafkaTransactionManager.class))
              .execute(
                  status -> {
                    template.send("kept", "joined").join();
                    return transport(template.metrics());
                  });

      assertThat(used).isEqualTo("shm");
    }
  }
}
