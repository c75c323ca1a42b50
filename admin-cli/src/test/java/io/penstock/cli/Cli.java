package io.penstock.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import io.penstock.cli.console.Console;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.stream.Stream;

/** Runs one {@code penstock} command inside the test's JVM. */
final class Cli {
  private final ByteArrayOutputStream out = new ByteArrayOutputStream();
  private final ByteArrayOutputStream err = new ByteArrayOutputStream();
  private final String[] arguments;
  private byte[] input = {};
  private boolean terminal;

  /** {@code words} are separated by spaces; each of {@code more} is one argument. */
  Cli(String words, String... more) {
    arguments = Stream.concat(Stream.of(words.split(" ")), Stream.of(more)).toArray(String[]::new);
  }

  Cli input(byte[] bytes) {
    input = bytes;
    return this;
  }

  Cli input(String text) {
    return input(text.getBytes(UTF_8));
  }

  Cli onTerminal() {
    terminal = true;
    return this;
  }

  Cli succeeds() {
    assertThat(run()).as(this::stderr).isZero();
    return this;
  }

  /** Checks that the command fails with a single line, and returns it. */
  String fails() {
    assertThat(run()).as("exit status").isNotZero();
    assertThat(stderr()).hasLineCount(1).startsWith("penstock: ").doesNotContain("Exception");
    return stderr().strip();
  }

  byte[] bytes() {
    return out.toByteArray();
  }

  String stdout() {
    return out.toString(UTF_8);
  }

  List<String> lines() {
    return stdout().lines().toList();
  }

  JsonElement json() {
    return JsonParser.parseString(stdout());
  }

  String stderr() {
    return err.toString(UTF_8);
  }

  private int run() {
    return Penstock.run(Console.of(new ByteArrayInputStream(input), out, err, terminal), arguments);
  }
}
