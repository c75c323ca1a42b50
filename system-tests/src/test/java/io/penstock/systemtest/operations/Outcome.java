package io.penstock.systemtest.operations;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.cli.Penstock;
import io.penstock.cli.console.Console;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.util.stream.Stream;

/** What a {@code penstock} command did. It runs in the test's JVM, which spares a JVM start. */
record Outcome(int status, String stdout, String stderr) {
  /** {@code words} are separated by spaces; each of {@code more} is one argument. */
  static Outcome of(String input, boolean terminal, String words, String... more) {
    var out = new ByteArrayOutputStream();
    var err = new ByteArrayOutputStream();
    var console = Console.of(new ByteArrayInputStream(input.getBytes(UTF_8)), out, err, terminal);
    String[] arguments =
        Stream.concat(Stream.of(words.split(" ")), Stream.of(more)).toArray(String[]::new);
    int status = Penstock.run(console, arguments);
    return new Outcome(status, out.toString(UTF_8), err.toString(UTF_8));
  }

  /** Checks for success, and returns standard output. */
  String output() {
    assertThat(status).as(stderr).isZero();
    return stdout;
  }

  /** Checks for a failure that is told in one line, and returns the line. */
  String error() {
    assertThat(status).as("exit status").isEqualTo(1);
    assertThat(stderr).hasLineCount(1).startsWith("penstock: ").doesNotContain("Exception");
    return stderr;
  }
}
