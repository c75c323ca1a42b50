package io.penstock.bench.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import org.junit.jupiter.api.Test;

class PerftestTest {
  /** The end of what perftest 6.06 printed on soft-RoCE, with shorter rules and headings. */
  private static final String HEAD =
      """
       GID: 00:00:00:00:00:00:00:00:00:00:255:255:198:51:100:01
      ----------------------------------------------------------------
       #bytes #iterations t_min t_max t_typical t_avg t_stdev 99% 99.9%
      """;

  private static final String ROW =
      " 100     200          40.56          5878.08      66.55    \t       141.98      \t399.19"
          + " \t\t3904.77 \t\t5878.08\n--------";

  @Test
  void latencyIsTheTypicalAndTheP99() throws IOException {
    assertThat(Perftest.parseLatency(HEAD + ROW)).isEqualTo(new Perftest.Latency(66.55, 3904.77));
    assertThatThrownBy(() -> Perftest.parseLatency(HEAD)).hasMessageContaining("no result");
  }
}
