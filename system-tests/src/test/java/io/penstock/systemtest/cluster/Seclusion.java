package io.penstock.systemtest.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Launch;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.time.Duration;
import org.junit.platform.console.ConsoleLauncher;

/** Runs a test in a JVM of its own, so that its clients too can be kept in its namespaces. */
final class Seclusion {
  private Seclusion() {}

  /** Skips the test if the probe fails, or in CI fails it. */
  static void require(Launch probe, String need) {
    Child child = probe.start();
    boolean able = child.awaitExit() == 0;
    String obstacle = need + ": " + child.stderr();
    assumeTrue(able || Boolean.parseBoolean(System.getenv("CI")), obstacle);
    assertThat(able).as(obstacle).isTrue();
  }

  /** The JVM for one method, with the caller's options for faults and logs. */
  static Launch launch(Rig rig, Class<?> body, String method) {
    Launch launch =
        rig.java(ConsoleLauncher.class, "execute", "--disable-banner", "--disable-ansi-colors")
            .arguments("--fail-if-no-tests", "--select-method=" + body.getName() + "#" + method)
            .jvmOptions("-Xmx1g", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error");
    for (String key : System.getProperties().stringPropertyNames()) {
      if (key.startsWith("faults.")
          || key.startsWith("org.slf4j.simpleLogger.log.")
          || key.contains("showDateTime")
          || key.startsWith("penstock.test.")) {
        launch.jvmOptions("-D" + key + "=" + System.getProperty(key));
      }
    }
    return launch;
  }

  /** Starts it, passes its output on as it comes, and fails if it does. */
  static void await(Launch launch, Duration limit, String context) {
    Child body = launch.start();
    try (InputStream output = Files.newInputStream(body.stdoutFile())) {
      Machine.await("the rounds, with " + context)
          .atMost(limit)
          .pollInterval(Duration.ofMillis(200))
          .until(
              () -> {
                boolean ended = !body.isAlive();
                System.out.print(new String(output.readAllBytes(), UTF_8));
                System.out.flush();
                return ended;
              });
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    assertThat(body.awaitExit()).as(() -> "status with " + context + "\n" + body.stderr()).isZero();
  }
}
