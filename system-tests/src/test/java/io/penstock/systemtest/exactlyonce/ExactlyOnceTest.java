package io.penstock.systemtest.exactlyonce;

import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.exactlyonce.Trial.Application;
import io.penstock.systemtest.harness.ApacheKafka;
import io.penstock.systemtest.harness.Cluster;
import io.penstock.systemtest.harness.Launch;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Peers;
import io.penstock.systemtest.harness.Rig;
import io.penstock.systemtest.streams.OlderStreams;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Each test puts applications through a {@link Trial}, on a cluster of its own. */
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class ExactlyOnceTest {
  private static final String PYTHON = "exactlyonce.python";
  private static final String QUIET = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn";

  @RegisterExtension static final Rig rig = new Rig();

  private Cluster cluster;
  private String servers;
  private Producer<String, String> feeder;

  @BeforeEach
  void startCluster() {
    cluster = rig.cluster(3);
    // A killed application's partitions are then soon free for its successor.
    for (String group : new String[] {"group.consumer.", "group.streams."}) {
      cluster
          .set(group + "min.heartbeat.interval.ms", 500)
          .set(group + "heartbeat.interval.ms", 500)
          .set(group + "min.session.timeout.ms", 6000)
          .set(group + "session.timeout.ms", 6000);
    }
    servers = cluster.start().bootstrapServers();
    var text = new StringSerializer();
    var producer = new KafkaProducer<>(cluster.clientSettings(), text, text);
    rig.own(() -> producer.close(Duration.ZERO));
    feeder = producer;
  }

  @Test
  void kafkaStreamsOnBothProtocolsAndOnSharedMemory() {
    String classPath = compile(System.getProperty("java.class.path"), "StreamsCounter.java");
    Trial.run(
        cluster,
        streams(classPath, "classic"),
        streams(classPath, "streams"),
        streamsOnPenstock("shm", classPath, "classic", "shm"));
  }

  @Test
  @Tag("long")
  void kafkaStreamsOnPenstockClientsInEveryOtherWay() {
    String classPath = compile(System.getProperty("java.class.path"), "StreamsCounter.java");
    String older = compile(OlderStreams.classPath(), "StreamsCounter.java");
    Trial.run(
        cluster,
        streamsOnPenstock("tcp", classPath, "classic", "tcp"),
        streamsOnPenstock("protocol", classPath, "streams", "auto"),
        streamsOnPenstock("older", older, "classic", "auto"));
  }

  @Nested
  @EnabledIfSystemProperty(
      named = PYTHON,
      matches = ".+",
      disabledReason = "tools/exactly-once-tests fetches these applications and runs them")
  class Fetched {
    @Test
    void springTransactionalListener() {
      String classPath = compile(Peers.fetched("spring"), "SpringCopier.java");
      Launch launch =
          rig.java(
              classPath,
              "copier.SpringCopier",
              "--logging.level.root=warn",
              "--spring.kafka.bootstrap-servers=" + servers,
              "--spring.kafka.producer.transaction-id-prefix=spring-",
              "--spring.kafka.consumer.isolation-level=read_committed",
              "--spring.kafka.consumer.auto-offset-reset=earliest",
              "--spring.kafka.consumer.properties.session.timeout.ms=6000",
              "--spring.kafka.consumer.heartbeat-interval=500ms");
      Trial.run(cluster, betweenTopics("spring", launch));
    }

    /** One way of naming probes for old transactions to abort, and the other lists them. */
    @Test
    void flinkExactlyOnceSink() {
      String classPath = compile(Peers.fetched("flink"), "FlinkCounter.java");
      Trial.run(cluster, flink(classPath, "INCREMENTING"), flink(classPath, "POOLING"));
    }

    @Test
    void connectExactlyOnceSource() throws IOException {
      Path folder = rig.newFolder("connect");
      Path lines = Files.createFile(folder.resolve("lines"));
      String listener = "http://127.0.0.1:" + Machine.freePort();
      Path worker = ApacheKafka.write(folder.resolve("worker.properties"), worker(listener));
      Launch launch =
          rig.java(Peers.fetched("connect"), "org.apache.kafka.connect.cli.ConnectDistributed")
              .arguments(worker.toString())
              .jvmOptions(QUIET);
      // Lines have no key, and so keep their order only in one partition.
      cluster.createTopic("connect-out", 1, 3, Map.of());
      var first = launch.start();
      addFileSource(listener, lines);
      first.stop();
      Trial.run(cluster, new Application("connect", launch, line -> append(lines, line)));
    }

    @Test
    void librdkafka() {
      Launch launch = rig.program(System.getProperty(PYTHON), source("copier.py"), servers);
      Trial.run(cluster, betweenTopics("librdkafka", launch));
    }
  }

  private Application streams(String classPath, String protocol) {
    return counter("streams-" + protocol, classPath, "StreamsCounter", protocol);
  }

  private Application streamsOnPenstock(
      String name, String classPath, String protocol, String transport) {
    Application application = counter("penstock-" + name, classPath, "StreamsCounter", protocol);
    application.launch().arguments(transport);
    return application;
  }

  private Application flink(String classPath, String naming) {
    return counter("flink-" + naming, classPath, "FlinkCounter", naming);
  }

  private Application counter(String name, String classPath, String mainClass, String variant) {
    String state = rig.newFolder(name).toString();
    // A process that is killed leaves its temporary files behind.
    String temporary = "-Djava.io.tmpdir=" + rig.newFolder("temporary");
    return betweenTopics(
        name,
        rig.java(classPath, mainClass, servers, name, state, variant).jvmOptions(QUIET, temporary));
  }

  private Application betweenTopics(String name, Launch launch) {
    cluster.createTopic(name + "-in", 3, 3, Map.of());
    cluster.createTopic(name + "-out", 3, 3, Map.of());
    return new Application(
        name,
        launch,
        line -> {
          var _ = feeder.send(new ProducerRecord<>(name + "-in", line.split(" ", -1)[0], line));
        });
  }

  private Map<String, String> worker(String listener) {
    Map<String, String> settings = new HashMap<>();
    settings.put("bootstrap.servers", servers);
    settings.put("listeners", listener);
    settings.put("group.id", "connect");
    settings.put("exactly.once.source.support", "enabled");
    settings.put("key.converter", "org.apache.kafka.connect.storage.StringConverter");
    settings.put("value.converter", "org.apache.kafka.connect.storage.StringConverter");
    for (String store : new String[] {"config", "offset", "status"}) {
      settings.put(store + ".storage.topic", "connect-" + store);
    }
    settings.put("plugin.discovery", "service_load");
    settings.put("session.timeout.ms", "6000");
    settings.put("heartbeat.interval.ms", "500");
    settings.put("scheduled.rebalance.max.delay.ms", "0");
    return settings;
  }

  private static void addFileSource(String listener, Path lines) {
    String connector =
        """
        {"connector.class": "FileStreamSource", "exactly.once.support": "required",
         "file": "%s", "topic": "connect-out"}
        """
            .formatted(lines);
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(listener + "/connectors/lines/config"))
            .header("Content-Type", "application/json")
            .PUT(HttpRequest.BodyPublishers.ofString(connector))
            .build();
    try (HttpClient client = HttpClient.newHttpClient()) {
      Machine.await("the worker to take the connector")
          .pollInterval(500, TimeUnit.MILLISECONDS)
          .ignoreExceptions()
          .untilAsserted(
              () -> {
                var reply = client.send(request, HttpResponse.BodyHandlers.ofString());
                assertThat(reply.statusCode()).as(reply.body()).isIn(200, 201);
              });
    }
  }

  private static void append(Path file, String line) {
    try {
      Files.writeString(file, line + "\n", APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the class path that runs the program. */
  private static String compile(String libraries, String file) {
    String classes = rig.newFolder("classes").toString();
    rig.java(libraries, "com.sun.tools.javac.Main", "-proc:none", "-d", classes, source(file))
        .run();
    return libraries + File.pathSeparator + classes;
  }

  private static String source(String file) {
    return Peers.testClasses().resolve("exactly-once").resolve(file).toString();
  }
}
