package io.penstock.junit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.io.TempDir;

/** Kills a test's JVM, whose class path has nothing of Kafka or of the broker. */
class KilledJvmTest {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  private final List<Process> started = new ArrayList<>();
  @TempDir Path temporary;

  static final class Victim {
    public static void main(String[] arguments) throws IOException {
      System.out.println(new PenstockExtension().bootstrapServers());
      System.exit(System.in.read());
    }
  }

  @AfterEach
  void killTheRest() {
    started.forEach(Process::destroyForcibly);
  }

  @Test
  void nothingOutlivesTheProcessGroup() throws Exception {
    Process victim = start();
    List<ProcessHandle> broker = victim.descendants().toList();
    assertThat(broker).hasSize(2);
    assertThat(folders()).hasSize(1);

    assertThat(new ProcessBuilder("sh", "-c", "kill -9 -" + victim.pid()).start().waitFor())
        .isZero();

    await().atMost(PATIENCE).until(() -> broker.stream().allMatch(KilledJvmTest::hasEnded));
    assertThat(folders()).isEmpty();
  }

  @Test
  void theNextBrokerDeletesTheFolderOfAWholeTreeThatWasKilledAndNoOther() throws Exception {
    Process living = start();
    List<String> inUse = folders();
    Process victim = start();
    ProcessHandle shell = victim.children().findAny().orElseThrow();
    ProcessHandle jvm = shell.children().findAny().orElseThrow();
    // The test's JVM goes last, or it would have the others clean up.
    List.of(shell, jvm, victim.toHandle()).forEach(ProcessHandle::destroyForcibly);
    await().atMost(PATIENCE).until(() -> hasEnded(jvm));
    List<String> abandoned = folders().stream().filter(name -> !inUse.contains(name)).toList();
    assertThat(abandoned).hasSize(1);

    Process next = start();

    assertThat(folders()).hasSize(2).containsAll(inUse).doesNotContainAnyElementsOf(abandoned);
    living.getOutputStream().close();
    next.toHandle().destroyForcibly();
    await().atMost(PATIENCE).until(() -> folders().isEmpty());
  }

  private Process start() throws IOException, URISyntaxException {
    String classPath =
        String.join(
            File.pathSeparator,
            jarOf(Victim.class),
            jarOf(PenstockExtension.class),
            jarOf(Extension.class));
    var builder =
        new ProcessBuilder(
            "setsid",
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:-UsePerfData",
            "-Djava.io.tmpdir=" + temporary,
            "-cp",
            classPath,
            Victim.class.getName());
    // The broker would refuse to start with this collector beside its own.
    builder.environment().put("JAVA_TOOL_OPTIONS", "-XX:+UseParallelGC");
    Process process = builder.redirectErrorStream(true).start();
    started.add(process);
    assertThat(process.inputReader(UTF_8).lines().skip(1).findFirst().orElseThrow())
        .startsWith("127.0.0.1:");
    return process;
  }

  private List<String> folders() {
    return List.of(temporary.toFile().list());
  }

  /** An orphan stays a zombie where a container's first process reaps none. */
  private static boolean hasEnded(ProcessHandle process) {
    Path folder = Path.of("/proc", String.valueOf(process.pid()));
    try {
      String status = Files.readString(folder.resolve("status"));
      return status.contains("(zombie)") && status.contains("Threads:\t1\n");
    } catch (IOException e) {
      return true;
    }
  }

  private static String jarOf(Class<?> type) throws URISyntaxException {
    return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI()).toString();
  }
}
