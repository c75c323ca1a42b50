package io.penstock.broker.onesided;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.BrokerSettings;
import io.penstock.rdma.LockedMemory;
import java.util.Map;
import java.util.OptionalLong;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.junit.jupiter.api.Test;

class PinnedLimitsTest {
  private static final KafkaPrincipal ANN = new KafkaPrincipal("User", "ann");
  private static final KafkaPrincipal BOB = new KafkaPrincipal("User", "bob");
  private static final LockedMemory NO_LIMIT = new LockedMemory(Long.MAX_VALUE, false);

  private final PinnedBudget budget =
      new PinnedBudget(
          BrokerSettings.of(
              Map.of("rdma.pinned.bytes", "1048576", "max.pinned.bytes.per.principal", "4096")),
          LockedMemory.current());

  @Test
  void aContainerLendsAQuarterOfItsMemoryUnlessTheSettingSaysOtherwise() {
    var unset = BrokerSettings.of(Map.of());
    var set = BrokerSettings.of(Map.of("rdma.pinned.bytes", "536870912"));
    var small = OptionalLong.of(1L << 30);

    assertThat(new PinnedBudget(unset, NO_LIMIT, small).budgetBytes()).isEqualTo(256 << 20);
    assertThat(new PinnedBudget(set, NO_LIMIT, small).budgetBytes()).isEqualTo(512 << 20);
    assertThat(new PinnedBudget(unset, NO_LIMIT, OptionalLong.of(64L << 30)).budgetBytes())
        .isEqualTo(1 << 30);
  }

  @Test
  void onePrincipalsLimitLeavesRoomForOthersAndIsGivenBack() {
    budget.take(ANN, 4096);

    assertThatThrownBy(() -> budget.take(ANN, 1))
        .hasMessage("User:ann has reached max.pinned.bytes.per.principal=4096");
    budget.take(BOB, 4096);
    budget.give(ANN, 4096);
    budget.take(ANN, 4096);
  }

  @Test
  void onePrincipalsRingsTakeHalfOfWhatOthersLeave() {
    var open =
        new PinnedBudget(
            BrokerSettings.of(Map.of("rdma.pinned.bytes", "1048576")), LockedMemory.current());
    long ring = 64 << 10;
    open.take(ANN, 7 * ring);
    open.requireRoomForRing(ANN, 7 * ring, ring);
    open.take(ANN, ring);

    assertThatThrownBy(() -> open.requireRoomForRing(ANN, 8 * ring, ring))
        .hasMessageContaining("the rings of User:ann have their share");
    open.requireRoomForRing(BOB, 0, ring);
  }

  @Test
  void withAclsNoPrincipalTakesTheLastQuarter() {
    var guarded =
        new PinnedBudget(
            BrokerSettings.of(
                Map.of(
                    "rdma.pinned.bytes", "1048576",
                    "authorizer.class.name",
                        "org.apache.kafka.metadata.authorizer.StandardAuthorizer")),
            LockedMemory.current());
    guarded.take(ANN, 768 << 10);

    assertThatThrownBy(() -> guarded.take(ANN, 4096))
        .hasMessageContaining("User:ann has its share of the broker's pinned budget");
    guarded.take(BOB, 192 << 10);
  }

  /** At worst nobody shares a window, and every reader stops on the two largest that it can get. */
  @Test
  void aThousandPartitionsAndAThousandReadersHaveWindowsBesideRingsThatTakeHalf() {
    var usual = new PinnedBudget(BrokerSettings.of(Map.of()), NO_LIMIT);
    usual.take(BOB, 512 << 20);
    usual.take(ANN, 2000 * 4096); // A page for each session.

    long heldBytes = 0;
    for (int window = 0; window < 2 * 1000 + 2 * 1000; window++) {
      int bytes = Math.min(8 << 20, usual.windowBytes(ANN, heldBytes));
      assertThat(bytes)
          .as("window %d", window)
          .isGreaterThanOrEqualTo(window < 2000 ? 32 << 10 : PinnedBudget.MIN_WINDOW_BYTES);
      usual.take(ANN, bytes);
      heldBytes += bytes;
    }

    assertThat(usual.spareBytes(BOB)).as("for further sessions").isGreaterThanOrEqualTo(16 << 20);
  }

  @Test
  void windowsAreLargeWhileFewAndEndAtHalfOfTheBudget() {
    var usual = new PinnedBudget(BrokerSettings.of(Map.of()), NO_LIMIT);

    assertThat(usual.windowBytes(ANN, 16 * (8 << 20))).isGreaterThanOrEqualTo(8 << 20);
    assertThat(usual.windowBytes(ANN, 256 << 20)).isEqualTo(128 << 10);
    assertThat(usual.windowBytes(ANN, 512 << 20)).isZero();
  }

  @Test
  void theBrokersLimitIsNamed() {
    assertThatThrownBy(() -> budget.take(ANN, 1048577)).hasMessageContaining("pinned budget of");
  }
}
