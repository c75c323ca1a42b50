package io.penstock.systemtest.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.cli.Penstock;
import io.penstock.cli.console.Console;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;

/** Runs {@code penstock cluster} inside the test's JVM. */
final class Commands {
  private Commands() {}

  /** Checks that the command succeeds, and returns its output with single spaces. */
  static String cluster(String bootstrapServers, String arguments) {
    var output = new ByteArrayOutputStream();
    var errors = new ByteArrayOutputStream();
    Console console = Console.of(InputStream.nullInputStream(), output, errors, false);
    String command = "cluster " + arguments + " --bootstrap-server " + bootstrapServers;
    assertThat(Penstock.run(console, command.split(" ")))
        .as(() -> command + ": " + errors.toString(UTF_8))
        .isZero();
    return output.toString(UTF_8).replaceAll(" +", " ");
  }
}
