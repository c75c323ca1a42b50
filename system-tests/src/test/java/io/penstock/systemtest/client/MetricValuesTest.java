package io.penstock.systemtest.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.client.PenstockConsumer;
import io.penstock.client.PenstockProducer;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import javax.management.ObjectName;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.BufferExhaustedException;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.ClusterResource;
import org.apache.kafka.common.ClusterResourceListener;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.metrics.JmxReporter;
import org.apache.kafka.common.metrics.KafkaMetric;
import org.apache.kafka.common.metrics.MetricConfig;
import org.apache.kafka.common.metrics.MetricsContext;
import org.apache.kafka.common.metrics.MetricsReporter;
import org.apache.kafka.common.metrics.Sensor.RecordingLevel;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the clients' metrics say, and how they come and go. The contract checks them on rdma. */
class MetricValuesTest {
  @RegisterExtension static final Rig rig = new Rig();

  private static String servers;

  /** Of the test's topic, its group and its clients. */
  private final String name = "counted-" + UUID.randomUUID();

  private final TopicPartition first = new TopicPartition(name, 0);
  private final TopicPartition second = new TopicPartition(name, 1);
  private final Heard heard = new Heard();

  @BeforeAll
  static void startBroker() throws Exception {
    Map<String, String> quick =
        Map.of("offsets.topic.num.partitions", "1", "group.initial.rebalance.delay.ms", "0");
    servers = rig.embeddedBroker(quick).bootstrapServers();
  }

  @BeforeEach
  void createTopic() {
    var topic = new NewTopic(name, 2, (short) 1).configs(Map.of("max.message.bytes", "2000"));
    rig.createTopic(servers, topic);
  }

  @ParameterizedTest
  @ValueSource(strings = {"shm", "tcp"})
  void aProducerCountsItsBatches(String transport) {
    var producer = producer("penstock.transport", transport);
    send(producer, 10, 20, 30); // A small record takes 7 bytes more, and a batch 61.
    send(producer, 50);

    Map<String, Object> values = values(producer.metrics());
    assertThat(values)
        .containsEntry("record-send-total", 4.0)
        .containsEntry("record-send-total " + name, 4.0)
        .containsEntry("byte-total " + name, 142.0 + 118)
        .containsEntry("batch-size-avg", 130.0)
        .containsEntry("batch-size-max", 142.0)
        .containsEntry("record-size-avg", 34.5)
        .containsEntry("record-size-max", 57.0)
        .containsEntry("records-per-request-avg", 2.0)
        .containsEntry("compression-rate-avg", 1.0)
        .containsEntry("requests-in-flight", 0.0)
        .containsEntry("connection-count", 2.0) // For metadata, and for the link.
        .containsEntry("successful-authentication-total", 0.0)
        .containsEntry("produce-throttle-time-max", transport.equals("tcp") ? 0 : Double.NaN)
        .containsEntry("penstock-transport", transport)
        .containsEntry("penstock-links " + transport, 1.0)
        .containsEntry("penstock-links rdma", 0.0);
    assertThat((double) values.get("outgoing-byte-total")).isBetween(260.0, 2000.0);
    assertPositive(
        values,
        "request-latency-max",
        "record-queue-time-max",
        "flush-time-ns-total",
        "metadata-wait-time-ns-total",
        "metadata-age",
        "io-time-ns-total",
        "io-wait-time-ns-total");
  }

  @Test
  void compressionSplitsAndWaitsForMemoryAreCounted() {
    var zipping = producer("compression.type", "gzip");
    send(zipping, 1000);
    assertThat((double) values(zipping.metrics()).get("compression-rate " + name))
        .isBetween(0.05, 0.15);

    var splitting = producer();
    send(splitting, 1500, 1500);
    assertThat(values(splitting.metrics())).containsEntry("batch-split-total", 1.0);

    // A batch keeps its memory until it is answered, and that takes a link.
    var starved = producer("buffer.memory", 20_000, "max.block.ms", 0);
    Machine.await("metadata")
        .until(() -> !starved.send(new ProducerRecord<>(name, 0, null, new byte[1])).isDone());
    assertThatThrownBy(starved.send(new ProducerRecord<>(name, 1, null, new byte[1]))::get)
        .hasCauseInstanceOf(BufferExhaustedException.class);
    Map<String, Object> values = values(starved.metrics());
    assertThat(values)
        .containsEntry("buffer-exhausted-total", 1.0)
        .containsEntry("waiting-threads", 0.0);
    assertPositive(values, "bufferpool-wait-time-ns-total", "bufferpool-wait-ratio");
  }

