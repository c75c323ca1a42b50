package io.penstock.bench.server;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;

/** Has Maven fetch the peers on first use, since they are no part of the distribution. */
public final class PeerJars {
  public static final String KAFKA_VERSION = "4.4.0";
  public static final String AERON_VERSION = "1.49.3";

  private final Path cache;

  public PeerJars(Path cache) {
    this.cache = cache;
  }

  String kafkaClassPath() throws IOException, InterruptedException {
    return fetch(
        "kafka-" + KAFKA_VERSION,
        List.of("org.apache.kafka:kafka_2.13:" + KAFKA_VERSION, "org.slf4j:slf4j-nop:1.7.36"));
  }

  /** Kafka Streams, with RocksDB. */
  public String streamsClassPath() throws IOException, InterruptedException {
    return fetch(
        "streams-" + KAFKA_VERSION, List.of("org.apache.kafka:kafka-streams:" + KAFKA_VERSION));
  }

  public String aeronClassPath() throws IOException, InterruptedException {
    return fetch("aeron-" + AERON_VERSION, List.of("io.aeron:aeron-all:" + AERON_VERSION));
  }

  private String fetch(String name, List<String> artifacts)
      throws IOException, InterruptedException {
    Path folder = Files.createDirectories(cache.resolve(name));
    Path done = folder.resolve("fetched");
    if (!Files.exists(done)) {
      Files.writeString(folder.resolve("pom.xml"), pom(artifacts));
      var maven =
          new ProcessBuilder(
              "mvn",
              "--quiet",
              "--batch-mode",
              "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies",
              "-DoutputDirectory=lib");
      Process process = maven.directory(folder.toFile()).redirectErrorStream(true).start();
      String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
      if (process.waitFor() != 0) {
        throw new IOException("Maven could not fetch " + name + ": " + output.strip());
      }
      Files.createFile(done);
    }
    return folder.resolve("lib") + "/*";
  }

  private static String pom(List<String> artifacts) {
    return """
        <project><modelVersion>4.0.0</modelVersion>
        <groupId>io.penstock</groupId><artifactId>peer</artifactId><version>1</version>
        <dependencies>%s</dependencies></project>
        """
        .formatted(artifacts.stream().map(PeerJars::dependency).collect(Collectors.joining()));
  }

  private static String dependency(String coordinates) {
    return """
        <dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></dependency>
        """
        .formatted((Object[]) coordinates.split(":"));
  }
}
