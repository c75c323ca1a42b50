package io.penstock.bench.server;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** The processes of one deployment, and the folder that holds their data and logs. */
public final class Servers implements AutoCloseable {
  private static final long START_TIMEOUT_NS = TimeUnit.MINUTES.toNanos(10);

  private final Path folder;
  private final List<ProcessBuilder> commands;
  private final Callable<Boolean> ready;
  private final Map<String, String> clientSettings;
  private final List<Process> processes = new ArrayList<>();

  Servers(
      Path folder,
      List<ProcessBuilder> commands,
      Callable<Boolean> ready,
      Map<String, String> clientSettings) {
    this.folder = folder;
    this.commands = commands;
    this.ready = ready;
    this.clientSettings = clientSettings;
  }

  /** Starts every process, and returns the seconds until they served a request. */
  public double start() throws Exception {
    Path log = folder.resolve("servers.log");
    long startNs = System.nanoTime();
    for (ProcessBuilder command : commands) {
      var output = ProcessBuilder.Redirect.appendTo(log.toFile());
      processes.add(command.redirectErrorStream(true).redirectOutput(output).start());
    }
    while (!ready.call()) {
      if (!processes.stream().allMatch(Process::isAlive)
          || System.nanoTime() - startNs > START_TIMEOUT_NS) {
        throw new IOException("A server did not start: " + Files.readString(log).strip());
      }
      Thread.sleep(20);
    }
    return (double) (System.nanoTime() - startNs) / 1e9;
  }

  /** Ends every process with SIGKILL. */
  public void kill() {
    processes.forEach(Process::destroyForcibly);
    processes.forEach(process -> process.onExit().join());
    processes.clear();
  }

  /** Ends one process with SIGKILL. */
  public void kill(int index) {
    processes.get(index).destroyForcibly().onExit().join();
  }

  /** Starts a process that was killed, and does not wait for it. */
  public void restart(int index) throws IOException {
    processes.set(index, commands.get(index).start());
  }

  /** Sends one process a signal, such as {@code STOP}. */
  public void signal(int index, String name) throws IOException, InterruptedException {
    String command = "kill -" + name + " " + processes.get(index).pid();
    if (new ProcessBuilder("sh", "-c", command).start().waitFor() != 0) {
      throw new IOException("'" + command + "' failed");
    }
  }

  public Map<String, String> clientSettings() {
    return clientSettings;
  }

  public List<Long> pids() {
    return processes.stream().map(Process::pid).toList();
  }

  /** A line of the first process's {@code /proc/PID/status}, such as {@code VmRSS}. */
  public double memoryMib(String kind) throws IOException {
    return Files.readAllLines(Path.of("/proc/" + processes.get(0).pid() + "/status")).stream()
        .filter(line -> line.startsWith(kind + ":"))
        .mapToDouble(line -> Long.parseLong(line.replaceAll("\\D", "")) / 1024.0)
        .sum();
  }

  @Override
  public void close() throws IOException {
    kill();
    delete(folder);
    if (clientSettings.containsKey("aeron.dir")) {
      delete(Path.of(clientSettings.get("aeron.dir")));
    }
  }

  /** Deletes a folder with all that it holds. */
  public static void delete(Path tree) throws IOException {
    try (Stream<Path> files = Files.walk(tree)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    }
  }
}
