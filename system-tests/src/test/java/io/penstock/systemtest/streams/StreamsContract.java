package io.penstock.systemtest.streams;

import static io.penstock.systemtest.streams.Application.PARTITIONS;
import static io.penstock.systemtest.streams.Application.WORDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.penstock.streams.PenstockClientSupplier;
import io.penstock.systemtest.harness.Machine;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KafkaStreams.State;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.processor.internals.DefaultKafkaClientSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What an application may expect of its clients, with Streams 3.9 or 4.4. */
abstract class StreamsContract {
  static final boolean OLDER = KafkaStreams.class.getResource("CloseOptions.class") == null;

  /** How Streams 3.9 is made to leave its group. Later versions take an option in {@code close}. */
  private static final String LEAVE_ON_CLOSE = "main.consumer.internal.leave.group.on.close";

  private final String servers;
  private final String transport;
  private Application app;

  /** With no transport, Streams keeps Kafka's own clients. */
  StreamsContract(String servers, String transport) {
    this.servers = servers;
    this.transport = transport;
  }

  @BeforeEach
  void createApplication(@TempDir Path state) {
    Map<String, Object> clients = new HashMap<>();
    if (transport != null) {
      clients.put("default.client.supplier", PenstockClientSupplier.class.getName());
      clients.put("penstock.transport", transport);
    }
    app = new Application(servers, clients, state);
  }

  @AfterEach
  void closeApplication() {
    app.close();
  }

  @Test
  void stateAndTasksMoveBetweenInstancesExactlyOnce() {
    app.set("processing.guarantee", "exactly_once_v2");
    app.set("num.standby.replicas", 1);
    app.set(LEAVE_ON_CLOSE, true);
    app.feed(50);
    KafkaStreams first = app.start(numbering());
    app.awaitNumbering();

    KafkaStreams second = app.start(numbering());
    app.await(
        "both to have tasks and standbys",
        () -> {
          app.feed(1);
          return hasTasksAndStandbys(first) && hasTasksAndStandbys(second);
        });
    app.awaitNumbering();
    // Its restore consumer follows the changelog, up to the last transaction's marker.
    app.await("the standbys to catch up", () -> greatestStoreLag(second) <= 1);
    assertTransports(second, "1-consumer", "-restore-consumer", "-producer");

    app.feed(50);
    leave(first);
    app.feed(50);
    app.awaitNumbering();
    assertThat(app.members()).isOne();

    TopicPartition between = new TopicPartition(app.id + "-words-repartition", 0);
    app.await(
        "the repartition topic to be purged",
        () ->
            app.offset(between, OffsetSpec.earliest()) == app.offset(between, OffsetSpec.latest()));
  }

  @Test
  @Tag("long")
  void sharesAGroupWithKafkasOwnClients() {
    app.set("processing.guarantee", "exactly_once_v2");
    app.set("num.standby.replicas", 1);
    KafkaStreams ours = app.start(numbering());
    app.set("default.client.supplier", DefaultKafkaClientSupplier.class);
    KafkaStreams theirs = app.start(numbering());
    app.await(
        "both to have tasks and standbys",
        () -> {
          app.feed(1);
          return hasTasksAndStandbys(ours) && hasTasksAndStandbys(theirs);
        });
    app.feed(20);
    app.awaitNumbering();
  }

  @Test
  void windowsAreRestoredAfterARestart() {
    app.set(LEAVE_ON_CLOSE, true);
    app.feed(200);
    KafkaStreams first = app.start(numberingInWindows());
    app.awaitNumbering();
    leave(first);

    app.feed(1);
    app.start(numberingInWindows());
    app.awaitNumbering();
  }

  @Test
  void globalTableIsLoadedFirstAndThenFollowed() {
    String prices = app.id + "-prices";
    app.createTopics(prices);
    WORDS.forEach(word -> app.send(prices, null, word, "old"));
    app.feed(1);
    var builder = new StreamsBuilder();
    builder.<String, String>stream(app.input)
        .selectKey((key, word) -> word)
        .join(builder.<String, String>globalTable(prices), (word, same) -> word, (word, at) -> at)
        .to(app.output);
    KafkaStreams instance = app.start(builder);
    WORDS.forEach(word -> assertThat(app.awaitResults(word, 1)).containsExactly("old"));

    app.send(prices, null, "a", "new");
    app.await(
        "the new price",
        () -> {
          app.feed(1);
          return app.results("a").contains("new");
        });
    assertTransports(instance, "-global-consumer");

    instance.close();
    assertThat(app.members()).as("members, since Streams stays in its group by default").isOne();
  }

