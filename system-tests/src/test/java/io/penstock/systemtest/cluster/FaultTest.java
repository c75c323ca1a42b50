package io.penstock.systemtest.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Launch;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.platform.console.ConsoleLauncher;

/**
 * Three broker processes under load go through rounds of kills, freezes and network cuts, and the
 * history must be sound. {@code -Dfaults.rounds} and {@code -Dfaults.seed} choose the faults.
 */
@Tag("faults")
@Timeout(value = 1, unit = TimeUnit.DAYS) // The wait below has its own, by the number of rounds.
class FaultTest {
  @RegisterExtension static final Rig rig = new Rig();

  @Test
  void historyIsSound() {
    play("historyIsSound");
  }

  @Tag("long")
  @Test
  void transactionsHoldOnTcp() {
    play("transactionsHoldOnTcp");
  }

  @Test
  void transactionsHoldOnShm() {
    play("transactionsHoldOnShm");
  }

  @Test
  void workQueueHolds() {
    play("workQueueHolds");
  }

  private static void play(String method) {
    Child probe = rig.program("unshare", "--net", "nft", "list", "ruleset").start();
    boolean able = probe.awaitExit() == 0;
    String obstacle = "Network cuts need root, iproute2 and nftables: " + probe.stderr();
    assumeTrue(able || Boolean.parseBoolean(System.getenv("CI")), obstacle);
    assertThat(able).as(obstacle).isTrue();

    // A JVM of its own keeps the clients, too, off this machine's network.
    Launch launch =
        rig.java(ConsoleLauncher.class, "execute", "--disable-banner", "--disable-ansi-colors")
            .arguments(
                "--fail-if-no-tests",
                "--select-method=" + FaultRounds.class.getName() + "#" + method)
            .jvmOptions("-Xmx1g", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error")
            .under("unshare", "--net");
    for (String key : System.getProperties().stringPropertyNames()) {
      if (key.startsWith("faults.")
          || key.startsWith("org.slf4j.simpleLogger.log.")
          || key.contains("showDateTime")
          || key.startsWith("penstock.test.")) {
        launch.jvmOptions("-D" + key + "=" + System.getProperty(key));
      }
    }
    Child rounds = launch.start();
    try {
      Machine.await("the rounds")
          .atMost(Machine.patience().multipliedBy(Saboteur.ROUNDS + 2))
          .until(() -> !rounds.isAlive());
    } finally {
      System.out.print(rounds.stdout());
    }
    assertThat(rounds.awaitExit())
        .as(() -> "status with seed " + Saboteur.SEED + "\n" + rounds.stderr())
        .isZero();
  }
}
