package io.penstock.systemtest.streams;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.Machine;
import java.io.File;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Kafka Streams 3.9 and its libraries, which the build gathers under {@code peers/}. */
public final class OlderStreams {
  private OlderStreams() {}

  /** The tests' own class path, with these in place of everything of a later Kafka. */
  public static String classPath() {
    Path folder = Machine.checkout().resolve("peers/kafka/target/older-streams");
    assertThat(folder).as("built by: mvn -pl system-tests -am test-compile").isDirectory();
    Stream<String> ours =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(entry -> !new File(entry).getName().matches("(kafka-|rocksdbjni).*"));
    return Stream.concat(ours, Stream.of(folder + File.separator + "*"))
        .collect(Collectors.joining(File.pathSeparator));
  }
}
