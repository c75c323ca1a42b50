package io.penstock.link;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class SpinWindowTest {
  private static final long SPIN_NS = 1000;

  private final SpinWindow window = new SpinWindow(SPIN_NS, 0);
  private long nowNs;

  @Test
  void itIsOpenOnlyForItsTimeAfterWork() {
    assertThat(window.onIdle(0)).isFalse();
    window.onWork(5);
    assertThat(window.onIdle(5 + SPIN_NS - 1)).isTrue();
    assertThat(window.onIdle(5 + SPIN_NS)).isFalse();
  }

  @Test
  void twoVainSpinsCloseItUntilWorkComesInTime() {
    assertThat(spinsAfterWorkIn(10)).isTrue();
    assertThat(spinsAfterWorkIn(SPIN_NS)).isTrue();
    assertThat(spinsAfterWorkIn(SPIN_NS)).isFalse();
    assertThat(spinsAfterWorkIn(100 * SPIN_NS)).isFalse();
    assertThat(spinsAfterWorkIn(SPIN_NS - 1)).isTrue();
  }

  @Test
  void rareExchangesOfTwoStepsKeepItOpen() {
    for (int i = 0; i < 5; i++) {
      assertThat(spinsAfterWorkIn(100 * SPIN_NS)).isTrue();
      assertThat(spinsAfterWorkIn(10)).isTrue();
    }
  }

  @Test
  void workThatWasThereAlreadyIsNoCatch() {
    for (int i = 0; i < 3; i++) {
      nowNs += 100 * SPIN_NS;
      window.onWork(nowNs);
      window.onWork(++nowNs);
      assertThat(window.onIdle(nowNs)).isEqualTo(i < 2);
    }
  }

  private boolean spinsAfterWorkIn(long pauseNs) {
    nowNs += pauseNs;
    window.onWork(nowNs);
    return window.onIdle(nowNs);
  }
}
