package io.penstock.systemtest;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Launch;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The tarball as a user gets it. The build's package phase must have made it. */
class DistributionTest {
  @RegisterExtension static final Rig rig = new Rig();

  private static Path home;
  private static Path link;

  @BeforeAll
  static void unpackIntoAFolderWithASpace() throws IOException {
    String pom = Files.readString(Machine.checkout().resolve("pom.xml"));
    String name = "penstock-" + pom.split("</?version>", 3)[1];
    Path tarball = Machine.checkout().resolve("admin-cli/target/" + name + ".tar.gz");
    assertThat(tarball).as("the tarball; run 'mvn verify', not 'mvn test'").exists();
    Path folder = Files.createDirectory(rig.newFolder("distribution").resolve("my programs"));
    rig.program("tar", "-xzf", tarball.toString()).directory(folder).run();
    home = folder.resolve(name);
    try (Stream<Path> unpacked = Files.list(folder)) {
      assertThat(unpacked).containsExactly(home);
    }
    link = Files.createSymbolicLink(folder.resolve("penstock"), Path.of(name, "bin", "penstock"));
  }

  @Test
  void holdsTheManualAndTheLicence() {
    assertThat(
            Stream.of(
                "README.md",
                "CHANGELOG.md",
                "LICENSE",
                "docs/operations.md",
                "config/client.properties",
                "config/grafana-dashboard.json",
                "config/prometheus-alerts.yml"))
        .allSatisfy(file -> assertThat(home.resolve(file)).isNotEmptyFile());
  }

  @Test
  void runsTheDemoThroughALinkWithNoWarningWhateverTheLocale() {
    Child demo = penstock("demo", "--records", "50000").environment("LC_ALL", "C").run();

    assertThat(demo.stdout()).containsPattern("transport +shm").contains("50,000 records", "µs");
    assertThat(demo.stderr().lines())
        .allMatch(line -> line.startsWith("Starting") || line.startsWith("Writing"));
  }

  @Test
  void argumentsKeepTheirAccentsInAnAsciiLocale() {
    Child mistake =
        rig.program("sh", "-c", "exec \"$0\" \"$(printf 'caf\\303\\251')\"", link.toString())
            .environment("JAVA_HOME", System.getProperty("java.home"))
            .environment("LC_ALL", "C")
            .start();

    assertThat(mistake.awaitExit()).isEqualTo(2);
    assertThat(mistake.stderr()).hasLineCount(1).contains("'café'");
  }

  @Test
  void theExampleSettingsStartABrokerThatStopsCleanlyOnSigterm() {
    Path folder = rig.newFolder("work");
    Child broker =
        penstock("broker", home.resolve("config/broker.properties").toString())
            .arguments("--override", "listeners=PLAINTEXT://127.0.0.1:" + Machine.freePort())
            .environment("PENSTOCK_OPTS", "-Xlog:class+load:file=classes")
            .directory(folder)
            .start()
            .awaitStderr("is ready on");

    assertThat(broker.stop()).isZero();
    assertThat(broker.stderr()).contains("has stopped").doesNotContain("WARN", "ERROR");
    assertThat(broker.stdout()).isEmpty();
    assertThat(folder.resolve("penstock-data")).isNotEmptyDirectory();
    // With no metrics.listener, the start must not pay for metrics.
    assertThat(folder.resolve("classes"))
        .content()
        .contains("broker.Broker ")
        .doesNotContain("io.micrometer", "io.prometheus");
  }

  @Tag("long")
  @Test
  void aBrokerStartsFromThePreparedClassCacheUntilAJarChanges() throws IOException {
    Path caches = Files.createDirectory(rig.newFolder("prepared").resolve("my caches"));
    Files.createFile(caches.resolve("penstock-of-an-older-release.aot"));
    penstock("prepare").environment("PENSTOCK_CLASS_CACHE", caches.toString()).run();
    assertThat(made(caches)).singleElement().asString().doesNotContain("older");

    assertThat(startAndStop(caches))
        .contains("broker.Broker source: shared objects file")
        .doesNotContain("[warning]", "[error]");

    Path jar = home.resolve("lib/added.jar");
    new JarOutputStream(Files.newOutputStream(jar), new Manifest()).close();
    try {
      assertThat(startAndStop(caches)).contains("broker.Broker source: file:");
    } finally {
      Files.delete(jar);
    }
  }