  /** Streams pauses the input that is ahead, and waits for one whose lag is not zero. */
  @Test
  void joinTakesTwoBacklogsInTheOrderOfTheirTimestamps() {
    app.set("buffered.records.per.partition", 20);
    app.set("max.poll.records", 50);
    String table = app.id + "-table";
    app.createTopics(table);
    long startMs = System.currentTimeMillis() - 10_000;
    List<String> versions = IntStream.range(0, 1000).mapToObj(String::valueOf).toList();
    for (int i = 0; i < versions.size(); i++) {
      app.send(table, startMs + 2L * i, "a", versions.get(i));
      app.send(app.input, startMs + 2L * i + 1, "a", "");
    }
    app.flush();
    var builder = new StreamsBuilder();
    builder.<String, String>stream(app.input)
        .leftJoin(builder.<String, String>table(table), (event, version) -> version)
        .to(app.output);
    app.start(builder);
    assertThat(app.awaitResults("a", versions.size())).isEqualTo(versions);
  }

  /** The group's leader creates the repartition topic, and assigns it in the same rebalance. */
  @Test
  void patternTakesInTheRepartitionTopic() {
    var builder = new StreamsBuilder();
    number(builder.stream(Pattern.compile(Pattern.quote(app.input))));
    app.feed(3);
    app.start(builder);
    app.awaitNumbering();
  }

  @Test
  void patternThatMatchesNothingRunsAndWaitsForATopic() {
    app.set("metadata.max.age.ms", 200);
    String late = app.id + "-late";
    var builder = new StreamsBuilder();
    builder.stream(Pattern.compile(Pattern.quote(late))).to(app.output);
    KafkaStreams instance = app.start(builder);
    app.await("the instance to run", () -> instance.state() == State.RUNNING);

    app.createTopics(late);
    app.send(late, null, "a", "first");
    assertThat(app.awaitResults("a", 1)).containsExactly("first");
  }

  @Test
  @Tag("long")
  @SuppressWarnings("deprecation") // Streams 3.9 has no other way to name a policy.
  void eachSourceHasItsOwnResetPolicy() {
    String live = app.id + "-live";
    app.createTopics(live);
    app.send(live, null, "live", "before");
    app.send(app.input, null, "all", "before");
    app.flush();
    var builder = new StreamsBuilder();
    builder.stream(live, Consumed.with(Topology.AutoOffsetReset.LATEST)).to(app.output);
    builder.stream(app.input, Consumed.with(Topology.AutoOffsetReset.EARLIEST)).to(app.output);
    app.start(builder);
    assertThat(app.awaitResults("all", 1)).containsExactly("before");

    app.await(
        "a record that came after the start",
        () -> {
          app.send(live, null, "live", "after");
          return !app.results("live").isEmpty();
        });
    assertThat(app.results("live")).containsOnly("after");
  }

  @Test
  @Tag("long")
  void threadThatFailsIsReplacedAndItsTransactionUndone() {
    app.set("processing.guarantee", "exactly_once_v2");
    app.set("session.timeout.ms", 6000); // The failed thread stays a member for that long.
    var armed = new AtomicBoolean();
    KafkaStreams instance =
        app.instance(
            numbering(
                () -> {
                  if (armed.getAndSet(false)) {
                    throw new IllegalStateException("The test's own failure");
                  }
                }));
    instance.setUncaughtExceptionHandler(e -> StreamThreadExceptionResponse.REPLACE_THREAD);
    instance.start();
    app.feed(20);
    app.awaitNumbering();

    armed.set(true);
    app.feed(20);
    app.awaitNumbering();
    assertThat(armed).isFalse();
  }

  @Test
  @Tag("long")
  void instanceThatStallsIsFencedAndThenRejoins() {
    app.set("processing.guarantee", "exactly_once_v2");
    app.set("transaction.timeout.ms", 3000);
    app.set("max.poll.interval.ms", 3000);
    var armed = new AtomicBoolean();
    var released = new CompletableFuture<Void>();
    KafkaStreams stalling =
        app.start(
            numbering(
                () -> {
                  if (armed.getAndSet(false)) {
                    released.join();
                  }
                }));
    app.feed(20);
    app.awaitNumbering();

    try {
      armed.set(true);
      app.feed(20);
      app.await("the stall", () -> !armed.get());
      app.start(numbering());
      app.awaitNumbering();
    } finally {
      released.complete(null);
    }
    app.await("it to be back", () -> app.members() == 2 && stalling.state() == State.RUNNING);
    app.feed(20);
    app.awaitNumbering();
  }

  @Test
  @Tag("long")
  void transactionThatTimesOutIsDoneAgain() {
    app.set("processing.guarantee", "exactly_once_v2");
    app.set("transaction.timeout.ms", 2000);
    var armed = new AtomicBoolean();
    app.start(
        numbering(
            () -> {
              if (armed.getAndSet(false)) {
                app.awaitAbort();
              }
            }));
    app.feed(20);
    app.awaitNumbering();

    armed.set(true);
    app.feed(20);
    app.awaitNumbering();
    assertThat(armed).isFalse();
  }

