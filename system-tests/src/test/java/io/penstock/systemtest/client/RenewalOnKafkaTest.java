package io.penstock.systemtest.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.PenstockProducer;
import io.penstock.systemtest.harness.ApacheKafka;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.security.plain.PlainLoginModule;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Kafka's broker is the stricter one: it allows no other request while a login is renewed. */
@Tag("long") // It starts Kafka.
class RenewalOnKafkaTest {
  private static final String MODULE = PlainLoginModule.class.getName() + " required";

  @RegisterExtension static final Rig rig = new Rig();

  @Test
  void aBusyProducerRenewsItsLogin() throws Exception {
    ApacheKafka kafka =
        ApacheKafka.launch(
                rig,
                Map.of(
                    "listener.security.protocol.map",
                        "PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT",
                    "inter.broker.listener.name", "PLAINTEXT",
                    "sasl.enabled.mechanisms", "PLAIN",
                    "sasl.mechanism.inter.broker.protocol", "PLAIN",
                    "connections.max.reauth.ms", "3000",
                    "listener.name.plaintext.plain.sasl.jaas.config",
                        MODULE + " username=ann password=secret user_ann=secret;"))
            .awaitReady();
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers", kafka.bootstrapServers(),
            "security.protocol", "SASL_PLAINTEXT",
            "sasl.mechanism", "PLAIN",
            "sasl.jaas.config", MODULE + " username=ann password=secret;",
            "linger.ms", "0");
    var text = new StringSerializer();
    var producer = rig.own(new PenstockProducer<>(settings, text, text));
    producer.send(new ProducerRecord<>("steady", "first")).get();
    List<Future<?>> sends = new ArrayList<>();

    Machine.await("some renewals")
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(1))
        .until(
            () -> {
              sends.add(producer.send(new ProducerRecord<>("steady", "value")));
              return total(producer, "successful-reauthentication-total") >= 6;
            });

    for (Future<?> send : sends) {
      send.get();
    }
    assertThat(total(producer, "failed-reauthentication-total")).isZero();
    assertThat(total(producer, "record-retry-total")).isZero();
  }

  private static double total(Producer<?, ?> producer, String name) {
    return producer.metrics().values().stream()
        .filter(metric -> metric.metricName().name().equals(name))
        .mapToDouble(metric -> (Double) metric.metricValue())
        .max()
        .orElseThrow();
  }
}
