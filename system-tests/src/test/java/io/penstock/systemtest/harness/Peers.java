package io.penstock.systemtest.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The class paths of Apache Kafka's own programs, which the build gathers under {@code peers/}. */
public final class Peers {
  private Peers() {}

  /** The broker, its tools and Kafka Streams. */
  public static String kafka() {
    return jars("kafka", "lib");
  }

  public static String mirrorMaker() {
    return jars("mirror-maker", "lib");
  }

  /** Spring, Flink or Kafka Connect, which the build leaves alone. */
  public static String fetched(String peer) {
    Path folder = Machine.checkout().resolve(Path.of("peers", peer, "target", "lib"));
    assertThat(folder).as("fetched by: tools/exactly-once-tests").isDirectory();
    return folder + File.separator + "*";
  }

  /** kafka-clients 3.9, with its codecs and logger and nothing of a later Kafka. */
  public static String olderClient() {
    Stream<String> libraries =
        Stream.of("slf4j-api", "slf4j-simple", "zstd-jni", "lz4-java", "snappy-java")
            .map(name -> folder("kafka", "lib").resolve(name + ".jar").toString());
    return Stream.concat(Stream.of(jars("kafka", "older-client")), libraries)
        .collect(Collectors.joining(File.pathSeparator));
  }

  /** The jars gathered for an older kafka-clients, such as {@code 4.0}. */
  public static List<Path> client(String version) {
    try (Stream<Path> jars = Files.list(folder("kafka", "clients/" + version))) {
      return jars.toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Where the tests' own classes and resources are. */
  public static Path testClasses() {
    try {
      return Path.of(Peers.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    } catch (URISyntaxException e) {
      throw new AssertionError(e);
    }
  }

  private static String jars(String peer, String name) {
    return folder(peer, name) + File.separator + "*";
  }

  private static Path folder(String peer, String name) {
    Path folder = Machine.checkout().resolve(Path.of("peers", peer, "target", name));
    assertThat(folder).as("built by: mvn -pl system-tests -am test-compile").isDirectory();
    return folder;
  }
}
