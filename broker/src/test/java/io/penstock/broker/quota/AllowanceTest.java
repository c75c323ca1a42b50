package io.penstock.broker.quota;

import static io.penstock.broker.metadata.QuotaEntity.DEFAULT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.penstock.broker.metadata.QuotaEntity;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AllowanceTest {
  private static final long MS = 1_000_000;
  private static final long S = 1000 * MS;
  private static final QuotaEntity ANN = new QuotaEntity("ann", null);

  private Map<QuotaEntity, Map<String, Double>> rules = Map.of();
  private final ClientQuotas quotas = new ClientQuotas(() -> rules);

  /** Wraps round during the tests, as a real clock may. */
  private long nowNs = Long.MAX_VALUE - S;

  @ParameterizedTest
  @ValueSource(ints = {100, 16_000, 1_000_000})
  void aClientAtTwiceItsQuotaIsHeldToItAndItsNeighbourIsNot(int batchBytes) {
    set(ANN, 1_000_000);
    var ann = new Sender(allowance("ann", "a"), batchBytes, 2_000_000);
    var bob = new Sender(allowance("bob", "a"), batchBytes, 2_000_000);

    run(100, ann, bob);

    assertThat(ann.sentBytes).isCloseTo(100_000_000L, withinPercentage(2));
    assertThat(bob.sentBytes).isEqualTo(200_000_000L);
  }

  @Test
  void connectionsThatShareAQuotaTakeTurns() {
    set(ANN, 1_000_000);
    var first = new Sender(allowance("ann", "a"), 10_000, 50_000_000);
    var second = new Sender(allowance("ann", "b"), 10_000, 2_000_000);

    run(100, first, second);

    assertThat(first.sentBytes + second.sentBytes).isCloseTo(100_000_000L, withinPercentage(2));
    assertThat(second.sentBytes).isCloseTo(first.sentBytes, withinPercentage(5));
  }

  @Test
  void aQuietClientSavesUpOneSecond() {
    set(ANN, 1000);
    Allowance ann = allowance("ann", "a");
    ann.spend(1, nowNs);
    nowNs += 600 * S;

    ann.spend(1000, nowNs);
    assertThat(ann.waitNs(nowNs)).isZero();
    ann.spend(500, nowNs);
    assertThat(ann.waitNs(nowNs)).isEqualTo(500 * MS);
  }

  @Test
  void aNewConnectionInheritsTheDebt() {
    set(ANN, 1000);
    allowance("ann", "a").spend(4000, nowNs);

    assertThat(allowance("ann", "b").waitNs(nowNs)).isEqualTo(3 * S);
    assertThat(quotas.allowance(Quota.CONSUME, "ann", "a").waitNs(nowNs)).isZero();
  }

  @Test
  void aChangeReachesAClientThatWaits() {
    Allowance ann = allowance("ann", "a");
    ann.spend(1_000_000, nowNs);
    assertThat(ann.isLimited()).isFalse();

    set(ANN, 1000);
    ann.spend(11_000, nowNs);
    assertThat(ann.waitNs(nowNs)).isEqualTo(10 * S);
    set(ANN, 10_000);
    assertThat(ann.waitNs(nowNs)).isEqualTo(S);
    rules = Map.of();
    assertThat(ann.waitNs(nowNs)).isZero();
  }

  @Test
  void extremeRatesDoNotOverflow() {
    set(ANN, 0x1p63);
    Allowance ann = allowance("ann", "a");
    ann.spend(Integer.MAX_VALUE, nowNs);
    assertThat(ann.waitNs(nowNs)).isZero();
    assertThat(ann.sliceBytes()).isEqualTo(Integer.MAX_VALUE);

    set(ANN, 1);
    ann.spend(Long.MAX_VALUE, nowNs);
    assertThat(ann.waitNs(nowNs)).isEqualTo(Long.MAX_VALUE);
    assertThat(ann.sliceBytes()).isEqualTo(1);
  }

  @Test
  void eachEntityOverridesThoseAfterItInKafkasOrder() {
    List<QuotaEntity> order =
        List.of(
            new QuotaEntity("ann", "a"),
            new QuotaEntity("ann", DEFAULT),
            ANN,
            new QuotaEntity(DEFAULT, "a"),
            new QuotaEntity(DEFAULT, DEFAULT),
            new QuotaEntity(DEFAULT, null),
            new QuotaEntity(null, "a"),
            new QuotaEntity(null, DEFAULT));
    Allowance ann = allowance("ann", "a");

    for (int i = order.size() - 1; i >= 0; i--) {
      set(order.get(i), 4 * (i + 1));
      assertThat(ann.sliceBytes()).as("%s", order.get(i)).isEqualTo(i + 1);
    }
  }

  @Test
  void aDefaultGivesEachNameItsOwnQuota() {
    set(new QuotaEntity(null, DEFAULT), 1000);
    allowance("ann", "a").spend(2000, nowNs);

    assertThat(allowance("bob", "a").waitNs(nowNs)).isEqualTo(S);
    assertThat(allowance("ann", "b").waitNs(nowNs)).isZero();
  }

  private Allowance allowance(String user, String clientId) {
    return quotas.allowance(Quota.PRODUCE, user, clientId);
  }

  private void set(QuotaEntity entity, double rate) {
    rules = new HashMap<>(rules);
    rules.put(entity, Map.of(Quota.PRODUCE.key(), rate));
  }

  private void run(int seconds, Sender... senders) {
    for (int ms = 1; ms <= seconds * 1000; ms++) {
      nowNs += MS;
      for (Sender sender : senders) {
        sender.sendWhatIsDue(ms);
      }
    }
  }

  private final class Sender {
    final Allowance allowance;
    final int batchBytes;
    final long bytesPerS;
    long sentBytes;

    Sender(Allowance allowance, int batchBytes, long bytesPerS) {
      this.allowance = allowance;
      this.batchBytes = batchBytes;
      this.bytesPerS = bytesPerS;
    }

    void sendWhatIsDue(int elapsedMs) {
      while (sentBytes + batchBytes <= bytesPerS * elapsedMs / 1000
          && allowance.waitNs(nowNs) == 0) {
        allowance.spend(batchBytes, nowNs);
        sentBytes += batchBytes;
      }
    }
  }
}
