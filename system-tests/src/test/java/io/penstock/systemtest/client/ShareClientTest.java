package io.penstock.systemtest.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.client.PenstockShareConsumer;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.ConcurrentModificationException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.consumer.ShareConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.WakeupException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The threads, membership and metrics of {@code PenstockShareConsumer}. */
class ShareClientTest {
  @RegisterExtension static final Rig rig = new Rig();

  private static final Duration BRIEFLY = Duration.ofMillis(20);
  private static final Duration LONG = Duration.ofMinutes(1);

  private static String servers;
  private static Admin admin;
  private static Producer<String, String> producer;

  /** Of the test's topic, and of its group. */
  private final String name = "jobs-" + UUID.randomUUID();

  @BeforeAll
  static void startBroker() throws Exception {
    Map<String, String> quick =
        Map.of(
            "offsets.topic.num.partitions", "1",
            "group.share.assignment.interval.ms", "0",
            "group.share.min.heartbeat.interval.ms", "50",
            "group.share.heartbeat.interval.ms", "50");
    servers = rig.embeddedBroker(quick).bootstrapServers();
    admin = rig.admin(servers);
    var text = new StringSerializer();
    producer = rig.own(new KafkaProducer<>(Map.of("bootstrap.servers", servers), text, text));
  }

  @BeforeEach
  void startAtTheBeginning() throws Exception {
    var earliest = new ConfigEntry("share.auto.offset.reset", "earliest");
    var set = List.of(new AlterConfigOp(earliest, AlterConfigOp.OpType.SET));
    var group = new ConfigResource(ConfigResource.Type.GROUP, name);
    admin.incrementalAlterConfigs(Map.of(group, set)).all().get();
  }

  @ParameterizedTest
  @ValueSource(strings = {"tcp", "shm"})
  void anotherThreadMayOnlyEndAPoll(String transport) throws Exception {
    var worker = worker(Map.of("penstock.transport", transport, "fetch.max.wait.ms", 30_000));
    passOneJob(worker);
    assertThat(worker.commitSync()).hasSize(1);

    for (boolean interrupts : List.of(false, true)) {
      var poll = new FutureTask<>(() -> worker.poll(LONG));
      Thread thread = Thread.ofPlatform().start(poll);
      Machine.await("a sleep").until(() -> thread.getState() == Thread.State.TIMED_WAITING);
      assertThatThrownBy(worker::commitAsync).isInstanceOf(ConcurrentModificationException.class);
      if (interrupts) {
        thread.interrupt();
      } else {
        worker.wakeup();
      }
      assertThatThrownBy(poll::get)
          .isInstanceOf(ExecutionException.class)
          .hasCauseInstanceOf(interrupts ? InterruptException.class : WakeupException.class);
    }

    // Its ask still stands, and must not take a job with it.
    worker.close();
    passOneJob(worker(Map.of("penstock.transport", transport)));
  }

  @Test
  void aWorkerThatStopsPollingLeavesUntilItsNextPoll() throws Exception {
    var worker = worker(Map.of("max.poll.interval.ms", 300));
    passOneJob(worker);

    Machine.await("the leave")
        .until(
            () ->
                admin.describeShareGroups(List.of(name)).all().get().get(name).members().isEmpty());

    assertThat(worker.commitSync().values())
        .singleElement()
        .satisfies(o -> assertThat(o).isEmpty());
    passOneJob(worker);
  }

  @Test
  void subscribingCreatesATopicAndReportsABadName() {
    var worker = worker(Map.of());
    Machine.await("the topic")
        .pollInSameThread()
        .until(
            () ->
                worker.poll(BRIEFLY).isEmpty() && admin.listTopics().names().get().contains(name));

    worker.subscribe(List.of("no such name!"));

    assertThatThrownBy(() -> worker.poll(LONG)).isInstanceOf(InvalidTopicException.class);
  }

  @Test
  void metricsHaveKafkasNames() throws Exception {
    var worker = worker(Map.of());
    passOneJob(worker);
    worker.commitSync();

    Map<String, Object> values = new HashMap<>();
    worker
        .metrics()
        .forEach((key, metric) -> values.put(key.group() + " " + key.name(), metric.metricValue()));

    assertThat(values)
        .containsEntry("consumer-share-fetch-manager-metrics records-consumed-total", 1.0)
        .containsEntry("consumer-share-fetch-manager-metrics bytes-consumed-total", 10.0)
        .containsEntry("consumer-share-fetch-manager-metrics records-per-request-max", 1.0)
        .containsEntry("consumer-share-coordinator-metrics rebalance-total", 1.0)
        .containsEntry("consumer-share-fetch-manager-metrics acknowledgements-send-total", 1.0)
        .containsEntry("consumer-share-fetch-manager-metrics acknowledgements-error-total", 0.0)
        .containsEntry("consumer-share-metrics penstock-transport", "shm");
    assertThat((double) values.get("consumer-share-fetch-manager-metrics fetch-latency-max"))
        .isPositive();
  }

  private ShareConsumer<String, String> worker(Map<String, Object> chosen) {
    Map<String, Object> settings = new HashMap<>(chosen);
    settings.putAll(Map.of("bootstrap.servers", servers, "group.id", name));
    var text = new StringDeserializer();
    var worker = rig.own(new PenstockShareConsumer<>(settings, text, text));
    worker.subscribe(List.of(name));
    return worker;
  }

  /** Queues a job, which must reach the worker as a first delivery. */
  private void passOneJob(ShareConsumer<String, String> worker) throws Exception {
    producer.send(new ProducerRecord<>(name, "job")).get();
    List<Short> deliveries = new ArrayList<>();
    Machine.await("the job")
        .pollInSameThread()
        .until(
            () -> {
              worker
                  .poll(BRIEFLY)
                  .forEach(job -> deliveries.add(job.deliveryCount().orElseThrow()));
              return !deliveries.isEmpty();
            });
    assertThat(deliveries).containsExactly((short) 1);
  }
}
