package io.penstock.systemtest.cluster;

import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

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
    Seclusion.require(
        rig.program("unshare", "--net", "nft", "list", "ruleset"),
        "Network cuts need root, iproute2 and nftables");
    Seclusion.await(
        Seclusion.launch(rig, FaultRounds.class, method).under("unshare", "--net"),
        Machine.patience().multipliedBy(Saboteur.ROUNDS + 2),
        "seed " + Saboteur.SEED);
  }
}
