package io.penstock.systemtest.client;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.binder.kafka.KafkaClientMetrics;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.penstock.client.PenstockConsumer;
import io.penstock.client.PenstockProducer;
import io.penstock.client.PenstockShareConsumer;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ConcurrentModificationException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Function;
import javax.management.JMException;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.consumer.ShareConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** After the same work, our clients show what Kafka's show: to the program, JMX and Micrometer. */
class MetricNamesTest {
  @RegisterExtension static final Rig rig = new Rig();

  /** What Kafka's clients have and ours lack, and why. */
  private static final Map<String, String> LEFT_OUT =
      Map.ofEntries(
          entry(".*txn.prepare.*", "there is no two-phase commit"),
          entry(".*preferred.read.replica.*", "the brokers count what each replica serves"),
          entry(".*(application|background).event.*", "no queue leads to another thread or back"),
          entry(".*unsent.requests.queue.*", "a request goes straight to its connection"),
          entry(".*time.between.network.thread.poll.*", "no thread polls such queues"),
          entry(".*node-\\+\\d.*", "Kafka's name for its connection to the coordinator"));

  /** A dot has two spellings in tags, and a colon needs quotes in JMX. */
  private static final String TOPIC = "with.dot";

  private static final String CLIENT_ID = "names:1";
  private static final Duration BRIEFLY = Duration.ofMillis(20);
  private static final MBeanServer JMX = ManagementFactory.getPlatformMBeanServer();

  private static String servers;
  private static Producer<String, String> feeder;

  @BeforeAll
  static void startBroker() throws Exception {
    Map<String, String> quick =
        Map.of(
            "offsets.topic.num.partitions", "1",
            "group.initial.rebalance.delay.ms", "0",
            "group.share.assignment.interval.ms", "0",
            "group.share.min.heartbeat.interval.ms", "50",
            "group.share.heartbeat.interval.ms", "50");
    servers = rig.embeddedBroker(quick).bootstrapServers();
    rig.createTopic(servers, new NewTopic(TOPIC, 1, (short) 1));
    var text = new StringSerializer();
    feeder = rig.own(new KafkaProducer<>(Map.of("bootstrap.servers", servers), text, text));
    feeder.send(new ProducerRecord<>(TOPIC, "first")).get();
  }

  @Test
  void producer() throws Exception {
    compare(
        settings -> produce(new KafkaProducer<>(settings)),
        settings -> produce(new PenstockProducer<>(settings)),
        Map.of(
            "key.serializer", StringSerializer.class, "value.serializer", StringSerializer.class));
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "consumer"})
  void consumer(String protocol) throws Exception {
    var text = new StringDeserializer();
    compare(
        settings -> consume(new KafkaConsumer<>(settings, text, text)),
        settings -> consume(new PenstockConsumer<>(settings, text, text)),
        Map.of("group.protocol", protocol, "auto.offset.reset", "earliest"));
  }

  @Test
  void shareConsumer() throws Exception {
    var text = new StringDeserializer();
    compare(
        settings -> work(new KafkaShareConsumer<>(settings, text, text)),
        settings -> work(new PenstockShareConsumer<>(settings, text, text)),
        Map.of());
  }

  /** A client that has done some work. Micrometer has no binder for a share consumer. */
  private record Used(
      AutoCloseable client, Map<MetricName, ? extends Metric> metrics, KafkaClientMetrics binder) {}

  private static Used produce(Producer<String, String> producer) {
    var _ = producer.send(new ProducerRecord<>(TOPIC, "value"));
    producer.flush();
    return new Used(producer, producer.metrics(), new KafkaClientMetrics(producer));
  }

  private static Used consume(Consumer<String, String> consumer) {
    consumer.subscribe(List.of(TOPIC));
    assertThat(consumer.poll(Machine.patience())).isNotEmpty();
    consumer.commitSync();
    return new Used(consumer, consumer.metrics(), new KafkaClientMetrics(consumer));
  }

  private static Used work(ShareConsumer<String, String> worker) {
    worker.subscribe(List.of(TOPIC));
    Machine.await("a job")
        .pollInSameThread()
        .until(
            () -> {
              feeder.send(new ProducerRecord<>(TOPIC, "job")).get();
              return !worker.poll(BRIEFLY).isEmpty();
            });
    worker.commitSync();
    return new Used(worker, worker.metrics(), null);
  }

  private static void compare(
      Function<Map<String, Object>, Used> kafkas,
      Function<Map<String, Object>, Used> ours,
      Map<String, Object> chosen)
      throws Exception {
    Set<String> expected = namesOf(kafkas, chosen);
    expected.removeIf(name -> LEFT_OUT.keySet().stream().anyMatch(name::matches));
    for (String transport : List.of("shm", "tcp")) {
      Map<String, Object> settings = new HashMap<>(chosen);
      settings.put("penstock.transport", transport);
      Set<String> served = namesOf(ours, settings);
      assertThat(served).anyMatch(name -> name.contains("penstock-transport"));
      served.removeIf(name -> name.contains("penstock"));
      assertThat(served).as(transport).containsExactlyInAnyOrderElementsOf(expected);
      assertThat(mbeans()).as("after close").isEmpty();
    }
  }

  private static Set<String> namesOf(
      Function<Map<String, Object>, Used> use, Map<String, Object> chosen) throws Exception {
    Map<String, Object> settings = new HashMap<>(chosen);
    settings.put("bootstrap.servers", servers);
    settings.put("client.id", CLIENT_ID);
    settings.put("group.id", "names-" + UUID.randomUUID());
    settings.put("fetch.max.wait.ms", 20);
    Used used = use.apply(settings);
    try (AutoCloseable client = used.client();
        KafkaClientMetrics binder = used.binder()) {
      Set<String> names = new TreeSet<>();
      used.metrics().forEach((name, metric) -> names.add(describe(name, metric)));
      // The MBean of app-info has three attributes that are no metrics.
      Machine.await("JMX").until(() -> attributes().size() == used.metrics().size() + 3);
      names.addAll(attributes());
      if (binder != null) {
        var meters = new SimpleMeterRegistry();
        binder.bindTo(meters);
        meters.forEachMeter(meter -> names.add(meter.getId() + " " + meter.getId().getType()));
      }
      return names;
    }
  }

  private static String describe(MetricName name, Metric metric) {
    String type = metric.metricValue().getClass().getSimpleName();
    return "%s %s %s %s".formatted(name.group(), name.name(), new TreeMap<>(name.tags()), type);
  }

  private static Set<String> attributes() {
    Set<String> all = new TreeSet<>();
    try {
      for (ObjectName mbean : mbeans()) {
        for (MBeanAttributeInfo attribute : JMX.getMBeanInfo(mbean).getAttributes()) {
          Object value = JMX.getAttribute(mbean, attribute.getName());
          all.add("%s %s %s".formatted(mbean, attribute.getName(), value.getClass().getName()));
        }
      }
    } catch (JMException | ConcurrentModificationException e) {
      all.clear(); // The reporter was changing an MBean.
    }
    return all;
  }

  private static List<ObjectName> mbeans() {
    return JMX.queryNames(null, null).stream()
        .filter(name -> name.toString().contains(CLIENT_ID))
        .toList();
  }
}
