package io.penstock.systemtest.cluster;

import io.penstock.systemtest.harness.Launch;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * One cluster goes through every load and every fault, for {@code -Dfaults.minutes}, and must lose
 * and leak nothing. {@link EnduranceRounds} has the plan, and {@code tools/endurance} runs the
 * hour.
 */
@Tag("long")
@Timeout(value = 100, unit = TimeUnit.DAYS) // The wait below has its own.
class EnduranceTest {
  @RegisterExtension static final Rig rig = new Rig();

  @Test
  void clusterEndures() throws IOException {
    play(rig);
  }

  static void play(Rig rig) throws IOException {
    Seclusion.require(
        rig.program(
            "unshare", "--net", "--mount", "sh", "-c", "nft list ruleset && losetup --find"),
        "These faults need root, iproute2, nftables and loop devices");
    Path evidence =
        Files.createTempDirectory(
            Files.createDirectories(Machine.checkout().resolve("system-tests/target")),
            "endurance-" + Saboteur.SEED + "-");
    Launch launch =
        Seclusion.launch(rig, EnduranceRounds.class, "clusterEndures")
            .jvmOptions(Levels.JVM_OPTIONS)
            .jvmOptions(
                "-Dfaults.ease=" + Integer.getInteger("faults.ease", 12),
                "-D" + EnduranceRounds.EVIDENCE + "=" + evidence,
                "-Djava.io.tmpdir=" + rig.newFolder("endurance"))
            .environment("GLIBC_TUNABLES", Levels.GLIBC_TUNABLES)
            .under("unshare", "--mount");
    if (!Machine.hasRdma()) {
      launch.under("--net");
    }
    System.out.println("Each sample of the levels, and all logs if the run fails: " + evidence);
    Seclusion.await(
        launch,
        Duration.ofMinutes(EnduranceRounds.MINUTES)
            .plus(Machine.patience().multipliedBy(EnduranceRounds.FAULTS + 5)),
        "seed " + Saboteur.SEED + " and logs in " + evidence);
  }
}
