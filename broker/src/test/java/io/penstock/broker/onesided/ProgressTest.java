package io.penstock.broker.onesided;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ProgressTest {
  private final Progress progress = new Progress();
  private final List<String> woken = new ArrayList<>();

  @Test
  void aWatchAheadOfTheNumberSleepsUntilItIsPassedAndRunsOnce() {
    progress.watch(100, () -> woken.add("far"));

    progress.advanceTo(50);
    progress.advanceTo(100);
    assertThat(woken).isEmpty();

    progress.advanceTo(101);
    progress.advanceTo(102);
    assertThat(woken).containsExactly("far");
  }

  @Test
  void aFarWatchNeverDelaysANearOne() {
    Runnable far = () -> woken.add("far");
    progress.watch(0, () -> woken.add("near"));
    progress.watch(100, far);
    progress.unwatch(far);

    progress.advanceTo(1);

    assertThat(woken).containsExactly("near");
  }

  @Test
  void aWatchBehindTheNumberRunsAtOnceAndLeavesNoTrace() {
    progress.advanceTo(10);
    progress.watch(9, () -> woken.add("late"));
    progress.watch(100, () -> woken.add("far"));

    progress.advanceTo(11);

    assertThat(woken).containsExactly("late");
  }
}
