package io.penstock.systemtest.differential;

import io.penstock.client.PenstockConsumer;
import io.penstock.client.Transport;
import io.penstock.systemtest.differential.ConsumerSubject.Site;
import io.penstock.systemtest.harness.ApacheKafka;
import io.penstock.systemtest.harness.Rig;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Kafka's consumer is the reference. It runs on Penstock, which is quicker to start, or with {@code
 * -Ddifferential.kafka=true} on Apache Kafka.
 */
class ConsumerDifferentialTest {
  @RegisterExtension static final Rig rig = new Rig();

  private static Site penstock;
  private static Site reference;

  @BeforeAll
  static void startBrokers() throws Exception {
    Map<String, String> quick =
        Map.of("group.initial.rebalance.delay.ms", "0", "offsets.topic.num.partitions", "1");
    penstock = site(rig.embeddedBroker(quick).bootstrapServers());
    reference =
        Boolean.getBoolean("differential.kafka")
            ? site(ApacheKafka.launch(rig, quick).awaitReady().bootstrapServers())
            : penstock;
  }

  private static Site site(String servers) {
    Map<String, Object> settings =
        Map.of("bootstrap.servers", servers, "linger.ms", 0, "retry.backoff.ms", 5);
    var text = new StringSerializer();
    return new Site(
        servers, rig.admin(servers), rig.own(new KafkaProducer<>(settings, text, text)));
  }

  static LongStream seeds() {
    return Script.seeds(5);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void everyCallEndsAsOnKafka(long seed) throws Exception {
    ConsumerCalls plan = new ConsumerCalls(seed);
    Script<ConsumerSubject> script =
        new Script<>(
            seed,
            plan.calls,
            () -> new ConsumerSubject(reference, KafkaConsumer::new, plan.settings));

    for (Transport transport : List.of(Transport.TCP, Transport.SHM)) {
      Map<String, Object> settings = new HashMap<>(plan.settings);
      settings.put("penstock.transport", transport.toString());
      script.check(
          "PenstockConsumer on " + transport,
          () -> new ConsumerSubject(penstock, PenstockConsumer::new, settings));
    }
  }
}
