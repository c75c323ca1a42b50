package io.penstock.systemtest.harness;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The Java that a child process runs on. They differ only when the tests run on an older one. */
public enum Jvm {
  /** That of the tests, and so of the clients that they start. */
  TESTS(System.getProperty("java.home"), Runtime.version().feature() >= 25),

  /** That of the brokers and the {@code penstock} command. */
  BROKERS(System.getProperty("penstock.test.broker.java", System.getProperty("java.home")), true);

  private final String home;
  private final boolean is25;

  Jvm(String home, boolean is25) {
    this.home = home;
    this.is25 = is25;
  }

  /** Whether it can load the broker and the class cache. */
  public boolean is25() {
    return is25;
  }

  /** With options as bin/penstock's, but cheap to start: the tests share two cores. */
  List<String> command() {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(home, "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                // Tests read standard output, where the JVM would put its own warnings.
                "-Xlog:disable",
                "-Xlog:all=warning:stderr",
                "-XX:+ExitOnOutOfMemoryError",
                "-Xms32m",
                "-Xmx512m",
                "-Djava.io.tmpdir=" + System.getProperty("java.io.tmpdir")));
    if (is25) {
      command.addAll(
          List.of(
              "--enable-native-access=ALL-UNNAMED",
              "--sun-misc-unsafe-memory-access=allow",
              // Java 25 confuses cached adapters now and then, and warns of it.
              "-XX:+UnlockDiagnosticVMOptions",
              "-XX:-AOTAdapterCaching"));
    }
    return command;
  }
}
