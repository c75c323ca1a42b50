package io.penstock.systemtest.work;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.penstock.client.PenstockConsumer;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import io.penstock.systemtest.onesided.CountingProxy;
import io.penstock.systemtest.work.Work.Meter;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Replication, and the consumers that use Fetch: Kafka's, and ours on tcp. Broker 1 leads behind a
 * counting proxy, broker 2 follows over shm and broker 3 over tcp. A visit to a partition
 * allocates, in a Fetch as in a follower, so allocation shows a walk that the sockets would not.
 */
class FetchWorkTest {
  @RegisterExtension final Rig rig = new Rig();

  private record Costs(Work replication, Work stock, Work tcp) {}

  private final String voters = "1@" + freeAddress();
  private final Map<String, String> metricsOfFollower = new HashMap<>();
  private CountingProxy proxy;

  @Test
  void aRecordCostsAboutTheSameAmongManyPartitionsAsAmongFew() throws Exception {
    int port = Machine.freePort();
    proxy = rig.own(new CountingProxy(port));
    Map<String, String> leader = settingsOf(1, "shm,tcp");
    leader.put("listeners", "PLAINTEXT://" + Machine.address() + ":" + port);
    leader.put("advertised.listeners", "PLAINTEXT://" + proxy.address());
    rig.embeddedBroker(leader);
    startFollower(2, "shm");
    startFollower(3, "tcp");

    Costs few = costs("few", Work.FEW, Work.FEW);
    Costs many = costs("many", Work.MANY, Work.FEW + Work.MANY);

    many.replication().assertAboutTheSameAs(few.replication());
    many.stock().assertAboutTheSameAs(few.stock());
    many.tcp().assertAboutTheSameAs(few.tcp());
  }

  private Costs costs(String topic, int partitions, int followed) {
    Map<Integer, List<Integer>> replicas = new HashMap<>();
    IntStream.range(0, partitions).forEach(index -> replicas.put(index, List.of(1, 2, 3)));
    rig.createTopic(proxy.address(), new NewTopic(topic, replicas));
    metricsOfFollower.forEach((transport, address) -> awaitCopying(address, transport, followed));
    List<TopicPartition> all =
        replicas.keySet().stream().map(index -> new TopicPartition(topic, index)).toList();

    Map<String, Object> settings =
        Map.of("bootstrap.servers", proxy.address(), "linger.ms", 0, "penstock.transport", "tcp");
    var strings = new StringDeserializer();
    try (var producer =
        new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      IntConsumer send =
          round -> {
            var record = new ProducerRecord<>(topic, round % 3 * (partitions - 1) / 2, "k", "v");
            assertThat(producer.send(record)).succeedsWithin(Machine.patience());
          };
      // Kafka's clients walk their partitions whatever the broker does, so they are not counted.
      return new Costs(
          Work.of(send, meters(false)),
          delivery(new KafkaConsumer<>(settings, strings, strings), all, send),
          delivery(new PenstockConsumer<>(settings, strings, strings), all, send));
    }
  }

  private Work delivery(Consumer<?, ?> consumer, List<TopicPartition> all, IntConsumer send) {
    try {
      consumer.assign(all);
      all.forEach(partition -> consumer.position(partition, Machine.patience()));
      return Work.of(
          send.andThen(_ -> assertThat(consumer.poll(Machine.patience())).hasSize(1)),
          meters(consumer instanceof PenstockConsumer));
    } finally {
      consumer.close(CloseOptions.timeout(Duration.ZERO));
    }
  }

  private Meter[] meters(boolean withCaller) {
    var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long[] counted =
        Thread.getAllStackTraces().keySet().stream()
            .filter(
                thread ->
                    thread.getName().matches("penstock-(network|data|follow|client).*")
                        || (withCaller && thread.equals(Thread.currentThread())))
            .mapToLong(Thread::threadId)
            .toArray();
    return new Meter[] {
      new Meter("bytes on sockets", proxy::bytes, 400),
      new Meter(
          "bytes allocated",
          () -> Arrays.stream(threads.getThreadAllocatedBytes(counted)).sum(),
          2 * Work.MANY)
    };
  }

  private void startFollower(int id, String transport) throws Exception {
    Map<String, String> settings = settingsOf(id, transport);
    settings.put("controller.listener", freeAddress());
    settings.put(
        "metrics.listener", metricsOfFollower.computeIfAbsent(transport, _ -> freeAddress()));
    rig.embeddedBroker(settings);
  }

  private Map<String, String> settingsOf(int id, String transports) {
    Map<String, String> settings = new HashMap<>();
    settings.put("node.id", String.valueOf(id));
    settings.put("controller.quorum.voters", voters);
    settings.put("transports", transports);
    return settings;
  }

  private static void awaitCopying(String metricsAddress, String transport, int partitions) {
    String series = "_followed_partitions{transport=\"" + transport + "\"} " + partitions;
    Machine.await(series)
        .pollInterval(Duration.ofMillis(200))
        .until(() -> metricsAt(metricsAddress).contains(series));
  }

  private static String metricsAt(String address) throws IOException {
    try (InputStream page = URI.create("http://" + address + "/metrics").toURL().openStream()) {
      return new String(page.readAllBytes(), UTF_8);
    }
  }

  private static String freeAddress() {
    return Machine.address() + ":" + Machine.freePort();
  }
}
