package io.penstock.broker.onesided;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.BrokerSettings;
import io.penstock.protocol.ring.RingLayout;
import io.penstock.rdma.LockedMemory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class RingLoansTest {
  private static final int MIB = 1 << 20;
  private static final KafkaPrincipal OTHERS = new KafkaPrincipal("User", "others");

  private final PinnedBudget budget =
      new PinnedBudget(BrokerSettings.of(Map.of()), new LockedMemory(Long.MAX_VALUE, false));
  private final RingLoans loans = new RingLoans(budget);
  private long lentBytes;
  private long nowNs;
  private int recalls;

  private final class Writer {
    private final KafkaPrincipal principal;
    private RingLoans.@Nullable Loan loan;
    private int bytes;
    private boolean recalled;

    Writer(String user) {
      principal = new KafkaPrincipal("User", user);
    }

    void stayBusy() {
      if (recalled) {
        giveBack();
        recalls++;
      }
      if (loan == null && (loan = loans.lend(principal, this, MIB, nowNs)) != null) {
        bytes = loan.capacityBytes();
        loan.onRecall(() -> recalled = true);
        budget.take(principal, RingLayout.DATA + bytes);
        lentBytes += RingLayout.DATA + bytes;
        assertThat(lentBytes).isLessThanOrEqualTo(quarterBytes());
      }
    }

    void giveBack() {
      if (loan != null) {
        budget.give(principal, RingLayout.DATA + bytes);
        lentBytes -= RingLayout.DATA + bytes;
        loan.end();
      }
      loan = null;
      bytes = 0;
      recalled = false;
    }
  }

  @BeforeEach
  void leaseWhatAThousandSessionsKeep() {
    budget.take(OTHERS, 104L * MIB);
  }

  @Test
  void writersThatComeLateGetAnEqualPartAndThoseWhoStayGetTheirsBack() {
    List<Writer> writers = writers("ann", 200);
    run(writers, 1);
    assertThat(writers).allMatch(writer -> writer.bytes == MIB);

    writers.addAll(writers("ann", 800));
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
    List<Writer> writers = writers("ann", 1000);
    run(writers, 1);

    assertThat(writers.get(999).bytes).isZero();
    assertThat(writers).anyMatch(writer -> writer.recalled);
  }

  @Test
  void principalsShareOneQuarterEquallyHoweverManyWritersTheyHave() {
    List<Writer> crowd = writers("ann", 2000);
    run(crowd, 4);
    List<Writer> few = writers("bob", 50);
    few.addAll(writers("cat", 50));

    run(Stream.concat(crowd.stream(), few.stream()).toList(), 4);

    assertThat(few).allMatch(writer -> writer.bytes == MIB);
    assertThat(crowd.stream().mapToLong(writer -> writer.bytes).sum())
        .isBetween(quarterBytes() / 4, quarterBytes() / 3);
  }

  @Test
  void loansShrinkWhenOtherLeasesGrowThoughNobodyAsksForOne() {
    List<Writer> writers = writers("ann", 200);
    run(writers, 1);

    budget.take(OTHERS, 600L * MIB);
    run(writers, 8);

    assertThat(lentBytes).isLessThanOrEqualTo(quarterBytes());
    assertThat(writers).allMatch(writer -> writer.bytes >= RingLoans.MIN_BYTES);
  }

  private long quarterBytes() {
    return (budget.budgetBytes() - budget.leasedBytes() + lentBytes) / 4;
  }

  private List<Writer> writers(String user, int count) {
    return new ArrayList<>(Stream.generate(() -> new Writer(user)).limit(count).toList());
  }

  private void run(List<Writer> writers, int rounds) {
    for (int round = 0; round < rounds; round++) {
      writers.forEach(Writer::stayBusy);
      nowNs += MILLISECONDS.toNanos(250);
      loans.tick(nowNs);
    }
  }
}
