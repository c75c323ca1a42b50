package io.penstock.spring;

import static io.penstock.spring.Apps.app;
import static io.penstock.spring.Apps.awaitTransport;
import static io.penstock.spring.Apps.container;
import static io.penstock.spring.Apps.next;
import static io.penstock.spring.Apps.send;
import static io.penstock.spring.Apps.servers;
import static io.penstock.spring.Apps.template;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ShareConsumer;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.ShareKafkaListenerContainerFactory;
import org.springframework.kafka.core.DefaultShareConsumerFactory;
import org.springframework.kafka.core.ShareConsumerFactory;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.support.ShareAcknowledgment;

/** Boot 4 only. */
class ShareListenerTest {
  @Configuration(proxyBeanMethods = false)
  @EnableAutoConfiguration
  @Import(Worker.class)
  static class Workshop implements ShareConsumerFactory.Listener<String, String> {
    final Map<String, ShareConsumer<String, String>> open = new ConcurrentHashMap<>();

    @Bean
    ShareConsumerFactory<String, String> workers() {
      var factory =
          new DefaultShareConsumerFactory<>(
              Map.of("bootstrap.servers", servers()),
              StringDeserializer::new,
              StringDeserializer::new);
      factory.addListener(this);
      return factory;
    }

    @Bean
    ShareKafkaListenerContainerFactory<String, String> containers(
        ShareConsumerFactory<String, String> workers) {
      var containers = new ShareKafkaListenerContainerFactory<>(workers);
      containers.getContainerProperties().setShareAckMode(ContainerProperties.ShareAckMode.MANUAL);
      return containers;
    }

    @Override
    public void consumerAdded(String id, ShareConsumer<String, String> consumer) {
      open.put(id, consumer);
    }

    @Override
    public void consumerRemoved(String id, ShareConsumer<String, String> consumer) {
      open.remove(id, consumer);
    }
  }

  static class Worker {
    final BlockingQueue<String> deliveries = new LinkedBlockingQueue<>();

    @KafkaListener(id = "workers", topics = "jobs", containerFactory = "containers")
    void work(ConsumerRecord<String, String> job, ShareAcknowledgment answer) {
      short count = job.deliveryCount().orElseThrow();
      if (count == 1) {
        answer.release();
      } else {
        answer.acknowledge();
      }
      deliveries.add(job.value() + " " + count);
    }
  }

  @Test
  void releasedJobComesAgainOverSharedMemory() throws Exception {
    try (var admin = Admin.create(Map.of("bootstrap.servers", servers()))) {
      var earliest = new ConfigEntry("share.auto.offset.reset", "earliest");
      admin
          .incrementalAlterConfigs(
              Map.of(
                  new ConfigResource(ConfigResource.Type.GROUP, "workers"),
                  List.of(new AlterConfigOp(earliest, AlterConfigOp.OpType.SET))))
          .all()
          .get();
      admin.createTopics(List.of(new NewTopic("jobs", 1, (short) 1))).all().get();
    }
    Workshop workshop;
    try (var app = app(Workshop.class).run()) {
      workshop = app.getBean(Workshop.class);
      Worker worker = app.getBean(Worker.class);

      send(template(app, "kafkaTemplate"), "jobs", "paint");

      assertThat(List.of(next(worker.deliveries), next(worker.deliveries)))
          .containsExactly("paint 1", "paint 2");
      awaitTransport(container(app, "workers"), "shm");
      assertThat(workshop.open.keySet()).singleElement().asString().startsWith("workers.");
    }
    await().until(workshop.open::isEmpty);
  }
}