  @Tag("long")
  @Test
  void theFirstBrokersMakeOneClassCacheAndAKilledOneLeavesNoProcess() throws IOException {
    Path caches = rig.newFolder("caches");
    Child killed = broker(caches, rig.newFolder("work"));
    ProcessHandle process = ProcessHandle.of(killed.pid()).orElseThrow();
    ProcessHandle rehearsal =
        Machine.await("the rehearsal's JVM")
            .until(
                () -> process.children().filter(DistributionTest::runsJava).findAny(),
                Optional::isPresent)
            .orElseThrow();
    killed.kill();
    Machine.await("the rehearsal's end").until(() -> !runsJava(rehearsal));

    List<Child> brokers =
        List.of(broker(caches, rig.newFolder("work")), broker(caches, rig.newFolder("work")));
    Machine.await("the cache")
        .atMost(Duration.ofMinutes(2))
        .until(() -> brokers.stream().anyMatch(each -> each.stderr().contains("class cache")));

    assertThat(brokers).allSatisfy(broker -> assertThat(broker.stop()).isZero());
    assertThat(brokers).filteredOn(each -> each.stderr().contains("class cache")).hasSize(1);
    assertThat(made(caches)).singleElement().asString().endsWith(".aot");
    assertThat(startAndStop(caches)).contains("broker.Broker source: shared objects file");
  }

  @Test
  void prepareSaysWhereElseItsCacheCanGo() {
    Child prepare =
        penstock("prepare").environment("PENSTOCK_CLASS_CACHE", home + "/missing/cache").start();

    assertThat(prepare.awaitExit()).isEqualTo(1);
    assertThat(prepare.stderr()).hasLineCount(1).contains("missing/cache", "PENSTOCK_CLASS_CACHE");
  }

  @Test
  void aProgramNeedsOnlyThePrintedClassPathAndNoAddOpens() throws Exception {
    String classPath = penstock("classpath").run().stdout().strip();
    assertThat(classPath).doesNotContain("ratis", "broker-", "picocli");
    Path source = rig.newFolder("application").resolve("App.java");
    Files.writeString(
        source,
        """
        import io.penstock.client.PenstockClient;
        import org.apache.kafka.common.TopicPartition;

        void main(String[] args) {
          var partition = new TopicPartition("greetings", 0);
          try (var client = new PenstockClient(Map.of("bootstrap.servers", args[0]))) {
            try (var writer = client.openWriter(partition)) {
              writer.append("hello".getBytes());
            }
            try (var reader = client.openReader(partition, 0)) {
              reader.poll(record -> IO.println(new String(record.value())), 1, Duration.ofMinutes(1));
              IO.println(reader.transport().orElseThrow());
            }
          }
        }
        """);
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String servers = rig.embeddedBroker(Map.of()).bootstrapServers();

    Child application = rig.program(java, "-cp", classPath, source.toString(), servers).run();

    assertThat(application.stdout().lines()).containsExactly("hello", "shm");
  }

  /** A broker's standard error, and where it loaded its classes from. */
  private static String startAndStop(Path caches) throws IOException {
    Path folder = rig.newFolder("work");
    Child broker = broker(caches, folder);
    assertThat(broker.stop()).isZero();
    try (Stream<String> classes = Files.lines(folder.resolve("classes"))) {
      return broker.stderr() + classes.filter(line -> line.contains("broker.Broker ")).toList();
    }
  }

  private static Child broker(Path caches, Path folder) {
    return penstock("broker", "--override", "listeners=PLAINTEXT://127.0.0.1:" + Machine.freePort())
        .arguments("--override", "log.dirs=data")
        .environment("PENSTOCK_CLASS_CACHE", caches.toString())
        .environment("PENSTOCK_OPTS", "-Xlog:class+load:file=classes")
        .directory(folder)
        .start()
        .awaitStderr("is ready on");
  }

  /** Caches, and whatever was left of their making. */
  private static String[] made(Path caches) {
    return caches.toFile().list((_, name) -> name.startsWith("penstock-"));
  }

  /** False for a process that has ended, whether or not it has been reaped. */
  private static boolean runsJava(ProcessHandle process) {
    return process.info().command().orElse("").endsWith("/java");
  }

  private static Launch penstock(String... arguments) {
    return rig.program(link.toString())
        .arguments(arguments)
        .environment("JAVA_HOME", System.getProperty("java.home"))
        .directory(Path.of("/"));
  }
}
