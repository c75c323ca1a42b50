package io.penstock.systemtest.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.cli.Penstock;
import io.penstock.cli.console.Console;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.OutputStream;

/** Runs {@code penstock} inside the test's JVM. */
final class Commands {
  private Commands() {}

  static String cluster(String bootstrapServers, String arguments) {
    return run(bootstrapServers, "cluster " + arguments);
  }

  /** Checks that the command fails, and returns its error. */
  static String refusal(String bootstrapServers, String arguments) {
    return refusal(arguments + " --bootstrap-server " + bootstrapServers);
  }

  static String refusal(String command) {
    var errors = new ByteArrayOutputStream();
    Console console =
        Console.of(InputStream.nullInputStream(), OutputStream.nullOutputStream(), errors, false);
    assertThat(Penstock.run(console, command.split(" "))).as(command).isOne();
    return errors.toString(UTF_8);
  }

  /** Checks that the command succeeds, and returns its output with single spaces. */
  static String run(String bootstrapServers, String arguments) {
    return run(arguments + " --bootstrap-server " + bootstrapServers);
  }

  static String run(String command) {
    var output = new ByteArrayOutputStream();
    var errors = new ByteArrayOutputStream();
    Console console = Console.of(InputStream.nullInputStream(), output, errors, false);
    assertThat(Penstock.run(console, command.split(" ")))
        .as(() -> command + ": " + errors.toString(UTF_8))
        .isZero();
    return output.toString(UTF_8).replaceAll(" +", " ");
  }
}
