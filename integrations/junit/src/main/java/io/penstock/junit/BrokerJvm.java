package io.penstock.junit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/** The broker's process, as the test's JVM sees it. {@link BrokerMain} is the other side. */
final class BrokerJvm implements AutoCloseable {
  private static final int TIMEOUT_S = 120;
  private static final int KEPT_LINES = 20;

  /**
   * Runs a command with the folder $0, and removes that however the command ends. The trap keeps
   * the shell there to do it when a signal goes to every process of the build.
   */
  private static final String KEEPER =
      """
      trap : HUP INT TERM
      mkdir -m 700 "$0" || exit
      exec 2>/dev/null
      (exec "$@" 2>&1)
      status=$?
      rm -rf "$0"
      exit $status
      """;

  private static final List<String> JVM_OPTIONS =
      List.of(
          // A later Java, or another maker's, may lack some of these.
          "-XX:+IgnoreUnrecognizedVMOptions",
          "--enable-native-access=ALL-UNNAMED",
          "--sun-misc-unsafe-memory-access=allow",
          // A test is over before the optimising compiler or a concurrent collector would pay.
          "-XX:TieredStopAtLevel=1",
          "-XX:+UseSerialGC",
          // The classes are all this jar's own, and verifying them is a fifth of the start.
          "-XX:+UnlockDiagnosticVMOptions",
          "-XX:-BytecodeVerificationRemote",
          "-Dio.netty.jfr.enabled=false",
          "-Xms128m",
          "-Xmx1g",
          "-XX:+ExitOnOutOfMemoryError",
          // A JVM that is killed leaves the file of its counters behind.
          "-XX:-UsePerfData",
          "-Dstdout.encoding=UTF-8",
          "-Dstderr.encoding=UTF-8");

  private final Process process;
  private final Path folder;
  private final CompletableFuture<String> address = new CompletableFuture<>();
  private final Deque<String> lastLines = new ArrayDeque<>();

  private BrokerJvm(Process process, Path folder) {
    this.process = process;
    this.folder = folder;
  }

  /** Returns once the broker serves and has its topics. After a failure nothing is left. */
  static BrokerJvm start(BrokerPlan plan) {
    var finder = new JavaFinder(System.getProperties(), System.getenv(), Path.of("/"));
    BrokerJvm broker = launch(finder.find());
    try {
      Thread reader = new Thread(broker::readOutput, "penstock-broker-output");
      reader.setDaemon(true);
      reader.start();
      broker.send(plan);
      broker.awaitAddress();
      return broker;
    } catch (RuntimeException | Error e) {
      broker.close();
      throw e;
    }
  }

  String bootstrapServers() {
    if (!process.isAlive()) {
      throw failure("has died, with exit code " + process.exitValue());
    }
    return address.join();
  }

  /** Kills the broker, whose records are about to be deleted anyway. */
  @Override
  public void close() {
    try {
      process.getOutputStream().close();
    } catch (IOException e) {
      // The process has ended already.
    }
    process.children().forEach(ProcessHandle::destroyForcibly);
    var unused = process.onExit().orTimeout(TIMEOUT_S, SECONDS).join();
    BrokerFolders.delete(folder);
  }

  private static BrokerJvm launch(Path java) {
    Path folder = BrokerFolders.newName();
    List<String> command = new ArrayList<>();
    // In a session of its own, it outlives even SIGKILL to the build's process group.
    Stream.of("/usr/bin/setsid", "/bin/setsid")
        .filter(setsid -> Files.isExecutable(Path.of(setsid)))
        .findFirst()
        .ifPresent(command::add);
    command.addAll(List.of("/bin/sh", "-c", KEEPER, folder.toString(), java.toString()));
    command.addAll(JVM_OPTIONS);
    String level = System.getProperty("penstock.log.level", "warn");
    command.add("-Dorg.slf4j.simpleLogger.defaultLogLevel=" + level);
    command.add("-Djava.io.tmpdir=" + folder);
    command.addAll(List.of("-cp", ownJar().toString(), BrokerMain.class.getName()));
    var builder = new ProcessBuilder(command).redirectErrorStream(true);
    // These are meant for the test's JVM: its agents, its debugger's port, its collector.
    List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")
        .forEach(builder.environment()::remove);
    try {
      return new BrokerJvm(builder.start(), folder);
    } catch (IOException e) {
      throw new IllegalStateException("Penstock's broker, which needs Linux, did not start", e);
    }
  }

  private static Path ownJar() {
    try {
      return Path.of(BrokerMain.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    } catch (URISyntaxException e) {
      throw new IllegalStateException("The jar of penstock-junit must be a file", e);
    }
  }

  /**
   * By the pipe, since settings may hold passwords. It stays open for as long as this JVM lives.
   */
  private void send(BrokerPlan plan) {
    try {
      var pipe = new ObjectOutputStream(process.getOutputStream());
      pipe.writeObject(plan);
      pipe.flush();
    } catch (IOException e) {
      // The process has ended, and its output will say why.
    }
  }

  private void awaitAddress() {
    try {
      address.get(TIMEOUT_S, SECONDS);
    } catch (ExecutionException e) {
      throw failure("did not start");
    } catch (TimeoutException e) {
      throw failure("did not start in " + TIMEOUT_S + " s");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted while Penstock's broker was starting", e);
    }
  }

  private void readOutput() {
    try (BufferedReader output = process.inputReader(UTF_8)) {
      for (String line = output.readLine(); line != null; line = output.readLine()) {
        if (line.startsWith(BrokerMain.READY)) {
          address.complete(line.substring(BrokerMain.READY.length()));
        } else {
          keep(line);
          System.err.println("[penstock] " + line);
        }
      }
    } catch (IOException e) {
      // Killing the process closes the stream.
    } finally {
      address.completeExceptionally(new IllegalStateException("The output has ended"));
    }
  }

  private synchronized void keep(String line) {
    if (lastLines.size() == KEPT_LINES) {
      lastLines.removeFirst();
    }
    lastLines.addLast(line);
  }

  private synchronized IllegalStateException failure(String what) {
    String words = lastLines.isEmpty() ? "" : ":\n" + String.join("\n", lastLines);
    return new IllegalStateException("Penstock's broker " + what + words);
  }
}
