package io.penstock.systemtest.exactlyonce;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Cluster;
import io.penstock.systemtest.harness.Launch;
import io.penstock.systemtest.harness.Machine;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/**
 * Feeds applications the lines "a 1", "b 1", "a 2" and so on, while each broker is killed in turn,
 * and then they are. So every coordinator and every leader dies once. What an application commits
 * to the topic {@code NAME-out} must be exactly what it was fed, in order for each key.
 */
final class Trial implements AutoCloseable {
  /** A program, and where its input goes. */
  record Application(String name, Launch launch, Consumer<String> input) {
    String outputTopic() {
      return name + "-out";
    }
  }

  private record Series(String topic, String key) {}

  private static final List<String> KEYS = List.of("a", "b", "c", "d", "e", "f", "g", "h");

  private final Cluster cluster;
  private final Admin admin;
  private final List<Application> applications;
  private final KafkaConsumer<String, String> reader;
  private final Map<Series, Long> read = new HashMap<>();
  private List<Child> processes = List.of();
  private long fed;
  private boolean feeding = true;

  private Trial(Cluster cluster, List<Application> applications) {
    this.cluster = cluster;
    this.admin = cluster.admin();
    this.applications = applications;
    Map<String, Object> settings = cluster.clientSettings();
    settings.put("isolation.level", "read_committed");
    settings.put("auto.offset.reset", "earliest");
    reader = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
  }

  static void run(Cluster cluster, Application... applications) {
    try (Trial trial = new Trial(cluster, List.of(applications))) {
      trial.run();
    }
  }

  private void run() {
    reader.assign(
        applications.stream()
            .flatMap(application -> reader.partitionsFor(application.outputTopic()).stream())
            .map(info -> new TopicPartition(info.topic(), info.partition()))
            .toList());
    startApplications();
    for (BrokerProcess broker : cluster.brokers()) {
      broker.kill();
      awaitOutput("without broker " + broker.id());
      broker.launch();
      await("every replica to be back", this::isHealthy);
    }
    awaitOutput("with every broker");
    processes.forEach(Child::kill);
    startApplications();

    feeding = false;
    awaitOutput("at the end");
    processes.forEach(Child::kill);
    processes = List.of();
    var ends = reader.endOffsets(reader.assignment());
    await(
        "any output too many",
        () -> ends.keySet().stream().allMatch(each -> reader.position(each) >= ends.get(each)));
    assertThat(read.values()).hasSize(applications.size() * KEYS.size()).containsOnly(fed);
  }

  @Override
  public void close() {
    reader.close();
  }

  private void startApplications() {
    processes = applications.stream().map(application -> application.launch().start()).toList();
    awaitOutput("after a start");
  }

  /** Waits for the output of a line that is fed from now on, or else of the last. */
  private void awaitOutput(String when) {
    long startNs = System.nanoTime();
    long goal = feeding ? fed + 1 : fed;
    await(
        "output " + when,
        () ->
            read.size() == applications.size() * KEYS.size()
                && read.values().stream().allMatch(number -> number >= goal));
    System.out.printf(
        "%s: line %d came out %s, in %d ms%n",
        applications.getFirst().name(),
        goal,
        when,
        Duration.ofNanos(System.nanoTime() - startNs).toMillis());
  }

  /** Feeds and reads meanwhile. */
  private void await(String what, Callable<Boolean> condition) {
    Machine.await(what)
        .failFast("an application has ended", () -> !processes.stream().allMatch(Child::isAlive))
        .until(
            () -> {
              feed();
              checkOutput();
              return condition.call();
            });
  }

  private void feed() {
    if (feeding) {
      fed++;
      for (Application application : applications) {
        KEYS.forEach(key -> application.input().accept(key + " " + fed));
      }
    }
  }

  private void checkOutput() {
    for (var record : reader.poll(Duration.ZERO)) {
      String key = record.value().split(" ", -1)[0];
      long due = read.merge(new Series(record.topic(), key), 1L, Long::sum);
      assertThat(record.value()).as("%s", record).isEqualTo(key + " " + due);
    }
  }

  /** Whether all replicas are in sync and the preferred ones lead, so that each kill hits some. */
  private boolean isHealthy() throws InterruptedException {
    try {
      admin.electLeaders(ElectionType.PREFERRED, null).partitions().get();
      var names = admin.listTopics(new ListTopicsOptions().listInternal(true)).names().get();
      return admin.describeTopics(names).allTopicNames().get().values().stream()
          .flatMap(topic -> topic.partitions().stream())
          .allMatch(
              partition ->
                  partition.isr().size() == cluster.brokers().size()
                      && partition.replicas().getFirst().equals(partition.leader()));
    } catch (ExecutionException notYet) {
      return false;
    }
  }
}
