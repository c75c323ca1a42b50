package io.penstock.link.counts;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class TallyTest {
  private static final long SECOND_NS = 1_000_000_000;

  /** The clock wraps within the first sample. */
  private static final long ORIGIN_NS = Long.MAX_VALUE - 5 * SECOND_NS;

  private final Sampling sampling = new Sampling(ORIGIN_NS, 10 * SECOND_NS, 3);
  private final Tally tally = new Tally(sampling);

  private static long at(int seconds) {
    return ORIGIN_NS + seconds * SECOND_NS;
  }

  @Test
  void valuesLeaveWithTheirSampleAndStayInTheTotals() {
    tally.add(at(1), 100);
    tally.add(at(9), 2);
    tally.add(at(15), 30);
    tally.add(at(25), 8);

    assertThat(tally.read(at(29))).isEqualTo(new Summary(4, 140, 4, 140, 2, 100, 29));
    assertThat(tally.read(at(30))).isEqualTo(new Summary(4, 140, 2, 38, 8, 30, 20));
    assertThat(tally.read(at(45))).isEqualTo(new Summary(4, 140, 1, 8, 8, 8, 25));
    tally.add(at(1000), 1);
    assertThat(tally.read(at(1001))).isEqualTo(new Summary(5, 141, 1, 1, 1, 1, 21));
  }

  @Test
  void withNoRecentValueThereIsARateButNoMean() {
    tally.add(at(1), 100);

    Summary later = tally.read(at(30));

    assertThat(later.total()).isEqualTo(100);
    assertThat(later.perSecond()).isZero();
    assertThat(new double[] {later.mean(), later.min(), later.max()}).containsOnly(Double.NaN);
  }

  @Test
  void aSteadyRateIsTrueOnceTheClientIsOldEnough() {
    for (int second = 0; second < 100; second++) {
      tally.add(at(second), 7);
      double rate = tally.read(at(second + 1)).perSecond();
      assertThat(rate).isEqualTo(7.0 * Math.min(second + 1, 20) / 20);
    }
  }

  @Test
  void summariesAddUpInEitherOrder() {
    tally.add(at(1), 5);
    Summary some = tally.read(at(2));
    Summary none = new Tally(sampling).read(at(2));

    assertThat(none.plus(some)).isEqualTo(some.plus(none)).isEqualTo(some);
  }

  @Test
  void aSampleMayLastForEver() {
    var endless = new Tally(new Sampling(ORIGIN_NS, Long.MAX_VALUE, Integer.MAX_VALUE));
    endless.add(at(1), 5);

    assertThat(endless.read(at(1000)).max()).isEqualTo(5);
  }
}
