package io.penstock.broker.transaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.transaction.SimWorld.Outcome;
import io.penstock.broker.transaction.SimWorld.Sabotage;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Runs the real coordinator under lost, delayed and repeated messages. {@code -Dsimulation.seeds=N}
 * runs more seeds, and {@code -Dsimulation.first=SEED} chooses where they begin.
 */
class TransactionSimulationTest {
  private static final int SEEDS = Integer.getInteger("simulation.seeds", 150);
  private static final long FIRST = Long.getLong("simulation.first", 0);

  @Test
  void everyTransactionEndsWholeAndAsItsProducerWasTold() {
    long committed = 0;
    long unknown = 0;
    long rotations = 0;
    long inherited = 0;
    for (long seed = FIRST; seed < FIRST + SEEDS; seed++) {
      SimWorld world = run(seed, Sabotage.NONE);
      committed += count(world, Outcome.COMMITTED);
      unknown += count(world, Outcome.UNKNOWN);
      rotations += world.rotations;
      inherited += world.inheritedEndings;
    }
    if (SEEDS >= 100) {
      assertThat(committed).as("commits").isGreaterThan(100L * SEEDS);
      assertThat(unknown).as("commits that got no answer").isGreaterThan(SEEDS);
      assertThat(rotations).as("producers that ran out of epochs").isGreaterThan(SEEDS);
      assertThat(inherited).as("decisions left to a successor").isGreaterThan(SEEDS);
    }
  }

  @Test
  void aSeedReplaysExactly() {
    assertThat(run(1, Sabotage.NONE).journal)
        .containsExactlyElementsOf(run(1, Sabotage.NONE).journal);
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "NONE")
  void noticesABrokenRule(Sabotage sabotage) {
    assertThatThrownBy(
            () -> {
              for (long seed = 0; seed < 1000; seed++) {
                run(seed, sabotage);
              }
            })
        .hasMessageContaining("-Dsimulation.first=")
        .hasCauseInstanceOf(AssertionError.class);
  }

  private static long count(SimWorld world, Outcome outcome) {
    return world.attempts.stream().filter(attempt -> attempt.outcome == outcome).count();
  }

  private static SimWorld run(long seed, Sabotage sabotage) {
    var world = new SimWorld(seed, sabotage);
    try {
      return world.run();
    } catch (AssertionError | RuntimeException e) {
      throw new AssertionError(
          "Seed %d failed: %s. Replay it with -Dsimulation.seeds=1 -Dsimulation.first=%d\n%s"
              .formatted(seed, e.getMessage(), seed, String.join("\n", world.journal)),
          e);
    }
  }
}
