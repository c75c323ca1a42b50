package io.penstock.systemtest.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The client as another Maven project gets it. The build's verify phase must have made it. */
class InstalledClientTest {
  @RegisterExtension static final Rig rig = new Rig();

  private static final Path APPLICATION =
      Machine.checkout().resolve("system-tests/src/test/resources/application");

  @Test
  void hasSourcesAndJavadoc() throws IOException {
    assertThat(entries("sources")).contains("io/penstock/client/PenstockProducer.java");
    assertThat(entries("javadoc"))
        .contains("io.penstock.client/io/penstock/client/PenstockConsumer.html")
        .noneMatch(name -> name.contains("/runtime/"));
  }

  @Test
  void exportsOnlyTheDocumentedPackages() throws IOException {
    Path jar = Machine.checkout().resolve("client/target/client-" + version() + ".jar");
    ModuleDescriptor module =
        ModuleFinder.of(jar).find("io.penstock.client").orElseThrow().descriptor();

    assertThat(module.exports())
        .extracting(ModuleDescriptor.Exports::source)
        .containsExactlyInAnyOrder("io.penstock.client", "io.penstock.client.link");
  }

  @Test
  void aProjectThatDependsOnItAloneProducesAndConsumes() throws Exception {
    Path project = rig.newFolder("application");
    Files.copy(APPLICATION.resolve("pom.xml"), project.resolve("pom.xml"));
    Files.copy(APPLICATION.resolve("App.java"), project.resolve("App.java"));
    rig.program("mvn", "--batch-mode", "--quiet", "compile", "dependency:build-classpath")
        .arguments(
            "-Dmaven.repo.local=" + repositoryWithClient(), "-Dpenstock.version=" + version())
        .environment("JAVA_HOME", System.getProperty("java.home"))
        .environment("MAVEN_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
        .directory(project)
        .run();
    String classPath = Files.readString(project.resolve("target/classpath")).strip();
    assertThat(classPath).doesNotContain("ratis", "agrona", "micrometer", "netty", "slf4j-api-2");

    String servers =
        rig.embeddedBroker(
                Map.of(
                    "offsets.topic.num.partitions", "1", "group.initial.rebalance.delay.ms", "0"))
            .bootstrapServers();
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    Child application =
        rig.program(java, "-XX:TieredStopAtLevel=1", "--enable-native-access=ALL-UNNAMED")
            .arguments("-cp", "target/classes:" + classPath, "App", servers)
            .directory(project)
            .run();

    assertThat(application.stdout().lines()).containsExactly("hello", "{greetings-0=shm}");
    assertThat(application.stderr()).doesNotContain("WARNING");
  }

  /**
   * A local repository that holds the client as {@code mvn install} lays it out, and no other part
   * of Penstock. It borrows everyone else's artifacts from the repository of this build.
   */
  private static Path repositoryWithClient() throws IOException, URISyntaxException {
    Path kafkaJar =
        Path.of(TopicPartition.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    Path cache = kafkaJar.resolveSibling("../../../../..").normalize();
    Path repository = rig.newFolder("repository");
    linkAllBut("io", cache, repository);
    linkAllBut("penstock", cache.resolve("io"), Files.createDirectory(repository.resolve("io")));

    install(repository, "penstock-parent", "pom", Machine.checkout().resolve("pom.xml"));
    for (String module : List.of("rdma-io", "protocol", "link", "client")) {
      Path folder = Machine.checkout().resolve(module);
      install(repository, module, "pom", folder.resolve("pom.xml"));
      install(
          repository, module, "jar", folder.resolve("target/" + module + "-" + version() + ".jar"));
    }
    return repository;
  }

  private static void linkAllBut(String name, Path from, Path to) throws IOException {
    try (Stream<Path> entries = Files.list(from)) {
      for (Path entry : entries.filter(entry -> !entry.endsWith(name)).toList()) {
        Files.createSymbolicLink(to.resolve(entry.getFileName()), entry);
      }
    }
  }

  private static void install(Path repository, String artifact, String type, Path file)
      throws IOException {
    Path folder = Files.createDirectories(repository.resolve("io/penstock", artifact, version()));
    Files.copy(file, folder.resolve(artifact + "-" + version() + "." + type));
  }

  private static List<String> entries(String classifier) throws IOException {
    Path jar =
        Machine.checkout().resolve("client/target/client-" + version() + "-" + classifier + ".jar");
    assertThat(jar).as("run 'mvn verify', not 'mvn test'").exists();
    try (var zip = new ZipFile(jar.toFile())) {
      return zip.stream().map(ZipEntry::getName).toList();
    }
  }

  private static String version() throws IOException {
    return Files.readString(Machine.checkout().resolve("pom.xml")).split("</?version>", 3)[1];
  }
}
