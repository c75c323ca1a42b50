package io.penstock.broker.onesided;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.BrokerSettings;
import io.penstock.rdma.LockedMemory;
import java.util.Map;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.junit.jupiter.api.Test;

class PinnedLimitsTest {
  private static final KafkaPrincipal ANN = new KafkaPrincipal("User", "ann");
  private static final KafkaPrincipal BOB = new KafkaPrincipal("User", "bob");

  private final PinnedBudget budget =
      new PinnedBudget(
          BrokerSettings.of(
              Map.of("rdma.pinned.bytes", "1048576", "max.pinned.bytes.per.principal", "4096")),
          LockedMemory.current());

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

  @Test
  void theBrokersLimitIsNamed() {
    assertThatThrownBy(() -> budget.take(ANN, 1048577)).hasMessageContaining("pinned budget of");
  }
}
