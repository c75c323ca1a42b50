package io.penstock.cli.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.cli.Penstock;
import io.penstock.cli.broker.BrokerCommand;
import io.penstock.operations.CommandException;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** One process of {@code cluster up}, on the same Java, JVM options and class path as this one. */
record ChildBroker(int id, Process process, Path log) {
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(60);

  static ChildBroker start(int id, Map<String, String> settings, Path log) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    command.addAll(List.of(Penstock.class.getName(), "broker"));
    settings.forEach((key, value) -> command.addAll(List.of("--override", key + "=" + value)));
    var builder =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile());
    builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
    return new ChildBroker(id, builder.start(), log);
  }

  /** Throws, with the broker's last words, if it has ended instead. */
  boolean isReady() throws IOException {
    boolean alive = isAlive();
    String text = new String(Files.readAllBytes(log), UTF_8).strip();
    if (!alive) {
      String lastLine = text.substring(text.lastIndexOf('\n') + 1).replaceFirst("^penstock: ", "");
      throw new CommandException(
          "broker %d did not start: %s (see %s)".formatted(id, lastLine, log));
    }
    return text.contains(BrokerCommand.READY);
  }

  boolean isAlive() {
    return process.isAlive();
  }

  void requestStop() {
    process.destroy();
  }

  void awaitStop() throws InterruptedException {
    if (!process.waitFor(STOP_TIMEOUT)) {
      process.destroyForcibly();
    }
  }

  @Override
  public String toString() {
    return "broker %d, process %d, log %s".formatted(id, process.pid(), log);
  }
}
