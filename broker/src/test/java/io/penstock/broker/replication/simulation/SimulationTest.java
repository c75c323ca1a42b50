package io.penstock.broker.replication.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Runs the real replication rules and controller under faults. {@code -Dsimulation.seeds=N} runs
 * more seeds, and {@code -Dsimulation.first=SEED} chooses where they begin.
 */
class SimulationTest {
  private static final int SEEDS = Integer.getInteger("simulation.seeds", 300);
  private static final long FIRST = Long.getLong("simulation.first", 0);

  @Test
  void keepsEveryAcknowledgedRecordAndConverges() {
    long acknowledged = 0;
    long elections = 0;
    long truncations = 0;
    long stalemates = 0;
    for (long seed = FIRST; seed < FIRST + SEEDS; seed++) {
      World world = run(seed, Sabotage.NONE);
      acknowledged += world.oracle.acknowledgedBatches();
      elections += world.elections;
      truncations += world.truncations;
      stalemates += world.stalemate ? 1 : 0;
    }
    if (SEEDS >= 100) {
      assertThat(acknowledged).as("acknowledged batches").isGreaterThan(50L * SEEDS);
      assertThat(elections).as("elections").isGreaterThan(4L * SEEDS);
      assertThat(truncations).as("divergent tails cut").isGreaterThan(SEEDS);
      assertThat(stalemates).as("runs that end with no leader").isLessThanOrEqualTo(SEEDS / 100);
    }
  }

  /** Each of these once lost a record, under the schedule as it is drawn today. */
  @ParameterizedTest
  @ValueSource(longs = {5107})
  void survivesAHardSeed(long seed) {
    assertThat(run(seed, Sabotage.NONE).oracle.acknowledgedBatches()).isPositive();
  }

  @Test
  void aSeedReplaysExactly() {
    World first = run(1, Sabotage.NONE);
    World second = run(1, Sabotage.NONE);

    assertThat(second.time.nowNs()).isEqualTo(first.time.nowNs());
    assertThat(second.machine(1).log.batches).isEqualTo(first.machine(1).log.batches);
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "NONE")
  void noticesABrokenRule(Sabotage sabotage) {
    assertThatThrownBy(
            () -> {
              for (long seed = 0; seed < 3000; seed++) {
                run(seed, sabotage);
              }
            })
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining("-Dsimulation.first=");
  }

  private static World run(long seed, Sabotage sabotage) {
    World world = new World(seed, sabotage);
    try {
      return world.run();
    } catch (AssertionError | RuntimeException e) {
      throw new AssertionError(
          "Seed "
              + seed
              + " failed: "
              + e.getMessage()
              + ". Replay it with -Dsimulation.seeds=1 -Dsimulation.first="
              + seed
              + "\n"
              + String.join("\n", world.journal),
          e);
    }
  }
}
