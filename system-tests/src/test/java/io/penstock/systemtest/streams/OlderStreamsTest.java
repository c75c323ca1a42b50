package io.penstock.systemtest.streams;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.Rig;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the contract in another JVM, which has Streams 3.9 and nothing of a later Kafka. */
class OlderStreamsTest {
  private static final String SERVERS = "streams.servers";
  private static final String TRANSPORT = "streams.transport";

  @RegisterExtension static final Rig rig = new Rig();

  private static String servers;

  @BeforeAll
  static void startBroker() throws Exception {
    servers = rig.embeddedBroker(StreamsOnShmTest.BROKER_SETTINGS).bootstrapServers();
  }

  @Test
  void movesStateAndTasks() {
    run("shm", ".*#stateAndTasksMove.*");
  }

  @ParameterizedTest
  @ValueSource(strings = {"shm", "tcp"})
  @Tag("long")
  void keepsTheWholeContract(String transport) {
    run(transport, ".*");
  }

  private static void run(String transport, String methods) {
    var launcher =
        rig.java(OlderStreams.classPath(), "org.junit.platform.console.ConsoleLauncher", "execute")
            .arguments("--select-class=" + InOtherJvm.class.getName())
            .arguments("--include-methodname=" + methods, "--include-engine=junit-jupiter")
            .jvmOptions("-D" + SERVERS + "=" + servers, "-D" + TRANSPORT + "=" + transport)
            .jvmOptions("-Dorg.slf4j.simpleLogger.defaultLogLevel=warn")
            .start();
    assertThat(launcher.awaitExit()).as(launcher::stdout).isZero();
    assertThat(launcher.stdout()).containsPattern(" [1-9]\\d* tests successful");
  }

  @EnabledIfSystemProperty(named = SERVERS, matches = ".+")
  static class InOtherJvm extends StreamsContract {
    InOtherJvm() {
      super(System.getProperty(SERVERS), System.getProperty(TRANSPORT));
      assertThat(OLDER).as("Streams is 3.9").isTrue();
    }
  }
}
