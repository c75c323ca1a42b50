package io.penstock.systemtest.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A share group whose dead-letter topic is led by another broker than its jobs. */
class DeadLetterTest {
  private static final String GROUP = "workers";
  private static final String JOBS = "jobs";
  private static final String LETTERS = "dlq.jobs";

  @RegisterExtension static final Rig rig = new Rig();

  private EmbeddedCluster cluster;

  @Test
  void lettersReachAnotherBrokerAndACopyThatIsTooLargeIsLeftOut() throws Exception {
    cluster =
        new EmbeddedCluster(rig)
            .set("share.coordinator.state.topic.num.partitions", 1)
            .set("group.share.assignment.interval.ms", 0)
            .set("offsets.topic.num.partitions", 1)
            .voters(1)
            .start(1, 2);
    Operator operator = rig.own(new Operator(cluster.clientSettings()));
    operator.create(new NewTopic(JOBS, Map.of(0, List.of(1), 1, List.of(1))));
    operator.create(
        new NewTopic(LETTERS, Map.of(0, List.of(2)))
            .configs(
                Map.of("errors.deadletterqueue.group.enable", "true", "max.message.bytes", "500")));
    configure(
        operator.admin(),
        Map.of(
            "errors.deadletterqueue.topic.name", LETTERS,
            "errors.deadletterqueue.copy.record.enable", "true",
            "share.delivery.count.limit", "2",
            "share.auto.offset.reset", "earliest"));
    produce(List.of("reject", "accept", "release", "reject" + "!".repeat(500)));

    work(10);

    assertThat(letters(6))
        .containsExactlyInAnyOrder(
            "0@0 x1 reject",
            "0@2 x2 release",
            "0@3 x1 null",
            "1@0 x1 reject",
            "1@2 x2 release",
            "1@3 x1 null");
  }

  private static void configure(Admin admin, Map<String, String> configs) throws Exception {
    List<AlterConfigOp> changes = new ArrayList<>();
    configs.forEach(
        (name, value) ->
            changes.add(new AlterConfigOp(new ConfigEntry(name, value), AlterConfigOp.OpType.SET)));
    var group = new ConfigResource(ConfigResource.Type.GROUP, GROUP);
    admin.incrementalAlterConfigs(Map.of(group, changes)).all().get();
  }

  private void produce(List<String> jobs) {
    Map<String, Object> settings = cluster.clientSettings();
    settings.put("compression.type", "lz4");
    try (var producer =
        new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      for (String job : jobs) {
        var _ = producer.send(new ProducerRecord<>(JOBS, 0, null, job));
        var _ = producer.send(new ProducerRecord<>(JOBS, 1, null, job));
      }
    }
  }

  /** Does what each job says. */
  private void work(int deliveries) {
    Map<String, Object> settings = cluster.clientSettings();
    settings.putAll(Map.of("group.id", GROUP, "share.acknowledgement.mode", "explicit"));
    List<String> done = new ArrayList<>();
    try (var worker =
        new KafkaShareConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      worker.subscribe(List.of(JOBS));
      Machine.await("the jobs")
          .until(
              () -> {
                for (var job : worker.poll(Duration.ofMillis(50))) {
                  done.add(job.value());
                  worker.acknowledge(
                      job,
                      switch (job.value()) {
                        case "accept" -> AcknowledgeType.ACCEPT;
                        case "release" -> AcknowledgeType.RELEASE;
                        default -> AcknowledgeType.REJECT;
                      });
                }
                return done.size() == deliveries;
              });
    }
  }

  private List<String> letters(int count) {
    Map<String, Object> settings = cluster.clientSettings();
    settings.put("auto.offset.reset", "earliest");
    List<String> letters = new ArrayList<>();
    try (var reader =
        new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      reader.assign(List.of(new TopicPartition(LETTERS, 0)));
      Machine.await("the letters")
          .until(
              () -> {
                reader.poll(Duration.ofMillis(50)).forEach(letter -> letters.add(describe(letter)));
                return letters.size() >= count;
              });
    }
    return letters;
  }

  private static String describe(ConsumerRecord<String, String> letter) {
    return "%s@%s x%s %s"
        .formatted(
            header(letter, "partition"),
            header(letter, "offset"),
            header(letter, "delivery.count"),
            letter.value());
  }

  private static String header(ConsumerRecord<String, String> letter, String name) {
    return new String(letter.headers().lastHeader("__dlq.errors." + name).value(), UTF_8);
  }
}
