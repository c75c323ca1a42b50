package io.penstock.systemtest.harness;

import java.io.File;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A program that is ready to start, any number of times. */
public final class Launch {
  /** The kernel kills a child when the thread that started it ends, and this one never does. */
  private static final ExecutorService PARENT =
      Executors.newSingleThreadExecutor(work -> Threads.daemon("parent", work));

  private final Rig rig;
  private final String name;
  private final List<String> prefix = new ArrayList<>();
  private final List<String> program = new ArrayList<>();
  private final List<String> arguments = new ArrayList<>();
  private final Map<String, String> environment = new HashMap<>();
  private Redirect input = Redirect.from(new File("/dev/null"));
  private File directory;

  private Launch(Rig rig, String name) {
    this.rig = rig;
    this.name = name;
  }

  static Launch ofProgram(Rig rig, String... command) {
    Launch launch = new Launch(rig, Path.of(command[0]).getFileName().toString());
    launch.program.addAll(List.of(command));
    return launch;
  }

  static Launch ofJava(Rig rig, Jvm jvm, String name, String classPath, String mainClass) {
    Launch launch = new Launch(rig, name);
    launch.program.addAll(jvm.command());
    if (jvm.is25()) {
      launch.program.addAll(ClassCache.options(classPath));
    }
    return launch.environment("CLASSPATH", classPath).arguments(mainClass);
  }

  public Launch arguments(String... more) {
    arguments.addAll(List.of(more));
    return this;
  }

  /** For a JVM only. A later option wins, so {@code -Xmx} sets the heap. */
  public Launch jvmOptions(String... options) {
    program.addAll(List.of(options));
    return this;
  }

  /** Runs under a command that execs its arguments, such as {@code prlimit} or {@code ip netns}. */
  public Launch under(String... command) {
    prefix.addAll(List.of(command));
    return this;
  }

  public Launch environment(String key, String value) {
    environment.put(key, value);
    return this;
  }

  public Launch directory(Path folder) {
    directory = folder.toFile();
    return this;
  }

  /** Standard input comes from a file. By default it is empty. */
  public Launch input(Path file) {
    input = Redirect.from(file.toFile());
    return this;
  }

  /** Standard input comes from {@link Child#input}. */
  public Launch pipedInput() {
    input = Redirect.PIPE;
    return this;
  }

  public Child start() {
    // So that even a test JVM that is killed leaves nothing behind.
    List<String> command = new ArrayList<>(List.of("setpriv", "--pdeathsig", "KILL"));
    command.addAll(prefix);
    command.addAll(program);
    command.addAll(arguments);
    Path folder = rig.newFolder(name);
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(directory)
            .redirectInput(input)
            .redirectOutput(folder.resolve("stdout").toFile())
            .redirectError(folder.resolve("stderr").toFile());
    builder.environment().keySet().removeIf(key -> key.startsWith("PENSTOCK_"));
    builder.environment().put("LC_ALL", "C.UTF-8");
    builder.environment().putAll(environment);
    Process process = CompletableFuture.supplyAsync(() -> spawn(builder), PARENT).join();
    return rig.own(new Child(name, process, folder.resolve("stdout"), folder.resolve("stderr")));
  }

  /** Starts the program and waits for it to succeed. */
  public Child run() {
    return start().awaitSuccess();
  }

  private static Process spawn(ProcessBuilder builder) {
    try {
      return builder.start();
    } catch (IOException e) {
      throw new AssertionError("Cannot start " + builder.command(), e);
    }
  }
}
