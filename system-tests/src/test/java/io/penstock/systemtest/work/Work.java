package io.penstock.systemtest.work;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import java.util.function.LongSupplier;

/** What delivering one record costs, by each of several meters. */
record Work(Map<Work.Meter, Long> medians) {
  static final int FEW = 10;
  static final int MANY = 5000;

  private static final int WARM_UP_ROUNDS = 6;

  /** On an emulated processor, one job in the background can last twenty rounds. */
  private static final int ROUNDS = 61;

  /**
   * A running total.
   *
   * @param slack what does not matter, and is far below what a walk of all partitions would add
   */
  record Meter(String name, LongSupplier total, long slack) {
    /** By every thread of this JVM: the broker's and its clients'. */
    static Meter allocatedBytes() {
      var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
      return new Meter("bytes allocated", threads::getTotalThreadAllocatedBytes, 2 * MANY);
    }
  }

  /** Takes medians, which leave out the rounds that met a heartbeat or some other timer. */
  static Work of(IntConsumer round, Meter... meters) {
    long[][] costs = new long[meters.length][ROUNDS];
    for (int i = 0; i < WARM_UP_ROUNDS; i++) {
      round.accept(i);
    }
    for (int i = 0; i < ROUNDS; i++) {
      for (int m = 0; m < meters.length; m++) {
        costs[m][i] = -meters[m].total().getAsLong();
      }
      round.accept(WARM_UP_ROUNDS + i);
      for (int m = meters.length - 1; m >= 0; m--) {
        costs[m][i] += meters[m].total().getAsLong();
      }
    }
    Map<Meter, Long> medians = new LinkedHashMap<>();
    for (int m = 0; m < meters.length; m++) {
      Arrays.sort(costs[m]);
      medians.put(meters[m], costs[m][ROUNDS / 2]);
    }
    return new Work(medians);
  }

  /** For the work among {@link #MANY} partitions, by the same meters. */
  void assertAboutTheSameAs(Work amongFew) {
    List<Long> baselines = List.copyOf(amongFew.medians.values());
    int index = 0;
    for (Map.Entry<Meter, Long> cost : medians.entrySet()) {
      long baseline = baselines.get(index++);
      String name = cost.getKey().name();
      System.out.printf(
          "%s: %d among %d, %d among %d%n", name, baseline, FEW, cost.getValue(), MANY);
      assertThat(baseline).as("%s among %d partitions", name, FEW).isPositive();
      assertThat(cost.getValue())
          .as("%s for a record among %d partitions, and %d among %d", name, MANY, baseline, FEW)
          .isLessThanOrEqualTo(baseline * 3 / 2 + cost.getKey().slack());
    }
  }
}
