package io.penstock.systemtest.versions;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Jvm;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Runs the {@link Tour} on the client's jars, over TLS and SCRAM. The build must have made them.
 */
class TourTest {
  @RegisterExtension static final Rig rig = new Rig();

  private static final Map<String, Object> settings = new HashMap<>();
  private static Admin admin;

  @BeforeAll
  static void startBroker() {
    String store = rig.newFolder("keys").resolve("broker.p12").toString();
    rig.program(Path.of(System.getProperty("java.home"), "bin", "keytool").toString())
        .arguments("-J-XX:TieredStopAtLevel=1", "-genkeypair", "-keyalg", "EC", "-keystore", store)
        .arguments("-storepass", "secret", "-dname", "CN=broker", "-ext", "san=ip:127.0.0.1")
        .run();
    BrokerProcess broker = rig.broker();
    broker
        .set("listeners", "SASL_SSL://" + broker.bootstrapServers())
        .set("ssl.keystore.location", store)
        .set("ssl.keystore.password", "secret")
        .set("sasl.enabled.mechanisms", "SCRAM-SHA-256")
        .set("sasl.scram.first.user", "tourist")
        .set("sasl.scram.first.password", "secret")
        .set("group.initial.rebalance.delay.ms", 0)
        .set("group.consumer.heartbeat.interval.ms", 100)
        .set("group.consumer.min.heartbeat.interval.ms", 100)
        .set("group.share.heartbeat.interval.ms", 100)
        .set("group.share.min.heartbeat.interval.ms", 100)
        .set("group.share.assignment.interval.ms", 0)
        .start();
    settings.putAll(broker.clientSettings());
    settings.put("security.protocol", "SASL_SSL");
    settings.put("ssl.truststore.location", store);
    settings.put("ssl.truststore.password", "secret");
    settings.put("sasl.mechanism", "SCRAM-SHA-256");
    settings.put(
        "sasl.jaas.config",
        "org.apache.kafka.common.security.scram.ScramLoginModule required"
            + " username=\"tourist\" password=\"secret\";");
    admin = Admin.create(settings);
    rig.own(() -> admin.close(Duration.ZERO));
  }

  /** The two choices that break most easily, together. */
  @Test
  void theOldestOnTheModulePath() throws Exception {
    tour(Pinned.V3_9, true, "shm");
  }

  @Tag("long")
  @ParameterizedTest
  @EnumSource
  void onTheModulePath(Pinned version) throws Exception {
    tour(version, true, version == Pinned.V3_9 ? "tcp" : "shm");
  }

  @Tag("long")
  @ParameterizedTest
  @EnumSource
  void onTheClassPath(Pinned version) throws Exception {
    tour(version, false, version == Pinned.V4_4 ? "tcp" : "shm");
  }

  private static void tour(Pinned version, boolean modular, String transport) throws Exception {
    String topic = "tour-" + UUID.randomUUID();
    admin.createTopics(List.of(new NewTopic(topic, 1, (short) 1))).all().get();
    var earliest = new ConfigEntry("share.auto.offset.reset", "earliest");
    admin
        .incrementalAlterConfigs(
            Map.of(
                new ConfigResource(ConfigResource.Type.GROUP, topic),
                List.of(new AlterConfigOp(earliest, AlterConfigOp.OpType.SET))))
        .all()
        .get();
    String path = jars(version).stream().map(Path::toString).collect(joining(File.pathSeparator));
    var launch =
        rig.program(Path.of(System.getProperty("java.home"), "bin", "java").toString())
            .arguments("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
            .arguments("-Dorg.slf4j.simpleLogger.defaultLogLevel=error");
    if (Jvm.TESTS.is25()) {
      String natives = "io.penstock.rdma,com.github.luben.zstd_jni,org.lz4.java,snappy.java";
      launch.arguments("--enable-native-access=" + (modular ? natives : "ALL-UNNAMED"));
    }
    if (modular) {
      launch.arguments("-p", path, "--add-modules", "io.penstock.client");
      launch.arguments("-m", "tour/" + Tour.class.getName());
    } else {
      launch.arguments("-cp", path, Tour.class.getName());
    }
    launch.arguments(topic, "penstock.transport=" + transport);
    settings.forEach((key, value) -> launch.arguments(key + "=" + value));

    Child tour = launch.run();

    assertThat(tour.stdout()).isEqualTo(expected(version, modular, transport));
    assertThat(tour.stderr()).doesNotContain("ERROR", "Exception");
  }

  private static String expected(Pinned version, boolean modular, String transport) {
    String member =
        """
        [none, gzip, snappy, lz4, zstd, last]
        header header
        committed 6
        again 1
        ends at 6
        consumer on %s\
        """
            .formatted(transport);
    return """
        kafka-clients %s
        module %s
        acknowledged 5
        producer on %s
        refused RecordTooLargeException
        classic %s
        consumer %4$s
        read [kept]
        committed 2
        %s
        %s
        """
        .formatted(
            version,
            modular ? "io.penstock.client" : null,
            transport,
            member,
            version == Pinned.V3_9 ? "by name 3\npolled none" : "no older methods",
            version.isBefore(Pinned.V4_2)
                ? "no jobs: PenstockShareConsumer needs kafka-clients 4.2 or later, and the class"
                    + " path has an older one"
                : "jobs all\naccepted [Optional.empty]");
  }

  /** All that an application has which depends on the client and pins this version. */
  private static List<Path> jars(Pinned version) throws IOException {
    List<Path> jars = new ArrayList<>(version.jars());
    jars.add(Pinned.ofThisBuild("jna"));
    String ours =
        Files.readString(Machine.checkout().resolve("pom.xml")).split("</?version>", 3)[1];
    for (String module : List.of("rdma-io", "protocol", "link", "client")) {
      Path jar = Machine.checkout().resolve("%s/target/%1$s-%s.jar".formatted(module, ours));
      assertThat(jar).as("run 'mvn verify', not 'mvn test'").exists();
      jars.add(jar);
    }
    Path tour = rig.newFolder("tour").resolve("tour.jar");
    try (var jar = new JarOutputStream(Files.newOutputStream(tour))) {
      for (Class<?> type : Tour.class.getNestMembers()) {
        String name = type.getName().replace('.', '/') + ".class";
        jar.putNextEntry(new JarEntry(name));
        try (InputStream bytes = type.getResourceAsStream("/" + name)) {
          bytes.transferTo(jar);
        }
      }
    }
    jars.add(tour);
    return jars;
  }
}
