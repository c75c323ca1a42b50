package io.penstock.systemtest.differential;

import io.penstock.client.PenstockProducer;
import io.penstock.client.Transport;
import io.penstock.systemtest.harness.ApacheKafka;
import io.penstock.systemtest.harness.Rig;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Kafka's producer on Apache Kafka is the reference, so the broker is compared too. */
class ProducerDifferentialTest {
  /** A producer must not bring back a topic that the test is creating again. */
  private static final String AUTO_CREATE = "auto.create.topics.enable";

  @RegisterExtension static final Rig rig = new Rig();

  private static String kafka;
  private static String penstock;
  private static Admin kafkaAdmin;
  private static Admin penstockAdmin;

  @BeforeAll
  static void startBrokers() {
    ApacheKafka reference = ApacheKafka.launch(rig, Map.of(AUTO_CREATE, "false"));
    penstock = rig.broker().set(AUTO_CREATE, "false").start().bootstrapServers();
    kafka = reference.awaitReady().bootstrapServers();
    kafkaAdmin = rig.admin(kafka);
    penstockAdmin = rig.admin(penstock);
  }

  static LongStream seeds() {
    return Script.seeds(4);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void everyCallEndsAsOnKafka(long seed) throws Exception {
    ProducerCalls plan = new ProducerCalls(seed);
    Script<ProducerSubject> script =
        new Script<>(
            seed,
            plan.calls,
            () -> new ProducerSubject(kafka, kafkaAdmin, KafkaProducer::new, plan.settings));

    script.check(
        "KafkaProducer on Penstock",
        () -> new ProducerSubject(penstock, penstockAdmin, KafkaProducer::new, plan.settings));
    for (Transport transport : List.of(Transport.TCP, Transport.SHM)) {
      Map<String, Object> settings = new HashMap<>(plan.settings);
      settings.put("penstock.transport", transport.toString());
      script.check(
          "PenstockProducer on " + transport,
          () -> new ProducerSubject(penstock, penstockAdmin, PenstockProducer::new, settings));
    }
  }
}
