package io.penstock.broker.share;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.penstock.broker.share.SimQueue.Sabotage;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Runs real share-partitions under lost and late writes, failovers and dying workers. {@code
 * -Dsimulation.seeds=N} runs more seeds, and {@code -Dsimulation.first=SEED} chooses the first.
 */
class ShareSimulationTest {
  private static final int SEEDS = Integer.getInteger("simulation.seeds", 100);
  private static final long FIRST = Long.getLong("simulation.first", 0);

  @Test
  void everyJobComesOnceAtATimeUntilItIsConfirmed() {
    long confirmed = 0;
    long unknown = 0;
    long terms = 0;
    long scans = 0;
    long letters = 0;
    long lastChances = 0;
    for (long seed = FIRST; seed < FIRST + SEEDS; seed++) {
      SimQueue world = run(seed, Sabotage.NONE);
      confirmed += world.confirmed.size();
      unknown += world.unknownOutcomes;
      terms += world.leaderEpoch;
      scans += world.scans;
      letters += world.letters.size();
      lastChances += world.lastChances;
    }
    if (SEEDS >= 100) {
      assertThat(confirmed).as("confirmed jobs").isGreaterThan(300L * SEEDS);
      assertThat(List.of(unknown, terms, scans, letters, lastChances))
          .as("unknown outcomes, terms, scans, letters and last chances")
          .allMatch(count -> count > 2L * SEEDS);
    }
  }

  @Test
  void aSeedReplaysExactly() {
    assertThat(run(1, Sabotage.NONE).journal).isEqualTo(run(1, Sabotage.NONE).journal);
  }

  @ParameterizedTest
  @CsvSource({
    "WRITES_ARE_CONFIRMED_EARLY, came again after it was confirmed",
    "OLD_LEADERS_MAY_WRITE, came again after it was confirmed",
    "LOCKS_END_EARLY, is locked twice",
    "SCANS_MISS_A_BATCH, was passed over",
    "SCANS_MISS_ABORTS, is no job",
    "LOST_LETTERS_COUNT, died without a letter",
    "THE_START_IS_NOT_STORED, was passed over"
  })
  void noticesABrokenRule(Sabotage sabotage, String complaint) {
    Stream<Throwable> failures =
        LongStream.range(0, 100).mapToObj(seed -> catchThrowable(() -> run(seed, sabotage)));

    assertThat(
            failures.anyMatch(failure -> failure != null && failure.toString().contains(complaint)))
        .isTrue();
  }

  private static SimQueue run(long seed, Sabotage sabotage) {
    var world = new SimQueue(seed, sabotage);
    try {
      return world.run();
    } catch (AssertionError | RuntimeException e) {
      List<String> journal = world.journal;
      List<String> end = journal.subList(Math.max(0, journal.size() - 30), journal.size());
      throw new AssertionError(
          "Seed %d failed: %s. Replay it with -Dsimulation.seeds=1 -Dsimulation.first=%d\n%s"
              .formatted(seed, e.getMessage(), seed, String.join("\n", end)),
          e);
    }
  }
}