  @ParameterizedTest
  @ValueSource(strings = {"shm", "tcp"})
  void aConsumerIsUpToDateAfterEachPoll(String transport) throws Exception {
    send(producer(), 10, 10, 10, 10, 20, 30, 40, 50);
    rig.admin(servers).deleteRecords(Map.of(first, RecordsToDelete.beforeOffset(1))).all().get();
    var consumer = consumer("penstock.transport", transport, "max.poll.records", 2);
    assertThat(values(consumer.metrics())).containsEntry("last-poll-seconds-ago", -1.0);
    consumer.assign(List.of(first));
    consumer.seek(first, 3);
    String ofPartition = " " + name + " 0";

    assertThat(consumer.poll(Machine.patience())).hasSize(2);
    assertThat(values(consumer.metrics()))
        .containsEntry("bytes-consumed-total", 17.0 + 27)
        .containsEntry("records-lag" + ofPartition, 3.0)
        .containsEntry("records-lead" + ofPartition, 4.0)
        .containsEntry("penstock-transport", transport);

    assertThat(consumer.poll(Machine.patience())).hasSize(2);
    assertThat(consumer.poll(Machine.patience())).hasSize(1);
    Map<String, Object> values = values(consumer.metrics());
    assertThat(values)
        .containsEntry("records-consumed-total " + name, 5.0)
        .containsEntry("bytes-consumed-total " + name, 17.0 + 27 + 37 + 47 + 57)
        .containsEntry("fetch-size-max", 37.0 + 47)
        .containsEntry("records-per-request-avg", 5.0 / 3)
        .containsEntry("records-lag" + ofPartition, 0.0)
        .containsEntry("records-lead" + ofPartition, 7.0);
    assertThat((double) values.get("records-lag-max")).isBetween(3.0, 5.0);
    assertThat((double) values.get("records-lead-min")).isBetween(2.0, 4.0);
    assertThat((double) values.get("incoming-byte-total")).isGreaterThan(297);
    assertPositive(values, "fetch-total", "time-between-poll-max");
  }

  /** Kafka Streams adds these totals up, as the time for which a thread was blocked. */
  @ParameterizedTest
  @ValueSource(strings = {"shm", "tcp"})
  void aMemberCountsOnlyTheTimeThatItsOwnThreadWaited(String transport) {
    send(producer(), 10);
    var consumer = consumer("penstock.transport", transport, "auto.offset.reset", "earliest");
    assertThat(values(consumer.metrics())).containsEntry("rebalance-total", 0.0);
    consumer.subscribe(List.of(name));
    assertThat(consumer.poll(Machine.patience())).hasSize(1);
    Object waitedNs = values(consumer.metrics()).get("io-wait-time-ns-total");
    consumer.commitSync();
    consumer.committed(Set.of(first));

    Map<String, Object> values = values(consumer.metrics());
    assertThat(values)
        .containsEntry("io-wait-time-ns-total", waitedNs)
        .containsEntry("rebalance-total", 1.0)
        .containsEntry("commit-total", 1.0)
        .containsEntry("assigned-partitions", 2.0);
    assertThat((double) values.get("poll-idle-ratio-avg")).isBetween(0.0, 1.0);
    assertPositive(
        values,
        "io-wait-time-ns-total",
        "commit-sync-time-ns-total",
        "committed-time-ns-total",
        "commit-latency-max");
  }

  @Test
  void recentValuesFollowTheSampleWindow() {
    var producer =
        producer(
            "metrics.sample.window.ms", 20,
            "metrics.num.samples", 3,
            "metrics.recording.level", "DEBUG");
    send(producer, 10);

    Machine.await("the samples' end")
        .untilAsserted(
            () ->
                assertThat(values(producer.metrics()))
                    .containsEntry("batch-size-max", Double.NaN)
                    .containsEntry("record-send-rate", 0.0)
                    .containsEntry("record-send-total", 1.0));
    MetricConfig config = ((KafkaMetric) producer.metrics().values().iterator().next()).config();
    assertThat(config.recordLevel()).isEqualTo(RecordingLevel.DEBUG);
    assertThat(config.timeWindowMs()).isEqualTo(20);
  }

  @Test
  void aReporterFollowsTheAssignment() {
    var consumer = consumer("metric.reporters", Listener.class.getName(), "heard", heard);
    assertThat(heard.metrics).isEqualTo(consumer.metrics());
    assertThat(heard.labels)
        .containsEntry("_namespace", "kafka.consumer")
        .containsEntry("rack", "r");

    consumer.assign(List.of(first, second));
    consumer.assign(List.of(second));
    consumer.assign(List.of(first));
    Machine.await("the reporter").until(() -> heard.metrics.equals(consumer.metrics()));
    assertThat(values(heard.metrics).keySet())
        .contains("records-lag " + name + " 0", "fetch-size-avg " + name)
        .doesNotContain("records-lag " + name + " 1");
    assertThat(heard.clusterId.join()).isNotEmpty();

    consumer.unsubscribe();
    consumer.close();
    assertThat(values(heard.metrics).keySet()).noneMatch(key -> key.contains(name));
    assertThat(heard.closed).isTrue();
  }

