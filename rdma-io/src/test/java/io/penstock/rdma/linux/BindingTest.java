package io.penstock.rdma.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.jna.Native;
import io.penstock.rdma.Poller;
import io.penstock.rdma.TransportException;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ProcessBuilder.Redirect;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** What both bindings promise, and what becomes of a Java that can load neither. */
@EnabledOnOs(OS.LINUX)
class BindingTest {
  private static final int EBADF = 9;

  @Test
  void onlyAnOlderJavaLoadsJna() throws IOException {
    Poller.open().close();

    boolean loaded = Files.readString(Path.of("/proc/self/maps")).matches("(?s).*/jna\\d+\\.tmp.*");
    assertThat(loaded).isEqualTo(Runtime.version().feature() < 22);
  }

  @Test
  void aLibraryOrAFunctionMayBeMissing() {
    var libc = NativeFunction.library("libc.so.6").orElseThrow();

    assertThat(NativeFunction.library("libabsent.so.1")).isEmpty();
    assertThat(libc.apply("absent")).isEmpty();
    assertThat(libc.apply("labs").orElseThrow().callWithoutErrno(-1L << 40, 0, 0))
        .isEqualTo(1L << 40);
  }

  @Test
  void errnoStaysWithItsThreadWhileThatWaits() throws Exception {
    List<Callable<Boolean>> calls =
        IntStream.range(0, 200)
            .<Callable<Boolean>>mapToObj(i -> () -> keepsErrno(i % 2 == 0))
            .toList();
    ExecutorService threads =
        Runtime.version().feature() < 21
            ? Executors.newFixedThreadPool(4)
            : (ExecutorService)
                Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    try {
      for (Future<Boolean> kept : threads.invokeAll(calls)) {
        assertThat(kept.get()).isTrue();
      }
    } finally {
      threads.shutdown();
    }
  }

  private static boolean keepsErrno(boolean badDescriptor) {
    long result = badDescriptor ? Libc.CLOSE.call(-1) : Libc.EPOLL_CREATE1.call(-1);
    LockSupport.parkNanos(100_000);
    Libc.MMAP.callWithoutErrno(0, 0, 0);
    return (int) result == -1 && NativeFunction.errno() == (badDescriptor ? EBADF : Errno.EINVAL);
  }

  @Test
  void ringingAndWaitingAllocateNothing() {
    var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    try (Descriptor bell = Descriptor.eventCounter();
        Poller poller = Poller.open()) {
      // The first rounds link and compile the calls, which does allocate.
      await()
          .pollInSameThread()
          .pollInterval(Duration.ofMillis(1))
          .untilAsserted(
              () -> {
                long before = threads.getCurrentThreadAllocatedBytes();
                for (int i = 0; i < 100; i++) {
                  bell.signal();
                  Descriptor.awaitReadable(bell.number(), 0);
                  poller.poll(0);
                }
                assertThat(threads.getCurrentThreadAllocatedBytes() - before).isZero();
              });
    }
  }

  @Test
  @EnabledForJreRange(minVersion = 22)
  void aNewerJavaNeedsNoJna() throws Exception {
    assertThat(probe(List.of(), "--enable-native-access=ALL-UNNAMED")).isEqualTo("works\nworks\n");
  }

  @Test
  @EnabledForJreRange(minVersion = 24)
  void deniedAccessNamesItsOption() throws Exception {
    assertThat(probe(List.of(), "--illegal-native-access=deny").lines())
        .hasSize(2)
        .allMatch(line -> line.matches("UNAVAILABLE.*--enable-native-access=ALL-UNNAMED"));
  }

  @Test
  @EnabledForJreRange(maxVersion = 21)
  void aMissingJnaIsNamed() throws Exception {
    assertThat(probe(List.of()).lines())
        .hasSize(2)
        .allMatch(line -> line.matches("UNAVAILABLE.*add net.java.dev.jna:jna"));
  }

  @Test
  @EnabledForJreRange(maxVersion = 21)
  void aJnaThatCannotUnpackItselfNamesTheFix(@TempDir Path folder) throws Exception {
    Path noFolder = Files.createFile(folder.resolve("file"));

    assertThat(probe(List.of(Native.class), "-Djna.tmpdir=" + noFolder).lines())
        .hasSize(2)
        .allMatch(line -> line.matches("UNAVAILABLE.*set -Djna.tmpdir.*Not a directory"));
  }

  private static String probe(List<Class<?>> libraries, String... options) throws Exception {
    List<Class<?>> from = new ArrayList<>(List.of(Probe.class, Poller.class));
    from.addAll(libraries);
    List<String> classPath = new ArrayList<>();
    for (Class<?> type : from) {
      classPath.add(
          Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI()).toString());
    }
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of(options));
    command.addAll(List.of("-cp", String.join(":", classPath), Probe.class.getName()));
    Process process = new ProcessBuilder(command).redirectError(Redirect.DISCARD).start();
    try (InputStream output = process.getInputStream()) {
      return new String(output.readAllBytes(), StandardCharsets.UTF_8);
    } finally {
      process.waitFor();
    }
  }

  /** Tries twice, as a client that falls back does. */
  static final class Probe {
    private Probe() {}

    public static void main(String[] arguments) {
      for (int attempt = 0; attempt < 2; attempt++) {
        try {
          Poller.open().close();
          System.out.println("works");
        } catch (TransportException e) {
          System.out.println(e.reason() + ": " + e.getMessage());
        }
      }
    }
  }
}
