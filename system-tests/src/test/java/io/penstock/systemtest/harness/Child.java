package io.penstock.systemtest.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** A process that a test started. Its output goes to files, so it never waits for a reader. */
public final class Child implements AutoCloseable {
  private static final int SHOWN_CHARS = 12_000;

  private final String name;
  private final Process process;
  private final Path stdout;
  private final Path stderr;

  Child(String name, Process process, Path stdout, Path stderr) {
    this.name = name;
    this.process = process;
    this.stdout = stdout;
    this.stderr = stderr;
  }

  public long pid() {
    return process.pid();
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  /** Needs {@link Launch#pipedInput}. */
  public OutputStream input() {
    return process.getOutputStream();
  }

  public Path stdoutFile() {
    return stdout;
  }

  public String stdout() {
    return read(stdout);
  }

  public String stderr() {
    return read(stderr);
  }

  /** Waits for text on standard output, and fails at once if the process ends without it. */
  public Child awaitStdout(String text) {
    return awaitText(this::stdout, text);
  }

  public Child awaitStderr(String text) {
    return awaitText(this::stderr, text);
  }

  /** Returns the exit status. */
  public int awaitExit() {
    Machine.await(name + " to end").until(() -> !process.isAlive());
    return process.exitValue();
  }

  public Child awaitSuccess() {
    assertThat(awaitExit()).as(() -> "exit status of " + report()).isZero();
    return this;
  }

  /** Sends SIGTERM, and returns the exit status. */
  public int stop() {
    process.toHandle().destroy();
    return awaitExit();
  }

  /** Sends SIGKILL, and waits for the end. */
  public void kill() {
    process.toHandle().destroyForcibly();
    awaitExit();
  }

  /** Sends SIGSTOP, and waits until every thread has stopped. */
  public void freeze() {
    signal("STOP");
    Machine.await(name + " to freeze").until(this::isFrozen);
  }

  /** Sends SIGCONT. */
  public void thaw() {
    signal("CONT");
  }

  @Override
  public void close() {
    List<ProcessHandle> descendants = isAlive() ? process.descendants().toList() : List.of();
    kill();
    descendants.forEach(ProcessHandle::destroyForcibly);
  }

  /** The process's state and the end of its standard error. */
  String report() {
    String log = stderr();
    return "%s (pid %d, %s):%n%s"
        .formatted(
            name,
            pid(),
            isAlive() ? "running" : "exit status " + process.exitValue(),
            log.substring(Math.max(0, log.length() - SHOWN_CHARS)));
  }

  private Child awaitText(Supplier<String> output, String text) {
    Machine.await(name + " to print '" + text + "'")
        .until(() -> !isAlive() || output.get().contains(text));
    if (!output.get().contains(text)) {
      throw new AssertionError("Ended without printing '" + text + "': " + report());
    }
    return this;
  }

  private boolean isFrozen() throws IOException {
    try (Stream<Path> threads = Files.list(Path.of("/proc/" + pid() + "/task"))) {
      for (Path thread : threads.toList()) {
        if (!Files.readString(thread.resolve("status")).contains("State:\tT")) {
          return false;
        }
      }
      return true;
    } catch (NoSuchFileException threadEnded) {
      return false;
    }
  }

  private void signal(String signal) {
    assertThat(isAlive()).as(() -> "alive for SIG" + signal + ": " + report()).isTrue();
    try {
      Process kill = new ProcessBuilder("sh", "-c", "kill -" + signal + " " + pid()).start();
      assertThat(kill.onExit().join().exitValue()).as("status of kill").isZero();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String read(Path file) {
    try {
      // Not readString, which throws on a character that is only half written.
      return new String(Files.readAllBytes(file), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