  /** The word goes round in a rebalance that the failing instance enforces. */
  @Test
  @Tag("long")
  void oneInstanceShutsDownTheOthers() {
    app.set("session.timeout.ms", 6000);
    KafkaStreams bystander = app.start(numbering());
    KafkaStreams failing =
        app.instance(
            numbering(
                () -> {
                  throw new IllegalStateException("The test's own failure");
                }));
    failing.setUncaughtExceptionHandler(e -> StreamThreadExceptionResponse.SHUTDOWN_APPLICATION);
    failing.start();
    Machine.await("both to end")
        .until(
            () -> {
              app.feed(1);
              return bystander.state() == State.ERROR && failing.state() == State.ERROR;
            });
  }

  @Test
  void streamsProtocolKeepsItsOwnMainConsumer() {
    assumeTrue(!OLDER);
    app.set("group.protocol", "streams");
    app.set("processing.guarantee", "exactly_once_v2");
    app.feed(20);
    KafkaStreams first = app.start(numbering());
    app.awaitNumbering();
    assertTransports(first, "-producer");
    leave(first);

    app.feed(20);
    app.start(numbering());
    app.awaitNumbering();
  }

  @Test
  @Tag("long")
  void monitoringFindsWhatItAsksFor() {
    app.set("enable.metrics.push", transport != null);
    app.set("admin.enable.metrics.push", false); // The admin client would ask the broker for an id.
    app.feed(1);
    KafkaStreams instance = app.start(numbering());
    app.awaitNumbering();
    // Streams adds up metrics of its clients for this one.
    assertThat(metrics(instance, "blocked-time-ns-total"))
        .singleElement()
        .satisfies(metric -> assertThat((Double) metric.metricValue()).isPositive());
    var ids = instance.clientInstanceIds(Duration.ofSeconds(2));
    assertThat(ids.producerInstanceIds()).isEmpty();
    assertThat(ids.consumerInstanceIds()).isEmpty();
  }

  private StreamsBuilder numbering() {
    return numbering(() -> {});
  }

  /** Runs {@code midway} after a count has gone to the changelog, and before it is sent on. */
  private StreamsBuilder numbering(Runnable midway) {
    var builder = new StreamsBuilder();
    count(builder.stream(app.input))
        .peek((word, count) -> midway.run())
        .mapValues(count -> count.toString())
        .to(app.output);
    return builder;
  }

  private void number(KStream<String, String> words) {
    count(words).mapValues(count -> count.toString()).to(app.output);
  }

  private static KStream<String, Long> count(KStream<String, String> words) {
    return words
        .groupBy((key, word) -> word, Grouped.as("words"))
        .count(Materialized.as("counts"))
        .toStream();
  }

  private StreamsBuilder numberingInWindows() {
    var builder = new StreamsBuilder();
    builder.<String, String>stream(app.input)
        .groupBy((key, word) -> word)
        .windowedBy(TimeWindows.ofSizeWithNoGrace(Duration.ofDays(100 * 365))) // One holds all.
        .count()
        .toStream((window, count) -> window.key())
        .mapValues(count -> count.toString())
        .to(app.output);
    return builder;
  }

  private static void leave(KafkaStreams instance) {
    if (OLDER) {
      instance.close();
    } else {
      instance.close(CloseOptions.groupMembershipOperation(GroupMembershipOperation.LEAVE_GROUP));
    }
  }

  private static boolean hasTasksAndStandbys(KafkaStreams instance) {
    return instance.state() == State.RUNNING
        && instance.metadataForLocalThreads().stream()
            .allMatch(
                thread -> !thread.activeTasks().isEmpty() && !thread.standbyTasks().isEmpty());
  }

  private static long greatestStoreLag(KafkaStreams instance) {
    var lags = instance.allLocalStorePartitionLags().get("counts");
    assertThat(lags).hasSize(PARTITIONS);
    return lags.values().stream().mapToLong(lag -> lag.offsetLag()).max().orElseThrow();
  }

  /** The clients are named by how their ids end. */
  private void assertTransports(KafkaStreams instance, String... clients) {
    for (String client : transport == null ? new String[0] : clients) {
      app.await(
          "a link of " + client,
          () ->
              metrics(instance, "penstock-transport").stream()
                  .filter(metric -> metric.metricName().tags().get("client-id").endsWith(client))
                  .anyMatch(metric -> metric.metricValue().equals(transport)));
    }
  }

  private static List<? extends Metric> metrics(KafkaStreams instance, String name) {
    return instance.metrics().values().stream()
        .filter(metric -> metric.metricName().name().equals(name))
        .toList();
  }
}
