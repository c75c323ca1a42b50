package io.penstock.cli.cluster;

import io.penstock.cli.console.Console;
import io.penstock.cli.console.StopSignal;
import io.penstock.operations.CommandException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "up",
    description = {
      "Run a cluster on this machine, a process for each broker, until Ctrl-C.",
      "Kill a broker to watch the others take over. The data is kept for the next run."
    })
final class UpCommand implements Callable<Integer> {
  private static final int MAX_BROKERS = 9;
  private static final String HOST = "127.0.0.1";
  private static final Duration CHECK_PAUSE = Duration.ofMillis(100);

  private final Console console;

  @Option(names = "--brokers", paramLabel = "N", description = "Default: ${DEFAULT-VALUE}.")
  int count = 3;

  @Option(
      names = "--port",
      paramLabel = "PORT",
      description = "The first of two ports in a row per broker. Default: ${DEFAULT-VALUE}.")
  int firstPort = 9092;

  @Option(
      names = "--dir",
      paramLabel = "FOLDER",
      description = "Holds each broker's data and log. Default: ${DEFAULT-VALUE}.")
  Path folder = Path.of("penstock-cluster");

  @Option(names = "--override", paramLabel = "KEY=VALUE", description = "For every broker.")
  Map<String, String> overrides = new LinkedHashMap<>();

  UpCommand(Console console) {
    this.console = console;
  }

  @Override
  public Integer call() throws Exception {
    if (count < 1 || count > MAX_BROKERS) {
      throw new CommandException("--brokers is %d; give 1 to %d".formatted(count, MAX_BROKERS));
    }
    if (firstPort < 1 || firstPort > 0x10000 - 2 * count) {
      throw new CommandException("--port is %d; give a lower port above 0".formatted(firstPort));
    }
    StopSignal stop = console.stopSignal(Duration.ofMinutes(2));
    Files.createDirectories(folder);
    List<ChildBroker> running = new ArrayList<>();
    try {
      console.note("Starting the brokers in " + folder.toAbsolutePath() + "...");
      for (int id = 1; id <= count; id++) {
        running.add(ChildBroker.start(id, settings(id), folder.resolve("broker-" + id + ".log")));
      }
      if (awaitReady(running, stop)) {
        running.forEach(broker -> console.note("  " + broker));
        console.note("The cluster is ready on " + join(this::address) + ". Ctrl-C stops it.");
        watch(running, stop);
      }
    } finally {
      running.forEach(ChildBroker::requestStop);
      for (ChildBroker broker : running) {
        broker.awaitStop();
      }
    }
    return 0;
  }

  private static boolean awaitReady(List<ChildBroker> brokers, StopSignal stop) throws Exception {
    while (!stop.await(CHECK_PAUSE)) {
      boolean ready = true;
      for (ChildBroker broker : brokers) {
        ready &= broker.isReady();
      }
      if (ready) {
        return true;
      }
    }
    return false;
  }

  private void watch(List<ChildBroker> running, StopSignal stop) throws InterruptedException {
    while (!stop.await(CHECK_PAUSE)) {
      for (ChildBroker broker : List.copyOf(running)) {
        if (!broker.isAlive()) {
          running.remove(broker);
          console.note("Ended: " + broker);
        }
      }
      if (running.isEmpty() && !stop.await(CHECK_PAUSE)) {
        throw new CommandException("every broker has ended; their logs are in " + folder);
      }
    }
  }

  private Map<String, String> settings(int id) {
    Map<String, String> settings = new LinkedHashMap<>();
    settings.put("default.replication.factor", String.valueOf(Math.min(count, 3)));
    settings.put("min.insync.replicas", count >= 3 ? "2" : "1");
    settings.putAll(overrides);
    settings.put("node.id", String.valueOf(id));
    settings.put("listeners", "PLAINTEXT://" + address(id));
    settings.put("log.dirs", folder.resolve("broker-" + id).toString());
    settings.put("controller.quorum.voters", join(i -> i + "@" + HOST + ":" + (port(i) + 1)));
    return settings;
  }

  private int port(int id) {
    return firstPort + 2 * (id - 1);
  }

  private String address(int id) {
    return HOST + ":" + port(id);
  }

  private String join(IntFunction<String> byId) {
    return IntStream.rangeClosed(1, count).mapToObj(byId).collect(Collectors.joining(","));
  }
}