  @Test
  void aReporterThatHangsHoldsUpNoRecord() {
    var producer = producer("metric.reporters", Listener.class.getName(), "heard", heard);
    heard.gate = new CompletableFuture<>();
    try {
      send(producer, 10);
      assertThat(values(producer.metrics())).containsEntry("record-send-total " + name, 1.0);
    } finally {
      heard.gate.complete(null);
    }
    producer.close();
    assertThat(heard.metrics).isEqualTo(producer.metrics());
  }

  @Test
  void aReporterThatCannotStartLeavesNothingRegistered() throws Exception {
    heard.gate = CompletableFuture.failedFuture(new IllegalStateException("no collector"));
    List<String> reporters = List.of(JmxReporter.class.getName(), Listener.class.getName());

    assertThatThrownBy(() -> producer("metric.reporters", reporters, "heard", heard))
        .isInstanceOf(KafkaException.class)
        .hasMessageContaining("no collector");
    var pattern = new ObjectName("kafka.producer:client-id=" + name + ",*");
    assertThat(ManagementFactory.getPlatformMBeanServer().queryNames(pattern, null)).isEmpty();
    assertThat(heard.closed).isTrue();
  }

  private static final class Heard {
    final Map<MetricName, Metric> metrics = new ConcurrentHashMap<>();
    final CompletableFuture<String> clusterId = new CompletableFuture<>();
    volatile CompletableFuture<Void> gate = CompletableFuture.completedFuture(null);
    volatile Map<String, String> labels;
    volatile boolean closed;
  }

  public static final class Listener implements MetricsReporter, ClusterResourceListener {
    private Heard heard;

    @Override
    public void configure(Map<String, ?> configs) {
      heard = (Heard) configs.get("heard");
    }

    @Override
    public void contextChange(MetricsContext context) {
      heard.labels = context.contextLabels();
    }

    @Override
    public void init(List<KafkaMetric> metrics) {
      metrics.forEach(this::metricChange);
    }

    @Override
    public void metricChange(KafkaMetric metric) {
      heard.gate.join();
      heard.metrics.put(metric.metricName(), metric);
    }

    @Override
    public void metricRemoval(KafkaMetric metric) {
      heard.metrics.remove(metric.metricName());
    }

    @Override
    public void onUpdate(ClusterResource cluster) {
      heard.clusterId.complete(cluster.clusterId());
    }

    @Override
    public void close() {
      heard.closed = true;
    }
  }

  /** Sends one batch, with values of these sizes. */
  private void send(Producer<byte[], byte[]> producer, int... valueBytes) {
    for (int size : valueBytes) {
      var _ = producer.send(new ProducerRecord<>(name, 0, 1000L, null, new byte[size]));
    }
    producer.flush();
  }

  /** By name, followed by the values of any tags but the client's id. */
  private static Map<String, Object> values(Map<MetricName, ? extends Metric> metrics) {
    Map<String, Object> values = new HashMap<>();
    metrics.forEach(
        (key, metric) -> {
          var text = new StringBuilder(key.name());
          key.tags().values().stream().skip(1).forEach(tag -> text.append(' ').append(tag));
          values.put(text.toString(), metric.metricValue());
        });
    return values;
  }

  private static void assertPositive(Map<String, Object> values, String... names) {
    for (String each : names) {
      assertThat((double) values.get(each)).as(each).isPositive();
    }
  }

  private Producer<byte[], byte[]> producer(Object... chosen) {
    var bytes = new ByteArraySerializer();
    return rig.own(new PenstockProducer<>(settings(chosen), bytes, bytes));
  }

  private Consumer<byte[], byte[]> consumer(Object... chosen) {
    var bytes = new ByteArrayDeserializer();
    return rig.own(new PenstockConsumer<>(settings(chosen), bytes, bytes));
  }

  /** Takes keys and values in turn. */
  private Map<String, Object> settings(Object... chosen) {
    Map<String, Object> settings = new HashMap<>();
    settings.putAll(Map.of("bootstrap.servers", servers, "client.id", name, "group.id", name));
    settings.putAll(Map.of("enable.auto.commit", false, "metrics.context.rack", "r"));
    settings.put("linger.ms", (int) Duration.ofMinutes(1).toMillis());
    for (int i = 0; i < chosen.length; i += 2) {
      settings.put((String) chosen[i], chosen[i + 1]);
    }
    return settings;
  }
}
