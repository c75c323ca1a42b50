package io.penstock.rdma.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.rdma.Device;
import io.penstock.rdma.Domain;
import io.penstock.rdma.Endpoint;
import io.penstock.rdma.HostThread;
import io.penstock.rdma.Ledger.Item;
import io.penstock.rdma.Region;
import io.penstock.rdma.TransportException;
import io.penstock.rdma.linux.Errno;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The ways in which RDMA servers have leaked. The kernel's own counts are checked by RdmaTest. */
@EnabledOnOs(OS.LINUX)
class TeardownTest {
  private final FakeVerbs verbs = new FakeVerbs();
  private final FakeRig rig = new FakeRig(verbs);
  private final Domain domain = rig.host.newDomain();

  @AfterEach
  void nothingIsLeft() {
    rig.close();
  }

  private FakeRig.Link linkWithoutClient() {
    FakeRig.Link link = rig.connect(domain);
    link.client().close();
    return link;
  }

  private void failDestroying(DeviceContext.Kind failing) {
    verbs.faults = (call, kind) -> call == FakeVerbs.Call.DESTROY && kind == failing;
  }

  private void assertNothingIsLeft() {
    assertThat(verbs.liveKinds()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void aFailedDestroyIsQuarantinedWithItsParentsUntilARetrySucceeds(DeviceContext.Kind kind) {
    linkWithoutClient();
    failDestroying(kind);

    domain.close();
    rig.passSeconds(1);

    assertThat(rig.counted(Item.QUARANTINED)).isPositive();
    assertThat(verbs.liveKinds()).contains(kind);
    rig.audit();
    verbs.faults = FakeVerbs.Faults.NONE;
    rig.passSeconds(1);
    assertNothingIsLeft();
    assertThat(rig.resets).isEmpty();
  }

  @Test
  void memoryStaysMappedUntilItIsDeregistered() {
    Region region = domain.expose(rig.memory);
    failDestroying(DeviceContext.Kind.REGION);

    region.close();
    rig.memory.close();

    assertThat(rig.counted(Item.MAPPINGS)).isOne();
    verbs.faults = FakeVerbs.Faults.NONE;
    rig.passSeconds(1);
    assertThat(rig.counted(Item.MAPPINGS)).isZero();
  }

  @Test
  void aRegionThatCannotBeDeregisteredIsRevokedByEndingItsEndpoints() {
    FakeRig.Link link = rig.connect(domain);
    failDestroying(DeviceContext.Kind.REGION);

    link.region().close();

    assertThatThrownBy(() -> link.remote().readLong(0)).isInstanceOf(TransportException.class);
    assertThatThrownBy(() -> rig.connect(domain)).hasMessageContaining("deregistered");
    rig.loop.turn(0);
    assertThat(link.heard().failures).hasSize(1);
  }

  @Test
  void anAtomicDoesNotHoldTheQueuePairAfterwardsOrWhileInFlight() {
    FakeRig.Link after = rig.connect(domain);
    FakeRig.Link during = rig.connect(domain);
    after.remote().fetchAndAdd(0, 1);
    after.client().close();
    during.remote().postCompareAndSwap(0, 1, 2);

    during.host().close();
    domain.close();
    rig.passSeconds(1);

    assertThatThrownBy(during.client()::flush).isInstanceOf(TransportException.class);
    assertNothingIsLeft();
  }

  @Test
  void cleanUpThatGainsNothingReopensTheContextAndReportsWhatIsLeft() {
    FakeRig.Link bystander = rig.connect(rig.host.newDomain());
    failDestroying(DeviceContext.Kind.DOMAIN);
    domain.close();

    rig.passSeconds(Inventory.MAX_FRUITLESS_RETRIES + 1);

    assertThat(rig.resets).singleElement().asString().contains("cannot be destroyed");
    assertThat(bystander.heard().failures).hasSize(1);
    assertThat(rig.counted(Item.ABANDONED)).isEqualTo(2);
    assertThat(rig.connect(rig.host.newDomain()).remote().readLong(0)).isZero();
  }

  @Test
  void aQueuePairIsDestroyedAsSoonAsItsDrainCompletes() {
    linkWithoutClient();
    verbs.withholdsCompletions = true;
    domain.close();
    assertThat(verbs.liveKinds()).contains(DeviceContext.Kind.QUEUE_PAIR);

    verbs.withholdsCompletions = false;
    rig.loop.turn(0);

    assertNothingIsLeft();
  }

  @Test
  void anEndpointThatAnotherPollerHearsStillDrainsOnTheHosts() {
    FakeRig.Link link = rig.connect(domain);
    var other = new FakeLoop();
    link.host().openIntake(link.region(), other, () -> {});
    link.client().close();
    verbs.withholdsCompletions = true;
    domain.close();
    assertThat(other.isIdle()).isTrue();

    verbs.withholdsCompletions = false;
    rig.loop.turn(0);

    assertNothingIsLeft();
  }

  @Test
  void aFailureThatAnotherPollerHearsIsReportedOnTheHosts() {
    FakeRig.Link link = rig.connect(domain);
    var other = new FakeLoop();
    link.host().openIntake(link.region(), other, () -> {});
    link.client().ringDoorbell();
    link.client().flush();
    verbs.faults = (call, kind) -> call == FakeVerbs.Call.POST;

    other.turn(0);
    assertThat(link.heard().failures).isEmpty();
    rig.loop.turn(0);

    assertThat(link.heard().failures).hasSize(1);
    assertThat(other.isIdle()).isTrue();
  }

  @Test
  void aDrainThatNeverCompletesEndsAtItsDeadline() {
    FakeRig.Link link = rig.connect(domain);
    verbs.withholdsCompletions = true;

    assertThatThrownBy(() -> link.remote().readLong(0)).hasMessageContaining("did not answer");
    domain.close();
    rig.loop.turn(QueuePair.DRAIN_TIMEOUT_NS);

    assertNothingIsLeft();
  }

  @Test
  void aClientsQuarantineIsRetriedAfterItHasClosed() {
    Endpoint client = rig.open();
    failDestroying(DeviceContext.Kind.QUEUE_PAIR);
    client.close();
    assertThat(verbs.openContexts).isEqualTo(2);

    verbs.faults = FakeVerbs.Faults.NONE;
    rig.passSeconds(1);

    assertThat(verbs.openContexts).isOne();
  }

  @Test
  void aSetUpThatFailsAtAnyStepLeavesNothing() {
    for (int step = 1; ; step++) {
      AtomicInteger countdown = new AtomicInteger(step);
      verbs.faults =
          (call, kind) -> call != FakeVerbs.Call.DESTROY && countdown.decrementAndGet() == 0;
      try (Domain own = rig.host.newDomain();
          Endpoint client = rig.open()) {
        client.connect(own.accept(client.offer(), new HostThread.Heard()).answer());
        own.expose(rig.memory);
        if (countdown.get() > 0) {
          assertThat(step).isGreaterThan(Switchboard.RECEIVES);
          return;
        }
      } catch (TransportException e) {
        assertThat(countdown).hasValueLessThanOrEqualTo(0);
      }
      assertThat(verbs.liveKinds())
          .as("after step %d failed", step)
          .containsExactly(DeviceContext.Kind.DOMAIN);
    }
  }

  @Test
  void aRemovedDeviceIsLetGoOnBothSidesAndTakenUpWhenItReturns() {
    FakeRig.Link idle = rig.connect(domain);
    verbs.devices.clear();
    verbs.withholdsCompletions = true;
    verbs.destroyErrno = Errno.EIO;
    verbs.faults = (call, kind) -> call == FakeVerbs.Call.DESTROY;

    rig.passSeconds(1);

    assertThat(verbs.openContexts).isZero();
    assertThat(rig.counted(Item.ABANDONED)).isZero();
    assertThat(idle.heard().failures).hasSize(1);
    assertThat(rig.host.unavailableReason()).contains("nic0 was removed");
    rig.passSeconds(100);
    verbs.addDevice("nic1", 1024, false, true);
    rig.passSeconds(1);
    assertThat(rig.host.device().map(Device::name)).contains("nic1");
  }

  @Test
  void aFatalEventResetsTheHostAndAHarmlessOneDoesNot() {
    verbs.asyncEvents.add(Ibv.EVENT_DEVICE_FATAL + 1);
    rig.loop.turn(0);
    assertThat(rig.resets).isEmpty();

    verbs.asyncEvents.add(Ibv.EVENT_DEVICE_FATAL);
    rig.loop.turn(0);

    assertThat(rig.resets).hasSize(1);
    assertThat(verbs.live).isEmpty();
  }
}
