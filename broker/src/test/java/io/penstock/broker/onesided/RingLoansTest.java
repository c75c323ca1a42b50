package io.penstock.broker.onesided;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class RingLoansTest {
  private static final int MIB = 1 << 20;

  /** The default budget, less what a thousand sessions keep. */
  private long spareBytes = 920L * MIB;

  private final long poolBytes = spareBytes / 4;
  private final RingLoans loans = new RingLoans();
  private long nowNs;
  private int recalls;

  private final class Writer {
    private RingLoans.@Nullable Loan loan;
    private int bytes;
    private boolean recalled;

    void stayBusy() {
      if (recalled) {
        giveBack();
        recalls++;
      }
      if (loan == null && (bytes = loans.offer(this, MIB, spareBytes, nowNs)) > 0) {
        loan = new RingLoans.Loan(bytes, MIB, () -> recalled = true);
        loans.add(loan);
        spareBytes -= bytes;
      }
    }

    void giveBack() {
      if (loan != null) {
        spareBytes += bytes;
        loans.remove(loan, spareBytes, nowNs);
      }
      loan = null;
      bytes = 0;
      recalled = false;
    }
  }

  @Test
  void writersThatComeLateGetAnEqualPartAndThoseWhoStayGetTheirsBack() {
    List<Writer> writers = new ArrayList<>(Stream.generate(Writer::new).limit(200).toList());
    run(writers, 1);
    assertThat(writers).allMatch(writer -> writer.bytes == MIB);

    Stream.generate(Writer::new).limit(800).forEach(writers::add);
    run(writers, 8);
    assertThat(writers).allMatch(writer -> writer.bytes >= RingLoans.MIN_BYTES);
    int settled = recalls;
    run(writers, 4);
    assertThat(recalls).isEqualTo(settled);

    writers.subList(10, 1000).forEach(Writer::giveBack);
    run(writers.subList(0, 10), 1);
    assertThat(writers.subList(0, 10)).allMatch(writer -> writer.bytes == MIB);
  }

  @Test
  void writersThatIgnoreARecallKeepNoMoreThanThePool() {
    List<Writer> writers = Stream.generate(Writer::new).limit(1000).toList();
    run(writers, 1);

    assertThat(writers.get(999).bytes).isZero();
    assertThat(writers).anyMatch(writer -> writer.recalled);
  }

  private void run(List<Writer> writers, int rounds) {
    for (int round = 0; round < rounds; round++) {
      writers.forEach(Writer::stayBusy);
      assertThat(writers.stream().mapToLong(writer -> writer.bytes).sum())
          .isLessThanOrEqualTo(poolBytes);
      nowNs += MILLISECONDS.toNanos(250);
    }
  }
}
